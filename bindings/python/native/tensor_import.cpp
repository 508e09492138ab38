// Reading other libraries' arrays.
#include <nanobind/ndarray.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "tensor.h"

namespace rondo::python {
namespace {

void check_ndim(size_t ndim) {
  if (ndim <= RONDO_MAX_DIMS) return;
  raise_error(RONDO_INVALID_ARGUMENT, "a tensor has at most " + std::to_string(RONDO_MAX_DIMS) +
                                          " dimensions, and this one has " + std::to_string(ndim));
}

uint32_t dtype_of_buffer(const Py_buffer& buffer) {
  const char* const format = buffer.format != nullptr ? buffer.format : "B";
  const bool is_little = std::endian::native == std::endian::little;
  const char* type = format + std::strspn(format, is_little ? "@=^<" : "@=^>!");
  const auto bits = static_cast<uint32_t>(buffer.itemsize * 8);
  if (type[0] == 'Z' && bits <= 128) return pack_dtype(kComplex, bits);
  if (type[0] != '\0' && type[1] == '\0') {
    if (std::strchr("fde", type[0]) != nullptr) return pack_dtype(kFloat, bits);
    if (std::strchr("ilqhbn", type[0]) != nullptr) return pack_dtype(kInt, bits);
    if (std::strchr("BILQHNc", type[0]) != nullptr) return pack_dtype(kUnsigned, bits);
    if (type[0] == '?') return pack_dtype(kBool, bits);
  }
  raise_error(RONDO_INVALID_ARGUMENT,
              std::string("a tensor holds numbers in this machine's byte order, and the buffer's "
                          "format is '") +
                  format + "'");
}

rondo_tensor view_of_buffer(nb::handle exporter) {
  struct Lease {
    ~Lease() { PyBuffer_Release(&buffer); }
    Py_buffer buffer{};
  } lease;
  const Py_buffer& buffer = lease.buffer;
  if (PyObject_GetBuffer(exporter.ptr(), &lease.buffer, PyBUF_RECORDS_RO) != 0)
    throw nb::python_error();
  check_ndim(buffer.ndim);
  rondo_tensor view{};
  view.data = buffer.buf;
  view.dtype = dtype_of_buffer(buffer);
  view.ndim = buffer.ndim;
  view.flags = buffer.readonly != 0 ? RONDO_TENSOR_READ_ONLY : 0;
  for (int d = 0; d < buffer.ndim; ++d) {
    view.shape[d] = buffer.shape[d];
    view.strides[d] = buffer.strides[d] / buffer.itemsize;
    if (buffer.shape[d] > 1 && buffer.strides[d] % buffer.itemsize != 0) {
      raise_error(RONDO_INVALID_ARGUMENT, "the stride of dimension " + std::to_string(d) +
                                              " is not a whole number of elements");
    }
  }
  return view;
}

// An array that came from a Tensor gets the runtime's stamp back, by which a replay knows a view of
// an argument, and a stale view is refused.
uint64_t origin_behind(nb::handle base) {
  const nb::object exporter = PyMemoryView_Check(base.ptr()) ? base.attr("obj") : nb::borrow(base);
  return is_a(exporter, tensor_type) ? nb::cast<const Tensor&>(exporter).view.origin : 0;
}

// Every slice of an array has the same owner, so a run need not keep each of them.
Tensor from_ndarray(nb::handle array) {
  if (!array.type().is(imports.ndarray)) imports.check_subclass(array);
  rondo_tensor view;
  if (!read_plain_ndarray(array, view)) view = view_of_buffer(array);
  while (is_a(ndarray_base(array), imports.ndarray)) array = ndarray_base(array);
  view.origin = origin_behind(ndarray_base(array));
  return {view, nb::borrow(array)};
}

// `lock` is a memoryview, which stops a bytearray or an mmap from moving or closing.
Tensor from_buffer(nb::object lock) {
  const rondo_tensor view = view_of_buffer(lock);
  return {view, std::move(lock)};
}

// nanobind gets only the capsule: given the producer, it would go round a refusal.
Tensor from_dlpack(nb::handle producer) {
  using Imported = nb::ndarray<nb::ro>;
  const nb::tuple taken(imports.take_dlpack(producer));
  const nb::object capsule = taken[0];
  rondo_tensor view{};
  Imported array;
  if (nb::ndarray<> writable; !nb::cast<bool>(taken[1]) && nb::try_cast(capsule, writable, false)) {
    array = Imported(writable);
  } else if (nb::try_cast(capsule, array, false)) {
    view.flags = RONDO_TENSOR_READ_ONLY;
  } else {
    raise_error(RONDO_INVALID_ARGUMENT, "__dlpack__ gave no tensor");
  }
  const int device = array.device_type(), ordinal = array.device_id();
  const bool is_cuda =
      device == nb::device::cuda::value || device == nb::device::cuda_managed::value;
  if (!is_cuda && device != nb::device::cpu::value && device != nb::device::cuda_host::value)
    raise_error(RONDO_INVALID_ARGUMENT,
                "the tensor is in neither the CPU's nor a CUDA device's memory");
  check_ndim(array.ndim());
  view.data = const_cast<void*>(array.data());
  view.dtype = pack_dtype(array.dtype().code, array.dtype().bits, array.dtype().lanes);
  view.ndim = array.ndim();
  std::copy_n(array.shape_ptr(), view.ndim, view.shape);
  std::copy_n(array.stride_ptr(), view.ndim, view.strides);
  nb::object owner = nb::capsule(new Imported(std::move(array)),
                                 [](void* held) noexcept { delete static_cast<Imported*>(held); });
  if (!is_cuda) return {view, std::move(owner)};
  view.space = ordinal + 1;
  return {view, imports.device_array_type(owner, producer, ordinal), false, ordinal};
}

}  // namespace

Tensor to_tensor(nb::handle array) {
  if (is_a(array, tensor_type)) return nb::cast<const Tensor&>(array);
  if (is_a(array, imports.ndarray)) return from_ndarray(array);
  const bool has_dlpack = nb::hasattr(array, "__dlpack__");
  if (PyObject_CheckBuffer(array.ptr()) != 0) {
    if (PyObject* const lock = PyMemoryView_FromObject(array.ptr()))
      return from_buffer(nb::steal(lock));
    // JAX has both, and its buffers lack bfloat16 and devices.
    if (!has_dlpack) throw nb::python_error();
    PyErr_Clear();
  }
  if (has_dlpack) return from_dlpack(array);
  PyErr_Format(PyExc_TypeError, "expected an array with the buffer protocol or DLPack, not %s",
               Py_TYPE(array.ptr())->tp_name);
  throw nb::python_error();
}

uint32_t Devices::space_of(int32_t ordinal) const {
  const auto found = std::ranges::find(ordinals, ordinal);
  if (found != ordinals.end()) return found - ordinals.begin() + 1;
  const std::string number = std::to_string(ordinal);
  raise_error(RONDO_INVALID_ARGUMENT,
              "a tensor is on CUDA device " + number +
                  ", and the worker lacks it: make a chip with Worker(devices=[" + number + "])");
}

int32_t Devices::ordinal_of(const rondo_tensor& view) const {
  return view.space != 0 && view.space <= ordinals.size() ? ordinals[view.space - 1] : -1;
}

uint32_t read_shape(nb::handle shape, int64_t (&extents)[RONDO_MAX_DIMS]) {
  const nb::tuple items =
      PySequence_Check(shape.ptr()) != 0 ? nb::tuple(shape) : nb::tuple(nb::make_tuple(shape));
  check_ndim(items.size());
  for (size_t d = 0; d < items.size(); ++d) {
    extents[d] = PyNumber_AsSsize_t(items[d].ptr(), PyExc_OverflowError);
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
  }
  return items.size();
}

}  // namespace rondo::python
