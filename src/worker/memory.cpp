// Memory that lasts across runs.
#include <cinttypes>

#include "worker/engine.h"

namespace rondo {

Status Engine::allocate(uint32_t space, uint32_t dtype, uint32_t ndim, const int64_t* shape,
                        rondo_tensor& out, rondo_error* error) {
  RONDO_TRY(check_rank(error));
  RONDO_TRY(check_space_number(space, orchestrator_.child_count(), error));
  uint64_t bytes = 0;
  RONDO_TRY(lay_out(out, dtype, ndim, shape, bytes, error));
  out.space = space;
  if (!blocks_.allocate(children_ ? children_->memory(space) : allocator_, bytes, out))
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for a tensor of %" PRIu64 " bytes",
                bytes);
  return succeed(error);
}

Status Engine::copy(const rondo_tensor* to, const rondo_tensor* from, bool has_turn,
                    rondo_error* error) const {
  if (const Status status = orchestrator_.check_view(to, RONDO_OUT, has_turn, error))
    return prefix(error, status, "to: ");
  if (const Status status = orchestrator_.check_view(from, RONDO_IN, has_turn, error))
    return prefix(error, status, "from: ");
  if (to->dtype != from->dtype)
    return fail(error, RONDO_INVALID_ARGUMENT, "the dtypes differ: 0x%x and 0x%x", to->dtype,
                from->dtype);
  if (to->ndim != from->ndim)
    return fail(error, RONDO_INVALID_ARGUMENT, "the shapes differ: ndim is %u and %u", to->ndim,
                from->ndim);
  for (uint32_t d = 0; d < to->ndim; ++d) {
    if (to->shape[d] == from->shape[d]) continue;
    return fail(error, RONDO_INVALID_ARGUMENT,
                "the shapes differ: shape[%u] is %" PRId64 " and %" PRId64, d, to->shape[d],
                from->shape[d]);
  }
  if (is_pod() && (to->space | from->space) != 0) return children_->copy_remote(*to, *from, error);
  if (!overlaps(footprint_of(*to), footprint_of(*from))) {
    copy_elements(*to, *from);
    return succeed(error);
  }
  rondo_tensor between;
  uint64_t bytes = 0;
  RONDO_TRY(lay_out(between, from->dtype, from->ndim, from->shape, bytes, error));
  Array<std::byte> memory;
  if (!memory.reserve(allocator_, bytes)) {
    return fail(error, RONDO_OUT_OF_MEMORY,
                "out of memory for %" PRIu64 " bytes to copy overlapping views through", bytes);
  }
  between.data = memory.data();
  copy_elements(between, *from);
  copy_elements(*to, between);
  return succeed(error);
}

Status Engine::free(const rondo_tensor* tensor, rondo_error* error) {
  RONDO_TRY(orchestrator_.check_view(tensor, RONDO_IN, true, error));
  const Origin origin(tensor->origin);
  if (origin.worker() != blocks_.worker_tag() || !origin.is_block()) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "the view is not of this worker's rondo_malloc memory");
  }
  blocks_.free(origin);
  return succeed(error);
}

}  // namespace rondo
