// How a thread waits for a worker, and how a wait that would never end is refused.
#include "base/tuning.h"
#include "worker/worker.h"

namespace rondo {

void Worker::signal_change() {
  if constexpr (!kIsMinimal) {
    keep_a_driver_free();
    if (turn_holder_ == 0 && first_ != nullptr && first_->run == nullptr) first_->sleepers.wake();
    if (concurrent_ != nullptr) concurrent_->order.wake_those_due(queue());
  }
  sleepers_.wake();
}

// Waking every caller at each change would make a run's cost grow with their number. Without a
// driver, though, any of them may have to carry out a started run.
Sleepers& Worker::sleepers_for(const Wait& wait) {
  if (kIsMinimal || lacks_drivers_) return sleepers_;
  if (wait.turn != nullptr) return wait.turn->sleepers;
  return wait.run != nullptr && !wait.run->is_nested ? wait.run->waiter.sleepers : sleepers_;
}

void Worker::await_change(Sleepers& sleepers, const Interrupts& interrupts, uint64_t deadline_ns) {
  deadline_ns = std::min(deadline_ns, interrupts.deadline_ns);
  uint64_t patience_ns = deadline_ns == platform::kForever
                             ? deadline_ns
                             : deadline_ns - std::min(deadline_ns, platform::now_ns());
  if (interrupts.need_polls()) patience_ns = std::min(patience_ns, tuning::kTokenPollNs);
  const uint32_t seen = sleepers.changes.load(std::memory_order_relaxed);
  ++sleepers.count;
  if constexpr (!kIsMinimal) ++sleeping_count_;
  mutex_.unlock();
  platform::sleep_on(sleepers.changes, seen, patience_ns);
  mutex_.lock();
  if (sleepers.changes.load(std::memory_order_relaxed) == seen) --sleepers.count;
  if constexpr (!kIsMinimal) --sleeping_count_;
}

Status Worker::await(const Wait& wait, FunctionRef<bool()> is_over, rondo_error* error) {
  const Blocked blocked(*this, wait);
  const bool is_endless = wait.end_ns == platform::kForever;
  const bool overlaps = wait.run != nullptr && wait.run->overlaps();
  const uint64_t began_ns = platform::now_ns();
  // A circle through a worker need not hold up a concurrent run, so it is looked for only later.
  uint64_t next_search_ns = overlaps ? began_ns + tuning::kStallGraceNs : began_ns;
  // That check walks the queue, and only a nested run can be refused at once.
  const uint64_t first_check_ns =
      overlaps && wait.run->is_nested ? began_ns : began_ns + tuning::kStallCheckNs;
  while (!is_over()) {
    RONDO_TRY(wait.interrupts.check(error));
    const uint64_t now_ns = platform::now_ns();
    if (is_endless && now_ns >= next_search_ns) {
      next_search_ns = overlaps ? now_ns + tuning::kStallGraceNs : platform::kForever;
      // It may have come to an end while the lock was let go.
      const Status status = check_for_cycle(error);
      if (status != RONDO_OK && !is_over()) return status;
      continue;
    }
    // On bare metal an interrupt handler completes tasks, and it never waits here.
    if (!kIsBare && is_endless && (kIsMinimal || now_ns >= first_check_ns))
      RONDO_TRY(check_for_stall(wait, began_ns, error));
    if (carry_out_for(wait.run)) continue;
    if (now_ns >= wait.end_ns) return fail(error, RONDO_PENDING, "a run has not finished yet");
    const uint64_t period_ns =
        tuning::kStallCheckNs *
        (1 + (kIsMinimal ? 0 : sleeping_count_ / tuning::kSleepersAStallCheck));
    await_change(sleepers_for(wait), wait.interrupts, std::min(wait.end_ns, now_ns + period_ns));
  }
  return RONDO_OK;
}

// A thread that has started a run means to wait for it, and so does the one that made the worker.
Worker::Wariness Worker::wariness_of_caller(Wariness of_a_stranger) const {
  if (kIsBare || of_a_stranger == Wariness::kNone) return Wariness::kNone;
  const uintptr_t self = platform::thread_id();
  const auto is_own = [&](const RunRecord* run) {
    return run != nullptr && run->starting_thread == self;
  };
  bool is_known =
      is_own(running_) || (of_a_stranger == Wariness::kSome && self == creating_thread_);
  for (const Waiter* waiter = first_; waiter != nullptr && !is_known; waiter = waiter->next)
    is_known = is_own(waiter->run);
  if (!is_known && concurrent() != nullptr)
    is_known =
        concurrent_->order.find([&](const RunRecord& run) { return is_own(&run); }) != nullptr;
  return is_known ? Wariness::kNone : of_a_stranger;
}

// Whether a call that needs the worker to itself comes before a concurrent run that is not nested.
bool Worker::waits_for_turn(const RunRecord& run) const {
  if (run.state != RunRecord::State::kQueued) return false;
  for (const Waiter* waiter = run.waiter.previous; waiter != nullptr; waiter = waiter->previous) {
    if (!waiter->may_be_passed && (waiter->run == nullptr || !waiter->run->overlaps())) return true;
  }
  return is_turn_taken();
}

// Asks `check` of the runs in progress that a concurrent run waits for.
Status Worker::check_awaited(RunRecord& run, FunctionRef<Status(const RunRecord&)> check) {
  if (kIsMinimal) return RONDO_OK;  // It has no RunOrder to link to.
  RunRecord& last = concurrent_->order.last_awaited(run);
  if (last.state != RunRecord::State::kQueued) return check(last);
  if (concurrent_->order.may_begin(last, queue())) return RONDO_OK;
  // It waits for room, which any of its equals can make.
  Status status = RONDO_OK;
  for (const RunRecord* other = concurrent_->order.first_active(); other != nullptr;
       other = other->next_active) {
    if (other->parent != last.parent) continue;
    status = check(*other);
    if (status == RONDO_OK) break;
  }
  return status;
}

Status Worker::check_for_stall(const Wait& wait, uint64_t began_ns, rondo_error* error) {
  const uint64_t now_ns = platform::now_ns();
  const auto has_lasted = [&](uint64_t since_ns, uint64_t grace_ns) {
    return now_ns >= saturating_add(std::max(since_ns, began_ns), grace_ns);
  };
  const auto check = [&](RunSlot& slot, uint64_t deadline_ns) -> Status {
    const RunSlot::Stall stall = slot.look_for_stall(now_ns);
    const bool is_wary = wait.wariness == Wariness::kFull;
    // On bare metal a deferred task has an interrupt, and no thread.
    const bool has_asked = !kIsBare && slot.run().state.last_asker.load(
                                           std::memory_order_relaxed) == platform::thread_id();
    const bool is_deferred =
        ((is_wary || has_asked) && has_lasted(stall.deferred_ns, tuning::kStallGraceNs)) ||
        has_lasted(std::max(stall.deferred_ns, deadline_ns), tuning::kLongStallGraceNs) ||
        (!kIsBare && wait.wariness == Wariness::kSome &&
         has_lasted(stall.idle_ns, tuning::kLongStallGraceNs));
    if (!is_deferred && !(is_wary && has_lasted(deadline_ns, tuning::kStallGraceNs)))
      return RONDO_OK;
    return fail(error, RONDO_INVALID_STATE,
                "the run in progress has %s for seconds, and may be waiting for this thread; a "
                "deferred task's thread must not wait for its worker",
                is_deferred ? "had a deferred task open" : "outlasted its timeout");
  };
  if constexpr (!kIsMinimal) {
    RunRecord* const own = wait.run != nullptr && wait.run->overlaps() ? wait.run : nullptr;
    if (own != nullptr && own->slot != nullptr)
      return check(*own->slot, own->request.interrupts.deadline_ns);
    if (own != nullptr && own->is_nested) {
      if (!concurrent_->order.waits_in_circle(*own)) return RONDO_OK;
      return fail(error, RONDO_INVALID_STATE,
                  "its arguments conflict with those of a run that waits, through runs started "
                  "from kernels, for the run that this call is made from");
    }
    const auto check_run = [&](const RunRecord& run) {
      return run.slot != nullptr ? check(*run.slot, run.request.interrupts.deadline_ns)
                                 : Status{RONDO_OK};
    };
    if (own != nullptr && !waits_for_turn(*own)) return check_awaited(*own, check_run);
    // A queued run may wait for the room that a later one has.
    const bool waits_for_all = wait.last_call == 0 || first_->call < wait.last_call;
    for (RunRecord* run = concurrent_ != nullptr ? concurrent_->order.first_active() : nullptr;
         run != nullptr; run = run->next_active) {
      if (waits_for_all || run->root_call <= wait.last_call) RONDO_TRY(check_run(*run));
    }
  }
  return is_turn_taken() ? check(engine_->slot(), turn_interrupts_.deadline_ns) : Status{RONDO_OK};
}

}  // namespace rondo
