// The threads that carry out started runs in place of their callers. There is one for each such run
// that is in progress at once, and a bounded number for those that report without having begun.
// They last as long as the worker.
#include "base/tuning.h"
#include "worker/worker.h"

namespace rondo {

Status Worker::add_driver() {
  const Status status = platform::start_driver(
      engine_->chip(), [](void* self) { static_cast<Worker*>(self)->drive(); }, this);
  has_driver_ |= status == RONDO_OK;
  if (!kIsMinimal && status != RONDO_OK && !lacks_drivers_) {
    // See sleepers_for().
    for (Waiter* waiter = first_; waiter != nullptr; waiter = waiter->next) waiter->sleepers.wake();
  }
  lacks_drivers_ = status != RONDO_OK;
  free_driver_count_ += static_cast<uint32_t>(status == RONDO_OK);
  return status;
}

RunRecord* Worker::next_started() const {
  RunRecord* const first = first_ != nullptr ? first_->run : nullptr;
  if (turn_holder_ == 0 && first != nullptr && !first->overlaps())
    return first->state == RunRecord::State::kQueued ? first : nullptr;
  if constexpr (!kIsMinimal) {
    if (concurrent_ != nullptr) return concurrent_->order.next_started(queue());
  }
  return nullptr;
}

template <class Predicate>
RunRecord* Worker::find_watched(Predicate holds) const {
  const auto is_found = [&](const RunRecord* run) {
    return run != nullptr && run->state == RunRecord::State::kQueued && run->is_watched() &&
           holds(*run);
  };
  for (const Waiter* waiter = first_; waiter != nullptr; waiter = waiter->next) {
    if (is_found(waiter->run)) return waiter->run;
  }
  if (concurrent() == nullptr) return nullptr;
  return concurrent_->order.find([&](const RunRecord& run) { return is_found(&run); });
}

// A cancel may end thousands of queued runs at once, and each report takes a thread.
bool Worker::should_watch() const {
  return watched_count_ != 0 &&
         placeless_report_count_ < std::max<uint32_t>(run_count_, tuning::kDefaultRunCount);
}

// A watched run that is to report now, with its `error`. Without one, `soonest` says when to ask.
RunRecord* Worker::find_interrupted(Interrupts& soonest) {
  // Every change wakes every free driver, and the search is as long as the queue.
  if (platform::now_ns() < next_watch_ns_) {
    soonest.deadline_ns = next_watch_ns_;
    return nullptr;
  }
  RunRecord* const run = find_watched([&](const RunRecord& queued) {
    const Interrupts& own = queued.request.interrupts;
    soonest.deadline_ns = std::min(soonest.deadline_ns, own.deadline_ns);
    if (own.token != nullptr) soonest.token = own.token;
    if (own.has_outer()) soonest.outer = own.outer;
    return own.check(nullptr) != RONDO_OK;
  });
  if (run != nullptr) run->request.interrupts.check(&run->error);
  if (run == nullptr) next_watch_ns_ = platform::now_ns() + tuning::kTokenPollNs;
  return run;
}

void Worker::drive() {
  const Lock lock(mutex_);
  while (!is_ending_) {
    RunRecord* run = next_started();
    const bool may_begin = run != nullptr;
    Interrupts soonest;
    if (!kIsMinimal && !may_begin && should_watch()) run = find_interrupted(soonest);
    if (run != nullptr) {
      carry_out(*run, may_begin, true);
    } else {
      await_change(sleepers_, soonest, platform::kForever);
    }
  }
}

void Worker::keep_a_driver_free() {
  if (has_driver_ && free_driver_count_ == 0 && (should_watch() || next_started() != nullptr))
    add_driver();
}

}  // namespace rondo
