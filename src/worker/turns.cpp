// The queue for a worker's turn, first come first served.
#include "worker/worker.h"

namespace rondo {

bool Worker::is_inside_run() const {
  if (turn_holder_ == 0) return false;
  const uintptr_t self = platform::thread_id();
  return turn_holder_ == self || engine_->orchestrator().is_busy_here() ||
         platform::is_core_thread(engine_->chip(), self);
}

void Worker::enqueue(Waiter& waiter) {
  waiter.next = nullptr;
  (first_ == nullptr ? first_ : last_->next) = &waiter;
  last_ = &waiter;
}

void Worker::dequeue(Waiter& waiter) {
  Waiter* previous = nullptr;
  for (Waiter* at = first_; at != &waiter; at = at->next) previous = at;
  (previous == nullptr ? first_ : previous->next) = waiter.next;
  if (last_ == &waiter) last_ = previous;
}

void Worker::signal_change() {
  changes_.fetch_add(1, std::memory_order_relaxed);
  if (sleeper_count_ != 0) platform::wake_all(changes_);
}

void Worker::await_change(const Interrupts& interrupts, uint64_t deadline_ns) {
  // A trigger must be safe in a signal handler, so it wakes nobody and is polled for.
  constexpr uint64_t kTokenPollNs = 2'000'000;
  deadline_ns = std::min(deadline_ns, interrupts.deadline_ns);
  uint64_t patience_ns = deadline_ns == platform::kForever
                             ? deadline_ns
                             : deadline_ns - std::min(deadline_ns, platform::now_ns());
  if (interrupts.token != nullptr) patience_ns = std::min(patience_ns, kTokenPollNs);
  const uint32_t seen = changes_.load(std::memory_order_relaxed);
  ++sleeper_count_;
  mutex_.unlock();
  platform::sleep_on(changes_, seen, patience_ns);
  mutex_.lock();
  --sleeper_count_;
}

Status Worker::take_turn(const Interrupts& interrupts, rondo_error* error) {
  Status status = RONDO_OK;
  if (turn_holder_ != 0 || first_ != nullptr) {
    Waiter self;
    enqueue(self);
    while ((turn_holder_ != 0 || first_ != &self) &&
           (status = interrupts.check(error)) == RONDO_OK) {
      if (has_driver_ || !run_first_in_queue()) await_change(interrupts, platform::kForever);
    }
    dequeue(self);
  }
  if (status == RONDO_OK) {
    turn_holder_ = platform::thread_id();
  } else {
    signal_change();
  }
  return status;
}

void Worker::end_turn() {
  const Lock lock(mutex_);
  turn_holder_ = 0;
  if (first_ != nullptr || closed_) signal_change();
}

}  // namespace rondo
