#include "memory/spaces.h"

#include <cinttypes>

#include "tensor/overlap.h"
#include "tensor/tensor.h"

namespace rondo {

Status Spaces::check_number(uint32_t space, rondo_error* error) const {
  if (space <= last()) return RONDO_OK;
  return fail(error, RONDO_INVALID_ARGUMENT,
              "space %u does not exist: the worker has %u children or devices", space, last());
}

Status Spaces::copy(const rondo_tensor& to, const rondo_tensor& from, rondo_error* error) const {
  if (to.dtype != from.dtype)
    return fail(error, RONDO_INVALID_ARGUMENT, "the dtypes differ: 0x%x and 0x%x", to.dtype,
                from.dtype);
  if (to.ndim != from.ndim)
    return fail(error, RONDO_INVALID_ARGUMENT, "the shapes differ: ndim is %u and %u", to.ndim,
                from.ndim);
  for (uint32_t d = 0; d < to.ndim; ++d) {
    if (to.shape[d] == from.shape[d]) continue;
    return fail(error, RONDO_INVALID_ARGUMENT,
                "the shapes differ: shape[%u] is %" PRId64 " and %" PRId64, d, to.shape[d],
                from.shape[d]);
  }
  if (!overlaps(footprint_of(to), footprint_of(from))) return copy_apart(to, from, error);
  rondo_tensor between;
  uint64_t bytes = 0;
  RONDO_TRY(lay_out(between, from.dtype, from.ndim, from.shape, bytes, error));
  Array<std::byte> memory;
  if (!memory.reserve(allocator_, bytes)) {
    return fail(error, RONDO_OUT_OF_MEMORY,
                "out of memory for %" PRIu64 " bytes to copy overlapping views through", bytes);
  }
  between.data = memory.data();
  RONDO_TRY(copy_apart(between, from, error));
  return copy_apart(to, between, error);
}

Status Spaces::copy_apart(const rondo_tensor& to, const rondo_tensor& from,
                          rondo_error* error) const {
  for (const uint32_t space : {to.space, from.space}) {
    if (space != 0 && !others_[space - 1]->is_addressable())
      return others_[space - 1]->copy(to, from, error);
  }
  copy_elements(to, from);
  return succeed(error);
}

}  // namespace rondo
