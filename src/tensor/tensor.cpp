#include "tensor/tensor.h"

#include <algorithm>
#include <cinttypes>
#include <cstring>

#include "base/checked.h"

namespace rondo {
namespace {

Status check_shape(uint32_t dtype, uint32_t ndim, const int64_t* shape, rondo_error* error) {
  if (element_bytes(dtype) == 0) {
    return fail(error, RONDO_INVALID_ARGUMENT, "dtype 0x%x is unknown%s", dtype,
                dtype == 0 ? " (a zeroed view: did the call that made it fail?)" : "");
  }
  if (ndim > RONDO_MAX_DIMS) {
    return fail(error, RONDO_INVALID_ARGUMENT, "ndim %u is above RONDO_MAX_DIMS (%d)", ndim,
                RONDO_MAX_DIMS);
  }
  if (ndim != 0 && shape == nullptr) return fail(error, RONDO_INVALID_ARGUMENT, "shape is null");
  int64_t bytes = element_bytes(dtype);
  for (uint32_t d = 0; d < ndim; ++d) {
    if (shape[d] < 0) {
      return fail(error, RONDO_INVALID_ARGUMENT, "shape[%u] = %" PRId64 " is negative", d,
                  shape[d]);
    }
    if (!checked_multiply(bytes, std::max<int64_t>(shape[d], 1), &bytes)) {
      return fail(error, RONDO_INVALID_ARGUMENT,
                  "shape[%u] = %" PRId64 " overflows the size in bytes", d, shape[d]);
    }
  }
  return RONDO_OK;
}

// Not for an empty view, whose data and strides may be anything.
void advance(rondo_tensor& tensor, int64_t elements) {
  tensor.data = static_cast<char*>(tensor.data) + elements * element_bytes(tensor.dtype);
}

int64_t element_count(const rondo_tensor& tensor) {
  int64_t count = 1;
  for (uint32_t d = 0; d < tensor.ndim; ++d) count *= tensor.shape[d];
  return count;
}

}  // namespace

Status check_tensor(const rondo_tensor& tensor, rondo_error* error) {
  RONDO_TRY(check_shape(tensor.dtype, tensor.ndim, tensor.shape, error));
  if ((tensor.flags & ~uint32_t{RONDO_TENSOR_READ_ONLY}) != 0) {
    return fail(error, RONDO_INVALID_ARGUMENT, "flags 0x%x has unknown bits", tensor.flags);
  }
  if (is_empty(tensor)) return RONDO_OK;
  if (tensor.data == nullptr) return fail(error, RONDO_INVALID_ARGUMENT, "data is null");

  const int64_t element = element_bytes(tensor.dtype);
  int64_t below = 0;
  int64_t above = element;
  for (uint32_t d = 0; d < tensor.ndim; ++d) {
    int64_t reach = 0;
    const bool fits = checked_multiply(tensor.shape[d] - 1, tensor.strides[d], &reach) &&
                      checked_multiply(reach, element, &reach) && reach > -kMaxExtentBytes &&
                      reach < kMaxExtentBytes;
    if (fits) (reach < 0 ? below : above) += std::abs(reach);
    if (!fits || below + above > kMaxExtentBytes) {
      return fail(error, RONDO_INVALID_ARGUMENT,
                  "shape[%u] = %" PRId64 " with strides[%u] = %" PRId64
                  " overflows the address space",
                  d, tensor.shape[d], d, tensor.strides[d]);
    }
  }
  uintptr_t end = 0;
  if (static_cast<uint64_t>(below) > address_of(tensor) ||
      !checked_add(address_of(tensor), above, &end)) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "shape and strides overflow the address space from data %p", tensor.data);
  }
  return RONDO_OK;
}

Status lay_out(rondo_tensor& out, uint32_t dtype, uint32_t ndim, const int64_t* shape,
               uint64_t& bytes, rondo_error* error) {
  RONDO_TRY(check_shape(dtype, ndim, shape, error));
  rondo_tensor made{};  // `shape` may point into `out`.
  made.dtype = dtype;
  made.ndim = ndim;
  int64_t stride = 1;
  for (uint32_t d = ndim; d-- > 0;) {
    made.shape[d] = shape[d];
    made.strides[d] = stride;
    stride *= std::max<int64_t>(shape[d], 1);
  }
  bytes = is_empty(made) ? 0 : static_cast<uint64_t>(stride) * element_bytes(dtype);
  out = made;
  return RONDO_OK;
}

uint64_t packed_bytes(const rondo_tensor& view) {
  uint64_t bytes = element_bytes(view.dtype);
  for (uint32_t d = 0; d < view.ndim; ++d)
    bytes = saturating_multiply(bytes, static_cast<uint64_t>(view.shape[d]));
  return bytes;
}

bool take_box(rondo_tensor& tensor, const int64_t* offsets, const int64_t* shape) {
  if (tensor.ndim != 0 && (offsets == nullptr || shape == nullptr)) return false;
  for (uint32_t d = 0; d < tensor.ndim; ++d) {
    if (offsets[d] < 0 || shape[d] < 0 || shape[d] > tensor.shape[d] - offsets[d]) return false;
    tensor.shape[d] = shape[d];
  }
  if (is_empty(tensor)) return true;
  for (uint32_t d = 0; d < tensor.ndim; ++d) advance(tensor, offsets[d] * tensor.strides[d]);
  return true;
}

bool take_slice(rondo_tensor& tensor, uint32_t dim, int64_t start, int64_t stop, int64_t step) {
  if (dim >= tensor.ndim || step == 0) return false;
  const int64_t lowest = step > 0 ? 0 : -1;
  const int64_t highest = tensor.shape[dim] + lowest;
  if (std::min(start, stop) < lowest || std::max(start, stop) > highest) return false;
  const int64_t distance = step > 0 ? stop - start : start - stop;
  tensor.shape[dim] = distance <= 0 ? 0 : std::abs((distance - 1) / step) + 1;
  if (is_empty(tensor)) return true;
  advance(tensor, start * tensor.strides[dim]);
  // Only a step that is never taken can overflow.
  int64_t stride = 0;
  if (checked_multiply(tensor.strides[dim], step, &stride)) tensor.strides[dim] = stride;
  return true;
}

bool transpose(rondo_tensor& tensor, uint32_t dim_a, uint32_t dim_b) {
  if (dim_a >= tensor.ndim || dim_b >= tensor.ndim) return false;
  std::swap(tensor.shape[dim_a], tensor.shape[dim_b]);
  std::swap(tensor.strides[dim_a], tensor.strides[dim_b]);
  return true;
}

bool reshape(rondo_tensor& tensor, uint32_t ndim, const int64_t* shape) {
  rondo_tensor made;
  uint64_t bytes = 0;
  if (lay_out(made, tensor.dtype, ndim, shape, bytes, nullptr) != RONDO_OK) return false;
  if (element_count(made) != element_count(tensor)) return false;

  // From the fastest dimension up, cut each new one from a run of evenly spaced old elements.
  int64_t run_left = 1;
  int64_t stride = 1;
  uint32_t old_dim = tensor.ndim;
  for (uint32_t d = ndim; bytes != 0 && d-- > 0;) {
    while (run_left % made.shape[d] != 0) {
      --old_dim;
      if (tensor.shape[old_dim] == 1) continue;
      if (run_left == 1) stride = tensor.strides[old_dim];
      if (tensor.strides[old_dim] != stride * run_left) return false;
      run_left *= tensor.shape[old_dim];
    }
    made.strides[d] = stride;
    stride *= made.shape[d];
    run_left /= made.shape[d];
  }
  tensor.ndim = ndim;
  std::copy_n(made.shape, RONDO_MAX_DIMS, tensor.shape);
  std::copy_n(made.strides, RONDO_MAX_DIMS, tensor.strides);
  return true;
}

void for_each_run(const rondo_tensor& to, const rondo_tensor& from,
                  FunctionRef<void(std::byte* to, const std::byte* from, int64_t count)> visit) {
  if (is_empty(to)) return;
  const int64_t element = element_bytes(to.dtype);
  int64_t run = 1;
  uint32_t outer = to.ndim;
  while (outer > 0 && (to.shape[outer - 1] == 1 ||
                       (to.strides[outer - 1] == run && from.strides[outer - 1] == run))) {
    run *= to.shape[--outer];
  }
  int64_t index[RONDO_MAX_DIMS] = {};
  for (int64_t runs_left = element_count(to) / run; runs_left > 0; --runs_left) {
    int64_t to_offset = 0;
    int64_t from_offset = 0;
    for (uint32_t d = 0; d < outer; ++d) {
      to_offset += index[d] * to.strides[d];
      from_offset += index[d] * from.strides[d];
    }
    visit(static_cast<std::byte*>(to.data) + to_offset * element,
          static_cast<const std::byte*>(from.data) + from_offset * element, run);
    for (uint32_t d = outer; d-- > 0 && ++index[d] == to.shape[d];) index[d] = 0;
  }
}

void copy_elements(const rondo_tensor& to, const rondo_tensor& from) {
  const size_t element = element_bytes(to.dtype);
  for_each_run(to, from, [&](std::byte* target, const std::byte* source, int64_t count) {
    std::memcpy(target, source, static_cast<size_t>(count) * element);
  });
}

}  // namespace rondo
