// Memory that lasts across runs.
#include <cinttypes>

#include "worker/engine.h"

namespace rondo {

namespace {

Status check_copy(const Orchestrator& orchestrator, const rondo_tensor* to,
                  const rondo_tensor* from, bool has_turn, rondo_error* error) {
  if (const Status status = orchestrator.check_view(to, RONDO_OUT, has_turn, error))
    return prefix(error, status, "to: ");
  if (const Status status = orchestrator.check_view(from, RONDO_IN, has_turn, error))
    return prefix(error, status, "from: ");
  return RONDO_OK;
}

}  // namespace

Status Engine::allocate(uint32_t space, uint32_t dtype, uint32_t ndim, const int64_t* shape,
                        rondo_tensor& out, rondo_error* error) {
  RONDO_TRY(check_rank(error));
  RONDO_TRY(spaces_.check_number(space, error));
  uint64_t bytes = 0;
  RONDO_TRY(lay_out(out, dtype, ndim, shape, bytes, error));
  out.space = space;
  if (!blocks_.allocate(spaces_.allocator(space), bytes, out))
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for a tensor of %" PRIu64 " bytes",
                bytes);
  return succeed(error);
}

Status Engine::copy(const rondo_tensor* to, const rondo_tensor* from, bool has_turn,
                    rondo_error* error) const {
  RONDO_TRY(check_copy(orchestrator(), to, from, has_turn, error));
  return spaces_.copy(*to, *from, error);
}

// The waits also keep the run from being recorded, since a replay would not copy.
Status Engine::copy_in_order(Orchestrator& orchestrator, const rondo_tensor* to,
                             const rondo_tensor* from, rondo_error* error) {
  RONDO_TRY(check_copy(orchestrator, to, from, true, error));
  Status status = orchestrator.wait(from, RONDO_IN);
  if (status == RONDO_OK) status = orchestrator.wait(to, RONDO_OUT);
  if (status != RONDO_OK) return fail(error, status, "the run has failed, so nothing was copied");
  return spaces_.copy(*to, *from, error);
}

Status Engine::check_own_block(const rondo_tensor* tensor, rondo_error* error) const {
  RONDO_TRY(orchestrator().check_view(tensor, RONDO_IN, false, error));
  const Origin origin(tensor->origin);
  if (origin.worker() != blocks_.worker_tag() || !origin.is_block()) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "the view is not of this worker's rondo_malloc memory");
  }
  return RONDO_OK;
}

Status Engine::free(const rondo_tensor* tensor, rondo_error* error) {
  RONDO_TRY(check_own_block(tensor, error));
  blocks_.free(Origin(tensor->origin));
  return succeed(error);
}

}  // namespace rondo
