#include "worker/concurrent_order.h"

namespace rondo {
namespace {

using State = RunRecord::State;

// A worker's devices serve one run at a time.
bool conflict(const RunRecord& a, const RunRecord& b) {
  if (a.uses_devices && b.uses_devices) return true;
  for (const RunRecord::Use& own : a.uses) {
    for (const RunRecord::Use& other : b.uses) {
      if ((own.writes || other.writes) && own.space == other.space &&
          own.print.meets(other.print) && overlaps(own.print, other.print))
        return true;
    }
  }
  return false;
}

bool is_within(const RunRecord& inner, const RunRecord& outer) {
  const RunRecord* run = inner.parent;
  while (run != nullptr && run != &outer) run = run->parent;
  return run != nullptr;
}

RunRecord* live_blocker(const RunRecord& run) {
  RunRecord* const blocker = run.blocker;
  const bool is_live =
      blocker != nullptr && blocker->serial == run.blocker_serial && blocker->state != State::kDone;
  return is_live ? blocker : nullptr;
}

}  // namespace

void RunOrder::add(RunRecord& run, RunRecord* parent) {
  run.serial = ++last_serial_;
  run.root_serial = parent != nullptr ? parent->root_serial : run.serial;
  run.parent = parent;
  run.is_nested = parent != nullptr;
  run.blocker = nullptr;
  run.inner_waits = 0;
  run.slot = nullptr;
  if (run.is_nested) append(run);
}

void RunOrder::append(RunRecord& run) {
  RunRecord** link = &first_active_;
  while (*link != nullptr) link = &(*link)->next_active;
  *link = &run;
  run.next_active = nullptr;
}

void RunOrder::begin(RunRecord& run) {
  run.began_ns = platform::now_ns();
  run.begin_count = ++begin_count_;
  if (!run.is_nested) append(run);
}

void RunOrder::remove(RunRecord& run) {
  for (RunRecord** link = &first_active_; *link != nullptr;) {
    RunRecord& other = **link;
    if (other.parent == &run) other.parent = run.parent;
    if (&other == &run) {
      *link = other.next_active;
    } else {
      link = &other.next_active;
    }
  }
}

// It keeps the latest conflict that it finds, since that one will mostly end last. So a long chain
// of queued runs is searched once for each.
bool RunOrder::is_blocked(RunRecord& run, const Waiter* first_queued) const {
  if (live_blocker(run) != nullptr) return true;
  run.blocker = nullptr;
  for (RunRecord* other = first_active_; other != nullptr; other = other->next_active) {
    const bool comes_first =
        !run.is_nested ||
        (other->state == State::kQueued ? other->parent == run.parent && other->serial < run.serial
                                        : !is_within(run, *other));
    if (comes_first && conflict(run, *other)) run.blocker = other;
  }
  for (const Waiter* waiter = first_queued; !run.is_nested && waiter != &run.waiter;
       waiter = waiter->next) {
    if (waiter->run != nullptr && conflict(run, *waiter->run)) run.blocker = waiter->run;
  }
  if (run.blocker != nullptr) run.blocker_serial = run.blocker->serial;
  return run.blocker != nullptr;
}

uint32_t RunOrder::count_in_progress() const {
  uint32_t count = 0;
  for (const RunRecord* run = first_active_; run != nullptr; run = run->next_active)
    count += static_cast<uint32_t>(run->parent == nullptr && run->state != State::kQueued);
  return count;
}

// A run that starts many and waits for none gets no more at once than the worker's callers do.
bool RunOrder::has_room_in_parent(const RunRecord& run) const {
  uint32_t count = 0;
  for (const RunRecord* other = first_active_; other != nullptr; other = other->next_active)
    count += static_cast<uint32_t>(other->parent == run.parent && other->state != State::kQueued);
  return count < run_count_ || run.inner_waits != 0;
}

bool RunOrder::may_begin(RunRecord& run, const Queue& queue) const {
  if (run.is_nested) return !is_blocked(run, nullptr) && has_room_in_parent(run);
  if (queue.is_turn_taken) return false;
  uint32_t count = count_in_progress();
  for (const Waiter* waiter = queue.first; waiter != &run.waiter && count < run_count_;
       waiter = waiter->next) {
    if (waiter->may_be_passed) continue;
    RunRecord* const other = waiter->run;
    if (other == nullptr || !other->is_concurrent) return false;
    count += static_cast<uint32_t>(other->state == State::kQueued &&
                                   (other->is_blocking || queue.has_driver) &&
                                   !is_blocked(*other, queue.first));
  }
  return count < run_count_ && !is_blocked(run, queue.first);
}

RunRecord* RunOrder::next_started(const Queue& queue) const {
  for (RunRecord* run = first_active_; run != nullptr; run = run->next_active) {
    if (run->state == State::kQueued && !run->is_blocking && may_begin(*run, queue)) return run;
  }
  if (queue.is_turn_taken) return nullptr;
  uint32_t count = count_in_progress();
  for (const Waiter* waiter = queue.first; waiter != nullptr && count < run_count_;
       waiter = waiter->next) {
    if (waiter->may_be_passed) continue;
    RunRecord* const run = waiter->run;
    if (run == nullptr || !run->is_concurrent) break;
    if (run->state != State::kQueued || is_blocked(*run, queue.first)) continue;
    if (!run->is_blocking) return run;
    ++count;
  }
  return nullptr;
}

RunRecord* RunOrder::next_for(RunRecord& run, const Queue& queue) const {
  for (RunRecord* next = &run; next->state == State::kQueued; next = live_blocker(*next)) {
    if (may_begin(*next, queue)) return next->is_blocking ? nullptr : next;
    if (live_blocker(*next) == nullptr) return run.is_nested ? nullptr : next_started(queue);
  }
  return nullptr;
}

bool RunOrder::waits_in_circle(RunRecord& run) const {
  RunRecord* const blocker = run.state == State::kQueued ? live_blocker(run) : nullptr;
  if (blocker == nullptr) return false;
  for (RunRecord* other = first_active_; other != nullptr; other = other->next_active)
    other->is_visited = false;
  return leads_to(*blocker, run);
}

// A queued run waits for its blocker, and one in progress for the runs that its threads wait for.
// NOLINTNEXTLINE(misc-no-recursion): it visits each active run once.
bool RunOrder::leads_to(RunRecord& from, const RunRecord& goal) const {
  if (&from == &goal) return true;
  if (std::exchange(from.is_visited, true)) return false;
  if (from.state == State::kQueued) {
    RunRecord* const blocker = live_blocker(from);
    return blocker != nullptr && leads_to(*blocker, goal);
  }
  for (RunRecord* other = first_active_; other != nullptr; other = other->next_active) {
    if (other->parent == &from && other->inner_waits != 0 && leads_to(*other, goal)) return true;
  }
  return false;
}

}  // namespace rondo
