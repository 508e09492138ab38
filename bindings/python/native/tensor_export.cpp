// Lending a Tensor's memory to other libraries.
#include <nanobind/ndarray.h>

#include <algorithm>
#include <memory>

#include "tensor.h"

namespace rondo::python {
namespace {

// What keeps the memory mapped for as long as another library can reach it.
nb::object pin(nb::handle self, bool may_be_on_device = false) {
  const Tensor& tensor = *nb::inst_ptr<Tensor>(self);
  if (tensor.ordinal < 0 && tensor.view.space != 0) {
    raise_error(RONDO_INVALID_ARGUMENT,
                "the tensor is in a child's memory; fetch it with Worker.copy");
  }
  if (tensor.ordinal >= 0 && !may_be_on_device) {
    raise_error(RONDO_INVALID_ARGUMENT,
                "the tensor is in a device's memory; use DLPack, or fetch it with Worker.copy");
  }
  nb::object pinned = tensor.is_lent ? tensor.owner.attr("pin")() : tensor.owner;
  before_touching(self);
  return pinned;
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
  detail->pin = pin(self);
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
nb::object to_array_api(const Tensor& tensor, nb::handle pinned) {
  const rondo_tensor& view = tensor.view;
  size_t shape[RONDO_MAX_DIMS];
  std::copy_n(view.shape, view.ndim, shape);
  const nb::dlpack::dtype dtype{static_cast<uint8_t>(view.dtype),
                                static_cast<uint8_t>(view.dtype >> 8),
                                static_cast<uint16_t>(view.dtype >> 16)};
  nb::ndarray<nb::array_api, Traits...> array(
      view.data, view.ndim, shape, pinned, view.strides, dtype,
      tensor.ordinal < 0 ? nb::device::cpu::value : nb::device::cuda::value,
      std::max(tensor.ordinal, 0));
  return array.cast(nb::rv_policy::reference);
}

// Outside a device kernel no work of Rondo's is pending, so the consumer may use any stream.
void check_stream(const Tensor& tensor, nb::handle stream) {
  if (tensor.stream == 0 || stream.is_none() || stream.equal(nb::int_(-1)) ||
      stream.equal(nb::int_(tensor.stream)))
    return;
  refuse_buffer("a device kernel's tensors may be used only on its task's stream");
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

nb::object to_numpy(nb::pointer_and_handle<Tensor> self) {
  const Tensor& tensor = *self.p;
  require_format(tensor.view.dtype);
  return make_ndarray(tensor.view, nb::cast(Tensor{tensor.view, pin(self.h), tensor.is_lent}));
}

nb::object to_dlpack(nb::pointer_and_handle<Tensor> self, const nb::kwargs& options) {
  const Tensor& tensor = *self.p;
  const bool is_read_only = (tensor.view.flags & RONDO_TENSOR_READ_ONLY) != 0;
  const nb::object version = options.attr("get")("max_version");
  if (is_read_only && (version.is_none() || nb::cast<int>(version[0]) < 1)) {
    refuse_buffer(
        "the tensor is read-only, and the consumer's DLPack, from before 1.0, would make "
        "it writable; a kernel can ask for arrays='torch'");
  }
  check_stream(tensor, nb::object(options.attr("get")("stream")));
  const nb::object pinned = pin(self.h, true);
  const nb::object array =
      is_read_only ? to_array_api<nb::ro>(tensor, pinned) : to_array_api<>(tensor, pinned);
  return array.attr("__dlpack__")(**options);
}

nb::object kernel_array(const rondo_kernel_call& call, uint32_t index, nb::handle owner,
                        int32_t ordinal) {
  const rondo_arg& arg = call.args.tensors[index];
  Tensor tensor{*arg.tensor, nb::borrow(owner), false, ordinal, address_of(call.stream)};
  if ((arg.access & RONDO_INOUT) == RONDO_IN) tensor.view.flags |= RONDO_TENSOR_READ_ONLY;
  if (ordinal >= 0) return nb::cast(std::move(tensor));
  tensor.view.space = 0;  // Whatever has no stream can reach its views directly.
  if (buffer_format(tensor.view.dtype) == nullptr) return nb::cast(std::move(tensor));
  return make_ndarray(tensor.view, owner);
}

// A child does not know which devices its host has dealt it, and asks the driver.
int32_t ordinal_of(const rondo_kernel_call& call, const Devices& devices) {
  if (call.stream == nullptr) return -1;
  if (call.device < devices.ordinals.size()) return devices.ordinals[call.device];
  return nb::cast<int32_t>(imports.current_ordinal());
}

}  // namespace rondo::python
