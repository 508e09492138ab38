#include "arguments.h"

#include <bit>
#include <cstring>

namespace rondo::python {

void Arguments::clear() {
  tensors_.clear();
  uses_.clear();
  scalars_.clear();
}

void Arguments::read(const nb::tuple& values, const Parameters& parameters) {
  clear();
  if (parameters.is_python) scalars_.push_back(0);
  size_t kinds = 0, position = 0;
  for (const nb::handle value : values) {
    const Kind kind = add(value, parameters);
    if (!parameters.is_python) continue;
    scalars_[kinds] |= kind << 2 * (position % kKindsAWord);
    if (++position % kKindsAWord == 0) {
      kinds = scalars_.size();
      scalars_.push_back(0);
    }
  }
  for (size_t i = 0; i < uses_.size(); ++i) uses_[i].tensor = &tensors_[i].view;
}

Arguments::Kind Arguments::add(nb::handle value, const Parameters& parameters) {
  if (value.type().is(use_type)) {
    const Use& use = nb::cast<const Use&>(value);
    return add_tensor(use.array, use.access);
  }
  if (!value.type().is(tensor_type) && !value.type().is(imports.ndarray)) {
    if (PyLong_Check(value.ptr())) return add_integer(value, parameters);
    if (PyFloat_Check(value.ptr()) || is_a(value, imports.numpy_floating)) return add_double(value);
    // These have the buffer protocol too, and would pass as tensors.
    if (is_a(value, imports.numpy_scalar)) return add_integer(value.attr("item")(), parameters);
  }
  const size_t index = tensors_.size();
  return add_tensor(value, index < parameters.access.size() ? parameters.access[index] : 0);
}

Arguments::Kind Arguments::add_tensor(nb::handle array, uint32_t access) {
  const Tensor& tensor = tensors_.emplace_back(to_tensor(array));
  // Unless told otherwise, assume all that the view permits: that is never too little order.
  if ((access & RONDO_INOUT) == 0)
    access |= (tensor.view.flags & RONDO_TENSOR_READ_ONLY) != 0 ? RONDO_IN : RONDO_INOUT;
  uses_.push_back({nullptr, access, 0});
  return kTensor;
}

Arguments::Kind Arguments::add_integer(nb::handle value, const Parameters& parameters) {
  if (scalars_.size() < 64 && (parameters.float_scalars >> scalars_.size() & 1) != 0)
    return add_double(value);
  int overflow = 0;
  uint64_t bits = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (overflow != 0) bits = PyLong_AsUnsignedLongLong(value.ptr());
  if (bits == UINT64_MAX && PyErr_Occurred() != nullptr) {
    if (overflow == 0) throw nb::python_error();
    PyErr_Clear();
    raise_error(RONDO_INVALID_ARGUMENT, "an integer argument does not fit in 64 bits");
  }
  scalars_.push_back(bits);
  return overflow != 0 ? kLarge : kSigned;
}

Arguments::Kind Arguments::add_double(nb::handle value) {
  const double number = PyFloat_AsDouble(value.ptr());
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  scalars_.push_back(std::bit_cast<uint64_t>(number));
  return kDouble;
}

nb::object scalar_object(Arguments::Kind kind, uint64_t bits) {
  if (kind == Arguments::kDouble) return nb::cast(std::bit_cast<double>(bits));
  return kind == Arguments::kLarge ? nb::cast(bits) : nb::cast(static_cast<int64_t>(bits));
}

rondo_call_config read_config(nb::handle config) {
  rondo_call_config copy{};
  if (!config.is_none()) {
    Py_buffer buffer;
    if (PyObject_GetBuffer(config.ptr(), &buffer, PyBUF_SIMPLE) != 0) throw nb::python_error();
    std::memcpy(&copy, buffer.buf, std::min<size_t>(buffer.len, sizeof copy));
    PyBuffer_Release(&buffer);
  }
  copy.struct_size = sizeof copy;
  return copy;
}

}  // namespace rondo::python
