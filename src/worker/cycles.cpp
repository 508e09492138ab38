// Finds waits that go round in a circle, as when a kernel of worker A runs on B, and a kernel of B
// then runs on A. Whichever thread would close the circle is refused.
#include "worker/worker.h"

namespace rondo {

// Asks `holds(thread, since_ns)` of each thread that carries out one of the worker's runs.
template <class Predicate>
bool Worker::any_carrier(Predicate holds) const {
  for (const RunRecord* run = concurrent() != nullptr ? concurrent_->order.first_active() : nullptr;
       run != nullptr; run = run->next_active) {
    if (run->slot != nullptr && holds(run->carrier, run->began_ns)) return true;
  }
  return is_turn_taken() && holds(turn_holder_, turn_began_ns_);
}

// Whether a thread inside one of this worker's runs is in a call that `other` must finish. It has
// both locks.
bool Worker::waits_for(const Worker& other) const {
  if (turn_holder_ == 0) return false;
  // Of two runs that one thread carries out, the later is inside the earlier.
  const auto was_inside = [&](uintptr_t thread, uint64_t at_ns) {
    return platform::is_core_thread(engine_->chip(), thread) ||
           any_carrier(
               [&](uintptr_t own, uint64_t since_ns) { return own == thread && since_ns < at_ns; });
  };
  for (const Blocked* blocked = other.first_blocked_; blocked != nullptr;
       blocked = blocked->next()) {
    if (!blocked->is_released() && was_inside(blocked->thread(), platform::kForever)) return true;
  }
  return other.any_carrier(was_inside);
}

// The caller is Blocked already, so of two threads that close a circle at once, one sees the other.
// Only the holder of the list takes the locks of two workers.
Status Worker::check_for_cycle(rondo_error* error) {
  mutex_.unlock();
  const ProcessList<Worker> workers;
  const auto for_each_worker = [&](auto visit) {
    for (Worker* worker = workers.first(); worker != nullptr; worker = worker->next_in_process) {
      if (!worker->is_inherited()) visit(*worker);
    }
  };
  bool has_grown = false;
  for_each_worker([&](Worker& worker) {
    const Lock lock(worker.mutex_);
    has_grown |= worker.is_held_up_ = &worker != this && worker.locate();
  });
  while (std::exchange(has_grown, false)) {
    for_each_worker([&](Worker& held_up) {
      if (!held_up.is_held_up_) return;
      for_each_worker([&](Worker& worker) {
        if (worker.is_held_up_) return;
        const Lock first(worker.mutex_);
        const Lock second(held_up.mutex_);
        has_grown |= worker.is_held_up_ = worker.waits_for(held_up);
      });
    });
  }
  mutex_.lock();
  if (!std::exchange(is_held_up_, false)) return RONDO_OK;
  return fail(
      error, RONDO_INVALID_STATE,
      "the worker's run waits, through another worker, for the run that this call is made from");
}

}  // namespace rondo
