#include "scheduler/run_state.h"

#include <algorithm>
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

// NOLINTNEXTLINE(misc-no-recursion): as deep as runs are nested.
Interrupts::Reading Interrupts::read() const {
  Reading own{token != nullptr ? token->triggered.load(std::memory_order_relaxed) : 0, deadline_ns,
              timeout_ms};
  if (!has_outer()) return own;
  Reading around = outer->read();
  around.triggered = own.triggered = std::max(own.triggered, around.triggered);
  return around.deadline_ns < own.deadline_ns ? around : own;
}

Status Interrupts::check(rondo_error* error) const {
  const Reading reading = read();
  if (reading.triggered != 0)
    return fail(error, RONDO_CANCELLED, "the run was cancelled by its token");
  if (reading.deadline_ns != platform::kForever && platform::now_ns() >= reading.deadline_ns) {
    return fail(error, RONDO_TIMED_OUT, "the run timed out: timeout_ms = %" PRIu64,
                reading.timeout_ms);
  }
  return RONDO_OK;
}

void OuterInterrupts::begin(const Interrupts& outer) {
  const Lock lock(mutex_);
  outer_ = &outer;
  due_ = {};
}

void OuterInterrupts::pass_to(const Interrupts* next) {
  const Lock lock(mutex_);
  if (outer_ == nullptr) return;
  const bool is_due = outer_->check(nullptr) != RONDO_OK;
  if (is_due) due_ = outer_->read();
  outer_ = is_due ? nullptr : next;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as runs are nested.
Interrupts::Reading OuterInterrupts::read() {
  const Lock lock(mutex_);
  return outer_ != nullptr ? outer_->read() : due_;
}

Status RunState::fail(const rondo_error& error) {
  // An inner run may have seen this run's interrupt first, and a kernel passed its status on.
  if (!kIsMinimal && has_had_inner_runs.load(std::memory_order_relaxed)) poll();
  return keep_first(error);
}

Status RunState::keep_first(const rondo_error& error) {
  Status first = RONDO_OK;
  if (!status_.compare_exchange_strong(first, error.status, std::memory_order_relaxed))
    return first;
  error_ = error;
  return error.status;
}

bool RunState::poll() {
  rondo_error error;
  return interrupts_.check(&error) != RONDO_OK && keep_first(error) != RONDO_OK;
}

}  // namespace rondo
