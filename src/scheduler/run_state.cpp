#include "scheduler/run_state.h"

#include <cinttypes>

namespace rondo {

void retain(rondo_cancel_token* token) {
  if (token != nullptr) token->references.fetch_add(1, std::memory_order_relaxed);
}

void release(rondo_cancel_token* token) {
  // acq_rel pairs with the other holders' releases.
  if (token != nullptr && token->references.fetch_sub(1, std::memory_order_acq_rel) == 1) {
    platform::system_allocator().destroy(token);
  }
}

Status Interrupts::check(rondo_error* error) const {
  if (token != nullptr && token->triggered.load(std::memory_order_relaxed) != 0) {
    return fail(error, RONDO_CANCELLED, "the run was cancelled by its token");
  }
  if (deadline_ns != platform::kForever && platform::now_ns() >= deadline_ns) {
    return fail(error, RONDO_TIMED_OUT, "the run timed out: timeout_ms = %" PRIu64, timeout_ms);
  }
  return RONDO_OK;
}

Status RunState::fail(const rondo_error& error) {
  Status first = RONDO_OK;
  if (!status_.compare_exchange_strong(first, error.status, std::memory_order_relaxed))
    return first;
  error_ = error;
  return error.status;
}

bool RunState::poll() {
  rondo_error error;
  return interrupts_.check(&error) != RONDO_OK && fail(error) != RONDO_OK;
}

}  // namespace rondo
