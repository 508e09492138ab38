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

// Either may be null, for that end of the list.
void join(InnerRuns& list, RunRecord* earlier, RunRecord* later) {
  (earlier != nullptr ? earlier->next_sibling : list.first) = later;
  (later != nullptr ? later->previous_sibling : list.last) = earlier;
}

}  // namespace

void RunOrder::add(RunRecord& run, RunRecord* parent) {
  run.serial = ++last_serial_;
  run.parent = parent;
  run.is_nested = parent != nullptr;
  run.blocker = nullptr;
  run.inner_waits = 0;
  run.slot = nullptr;
  if (!run.is_nested) return;
  join(parent->inner, parent->inner.last, &run);
  join(parent->inner, &run, nullptr);
}

void RunOrder::begin(RunRecord& run) {
  run.began_ns = platform::now_ns();
  run.begin_count = ++begin_count_;
  RunRecord** link = &first_active_;
  while (*link != nullptr) link = &(*link)->next_active;
  *link = &run;
  run.next_active = nullptr;
  ++siblings_of(run).active_count;
}

void RunOrder::remove(RunRecord& run) {
  InnerRuns& siblings = siblings_of(run);
  RunRecord** link = &first_active_;
  while (*link != nullptr && *link != &run) link = &(*link)->next_active;
  if (*link != nullptr) {
    *link = run.next_active;
    --siblings.active_count;
  }

  RunRecord* earlier = run.is_nested ? run.previous_sibling : siblings.last;
  const InnerRuns inner = std::exchange(run.inner, {});
  for (RunRecord* child = inner.first; child != nullptr; child = child->next_sibling)
    child->parent = run.parent;
  if (inner.first != nullptr) {
    join(siblings, earlier, inner.first);
    earlier = inner.last;
  }
  join(siblings, earlier, run.is_nested ? run.next_sibling : nullptr);
  siblings.active_count += inner.active_count;
}

// The nearest conflict comes first, since that one will mostly end last. So each run of a long
// chain looks at one other.
RunRecord* RunOrder::find_blocker(const RunRecord& run) const {
  if (!run.is_nested) {
    for (const Waiter* waiter = run.waiter.previous; waiter != nullptr; waiter = waiter->previous) {
      if (waiter->run != nullptr && conflict(run, *waiter->run)) return waiter->run;
    }
    return find([&](const RunRecord& other) { return conflict(run, other); });
  }
  for (RunRecord* other = run.previous_sibling; other != nullptr; other = other->previous_sibling) {
    if (conflict(run, *other)) return other;
  }
  RunRecord* latest = nullptr;
  for (RunRecord* other = first_active_; other != nullptr; other = other->next_active) {
    if (conflict(run, *other) && !is_within(run, *other)) latest = other;
  }
  return latest;
}

bool RunOrder::is_blocked(RunRecord& run) const {
  if (live_blocker(run) != nullptr) return true;
  run.blocker = find_blocker(run);
  if (run.blocker != nullptr) run.blocker_serial = run.blocker->serial;
  return run.blocker != nullptr;
}

// A run that starts many and waits for none gets no more at once than the worker's callers do.
bool RunOrder::has_room_in_parent(const RunRecord& run) const {
  const InnerRuns& siblings = run.parent != nullptr ? run.parent->inner : outermost_;
  return siblings.active_count < run_count_ || run.inner_waits != 0;
}

bool RunOrder::may_begin(RunRecord& run, const Queue& queue) const {
  if (run.is_nested) return has_room_in_parent(run) && !is_blocked(run);
  if (queue.is_turn_taken) return false;
  uint32_t count = outermost_.active_count;
  for (const Waiter* waiter = queue.first; waiter != &run.waiter && count < run_count_;
       waiter = waiter->next) {
    if (waiter->may_be_passed) continue;
    RunRecord* const other = waiter->run;
    if (other == nullptr || !other->is_concurrent) return false;
    count += static_cast<uint32_t>(other->state == State::kQueued &&
                                   (other->is_blocking || queue.has_driver) && !is_blocked(*other));
  }
  return count < run_count_ && !is_blocked(run);
}

// Among the runs of the queue that may begin.
template <class Predicate>
RunRecord* RunOrder::find_due(const Queue& queue, Predicate holds) const {
  if (queue.is_turn_taken) return nullptr;
  uint32_t count = outermost_.active_count;
  for (const Waiter* waiter = queue.first; waiter != nullptr && count < run_count_;
       waiter = waiter->next) {
    if (waiter->may_be_passed) continue;
    RunRecord* const run = waiter->run;
    if (run == nullptr || !run->is_concurrent) break;
    if (run->state != State::kQueued || is_blocked(*run)) continue;
    if (holds(*run)) return run;
    ++count;
  }
  return nullptr;
}

RunRecord* RunOrder::next_started(const Queue& queue) const {
  RunRecord* const nested = find_among_inner([&](const InnerRuns& inner) -> RunRecord* {
    if (inner.active_count >= run_count_ && inner.wait_count == 0) return nullptr;
    for (RunRecord* run = inner.first; run != nullptr; run = run->next_sibling) {
      if (run->state == State::kQueued && !run->is_blocking && may_begin(*run, queue)) return run;
    }
    return nullptr;
  });
  if (nested != nullptr) return nested;
  return find_due(queue, [](const RunRecord& run) { return !run.is_blocking; });
}

void RunOrder::wake_those_due(const Queue& queue) const {
  find_due(queue, [](RunRecord& run) {
    if (run.is_blocking) run.waiter.sleepers.wake();
    return false;
  });
}

RunRecord& RunOrder::last_awaited(RunRecord& run) const {
  RunRecord* last = &run;
  while (last->state == State::kQueued && is_blocked(*last)) last = last->blocker;
  return *last;
}

RunRecord* RunOrder::next_for(RunRecord& run, const Queue& queue) const {
  RunRecord* const next = &last_awaited(run);
  if (next->state != State::kQueued) return nullptr;
  if (may_begin(*next, queue)) return next->is_blocking ? nullptr : next;
  return run.is_nested ? nullptr : next_started(queue);
}

RunRecord* RunOrder::next_inside(const RunRecord& parent, const Queue& queue) const {
  for (RunRecord* run = parent.inner.first; run != nullptr; run = run->next_sibling) {
    // A sibling that it waits for is in progress, or has been tried already.
    const RunRecord* const blocker = live_blocker(*run);
    if (blocker != nullptr && blocker->parent == &parent) continue;
    if (RunRecord* const next = next_for(*run, queue)) return next;
  }
  return nullptr;
}

bool RunOrder::waits_in_circle(RunRecord& run) const {
  if (run.state != State::kQueued || !is_blocked(run)) return false;
  for (RunRecord* other = first_active_; other != nullptr; other = other->next_active)
    other->is_visited = false;
  return leads_to(*run.blocker, run);
}

// A queued run waits for its blocker, and one in progress for the runs that its threads wait for.
// NOLINTNEXTLINE(misc-no-recursion): it visits each active run once.
bool RunOrder::leads_to(RunRecord& from, const RunRecord& goal) const {
  // Queued runs wait only for earlier ones and for those in progress, so this ends.
  RunRecord* run = &from;
  while (run != &goal && run->state == State::kQueued && is_blocked(*run)) run = run->blocker;
  if (run == &goal) return true;
  if (run->state == State::kQueued || std::exchange(run->is_visited, true)) return false;
  for (RunRecord* other = run->inner.first; other != nullptr; other = other->next_sibling) {
    if (other->inner_waits != 0 && leads_to(*other, goal)) return true;
  }
  return false;
}

}  // namespace rondo
