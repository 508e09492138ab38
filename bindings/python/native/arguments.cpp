#include "arguments.h"

#include <bit>
#include <cmath>
#include <cstring>

namespace rondo::python {

void Arguments::clear() {
  tensors_.clear();
  uses_.clear();
  scalars_.clear();
}

void Arguments::read(const nb::tuple& values, const Parameters& parameters, const Devices& devices,
                     uint64_t context_word) {
  clear();
  if (parameters.is_python) scalars_.push_back(context_word != 0 ? kHasContext : 0);
  if (parameters.is_python && context_word != 0) scalars_.push_back(context_word);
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
  for (size_t i = 0; i < uses_.size(); ++i) {
    devices.place(tensors_[i]);
    uses_[i].tensor = &tensors_[i].view;
  }
}

Arguments::Kind Arguments::add(nb::handle value, const Parameters& parameters) {
  if (value.type().is(use_type)) {
    const Use& use = nb::cast<const Use&>(value);
    return add_tensor(use.array, use.access);
  }
  if (!value.type().is(tensor_type) && !value.type().is(imports.ndarray)) {
    if (PyLong_Check(value.ptr()) || PyFloat_Check(value.ptr()))
      return add_number(value, parameters);
    // These have the buffer protocol too, and would pass as tensors.
    if (is_a(value, imports.numpy_scalar)) return add_number(imports.as_number(value), parameters);
  }
  const size_t index = tensors_.size();
  return add_tensor(value, index < parameters.access.size() ? parameters.access[index] : 0);
}

Arguments::Kind Arguments::add_tensor(nb::handle array, uint32_t access) {
  const Tensor& tensor = tensors_.emplace_back(to_tensor(array));
  uses_.push_back({nullptr, complete_access(access, tensor.view), 0});
  return kTensor;
}

Arguments::Kind Arguments::add_number(nb::handle value, const Parameters& parameters) {
  const std::string& types = parameters.scalar_types;
  const uint64_t bits =
      scalar_bits(value, scalars_.size() < types.size() ? types[scalars_.size()] : ' ');
  scalars_.push_back(bits);
  if (PyFloat_Check(value.ptr())) return kDouble;
  return bits > INT64_MAX && value > nb::int_(0) ? kLarge : kSigned;
}

uint64_t scalar_bits(nb::handle number, char type) {
  const bool wants_integer = type == 'i' || type == 'u' || type == 'p';
  const auto refuse = [&](const char* parameter) {
    raise_error(RONDO_INVALID_ARGUMENT, std::string("the signature declares ") + parameter +
                                            ", which cannot hold " + nb::repr(number).c_str());
  };
  if (type == 'f' || PyFloat_Check(number.ptr())) {
    const double real = PyFloat_AsDouble(number.ptr());
    if (real == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
    if (!wants_integer) return std::bit_cast<uint64_t>(real);
    if (!std::isfinite(real) || real != std::trunc(real)) refuse("an integer");
    return scalar_bits(checked(PyLong_FromDouble(real)), type);
  }
  int overflow = 0;
  const int64_t small = PyLong_AsLongLongAndOverflow(number.ptr(), &overflow);
  if (small == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  if (overflow == 0) {
    if (type == 'u' && small < 0) refuse("an unsigned integer");
    return small;
  }
  const uint64_t large = PyLong_AsUnsignedLongLong(number.ptr());
  if (PyErr_Occurred() != nullptr) {
    PyErr_Clear();
    raise_error(RONDO_INVALID_ARGUMENT, "an integer argument does not fit in 64 bits");
  }
  if (type == 'i') refuse("a signed integer");
  return large;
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
