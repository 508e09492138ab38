// Lending a Tensor's memory to other libraries.
#include <nanobind/ndarray.h>

#include <memory>

#include "tensor.h"

namespace rondo::python {
namespace {

// What keeps the memory mapped for as long as another library can reach it.
nb::object pin(const Tensor& tensor) {
  if (tensor.view.space != 0) {
    raise_error(RONDO_INVALID_ARGUMENT,
                "the tensor is in a child's memory; fetch it with Worker.copy");
  }
  return tensor.is_lent ? tensor.owner.attr("pin")() : tensor.owner;
}

struct BufferDetail {
  Py_ssize_t shape[RONDO_MAX_DIMS];
  Py_ssize_t strides[RONDO_MAX_DIMS];
  nb::object pin;
};

// The order in which a consumer needs the elements to be contiguous, or 0.
char order_required(int flags) {
  if ((flags & PyBUF_ANY_CONTIGUOUS) == PyBUF_ANY_CONTIGUOUS) return 'A';
  if ((flags & PyBUF_F_CONTIGUOUS) == PyBUF_F_CONTIGUOUS) return 'F';
  if ((flags & PyBUF_C_CONTIGUOUS) == PyBUF_C_CONTIGUOUS) return 'C';
  return (flags & PyBUF_STRIDES) == PyBUF_STRIDES ? 0 : 'C';
}

[[noreturn]] void refuse_buffer(const char* reason) {
  PyErr_SetString(PyExc_BufferError, reason);
  throw nb::python_error();
}

const char* require_format(uint32_t dtype) {
  const char* format = buffer_format(dtype);
  if (format == nullptr) refuse_buffer("NumPy and buffers lack this dtype; use DLPack");
  return format;
}

void fill_buffer(nb::handle self, Py_buffer& buffer, int flags) {
  if (!nb::inst_ready(self)) refuse_buffer("the tensor was never initialised");
  const Tensor& tensor = *nb::inst_ptr<Tensor>(self);
  const rondo_tensor& view = tensor.view;
  const char* format = require_format(view.dtype);
  buffer.readonly = (view.flags & RONDO_TENSOR_READ_ONLY) != 0 ? 1 : 0;
  if (buffer.readonly != 0 && (flags & PyBUF_WRITABLE) != 0)
    refuse_buffer("the tensor is read-only");

  auto detail = std::make_unique<BufferDetail>();
  detail->pin = pin(tensor);
  buffer.buf = view.data;
  buffer.itemsize = item_bytes(view.dtype);
  buffer.len = element_count(view) * buffer.itemsize;
  buffer.ndim = static_cast<int>(view.ndim);
  buffer.format = (flags & PyBUF_FORMAT) != 0 ? const_cast<char*>(format) : nullptr;
  buffer.shape = detail->shape;
  buffer.strides = detail->strides;
  for (uint32_t d = 0; d < view.ndim; ++d) {
    detail->shape[d] = view.shape[d];
    detail->strides[d] = view.strides[d] * buffer.itemsize;
  }
  const char order = order_required(flags);
  if (order != 0 && PyBuffer_IsContiguous(&buffer, order) == 0)
    refuse_buffer("the tensor is not contiguous");
  if ((flags & PyBUF_STRIDES) != PyBUF_STRIDES) buffer.strides = nullptr;
  if ((flags & PyBUF_ND) == 0) {
    buffer.shape = nullptr;
    buffer.ndim = 1;
  }
  buffer.internal = detail.release();
  buffer.obj = self.inc_ref().ptr();
}

template <class... Traits>
nb::object to_array_api(const Tensor& tensor) {
  const rondo_tensor& view = tensor.view;
  size_t shape[RONDO_MAX_DIMS];
  std::copy_n(view.shape, view.ndim, shape);
  const nb::dlpack::dtype dtype{static_cast<uint8_t>(view.dtype),
                                static_cast<uint8_t>(view.dtype >> 8),
                                static_cast<uint16_t>(view.dtype >> 16)};
  nb::ndarray<nb::array_api, Traits...> array(view.data, view.ndim, shape, pin(tensor),
                                              view.strides, dtype, nb::device::cpu::value);
  return array.cast(nb::rv_policy::reference);
}

}  // namespace

int get_buffer(PyObject* self, Py_buffer* buffer, int flags) {
  *buffer = {};
  try {
    fill_buffer(self, *buffer, flags);
    return 0;
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  }
  return -1;
}

void release_buffer(PyObject*, Py_buffer* buffer) {
  delete static_cast<BufferDetail*>(buffer->internal);
}

nb::object to_numpy(const Tensor& tensor) {
  require_format(tensor.view.dtype);
  return make_ndarray(tensor.view, nb::cast(Tensor{tensor.view, pin(tensor), tensor.is_lent}));
}

nb::object to_dlpack(const Tensor& tensor, const nb::kwargs& options) {
  const bool is_read_only = (tensor.view.flags & RONDO_TENSOR_READ_ONLY) != 0;
  const nb::object array = is_read_only ? to_array_api<nb::ro>(tensor) : to_array_api<>(tensor);
  return array.attr("__dlpack__")(**options);
}

}  // namespace rondo::python
