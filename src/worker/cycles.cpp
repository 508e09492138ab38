// Finds waits that go round in a circle, as when a kernel of worker A runs on B, and a kernel of B
// then runs on A. Whichever thread would close the circle is refused.
#include "worker/worker.h"

namespace rondo {

// Whether a thread inside this worker's run is in a call that `other` must finish. It has both
// locks.
bool Worker::waits_for(const Worker& other) const {
  if (turn_holder_ == 0) return false;
  const auto is_core = [&](uintptr_t thread) {
    return platform::is_core_thread(engine_->chip(), thread);
  };
  // Of two turns that one thread has, the later is inside the earlier.
  if (other.turn_holder_ != 0 &&
      (other.turn_holder_ == turn_holder_ ? other.turn_began_ns_ > turn_began_ns_
                                          : is_core(other.turn_holder_)))
    return true;
  for (const Blocked* blocked = other.first_blocked_; blocked != nullptr;
       blocked = blocked->next()) {
    if (!blocked->is_released() &&
        (blocked->thread() == turn_holder_ || is_core(blocked->thread())))
      return true;
  }
  return false;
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
    has_grown |= worker.is_held_up_ = worker.is_inside_run();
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
