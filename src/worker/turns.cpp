// The queue for a worker's turn, first come first served.
#include "worker/worker.h"

#include "base/tuning.h"

namespace rondo {

namespace {

// The thread that is to complete a deferred task, or one that a kernel has started, looks like any
// other. Were it to wait for the run, neither would end. All that shows is that nothing happens.
class StallCheck {
 public:
  static constexpr uint64_t kPeriodNs = 100'000'000;

  // It takes an open deferral and a missed deadline, or with `is_wary` either one.
  Status check(const RunState& run, uint64_t deadline_ns, bool is_wary, rondo_error* error) {
    constexpr uint64_t kGraceNs = 2'000'000'000;
    const uint64_t now_ns = platform::now_ns();
    const uint32_t ended = run.deferrals_ended.load(std::memory_order_relaxed);
    const bool is_open = run.deferrals_begun.load(std::memory_order_relaxed) != ended;
    const int signs = int{is_open} + int{now_ns >= deadline_ns};
    if (std::exchange(ended_, ended) != ended || signs < (is_wary ? 1 : 2)) since_ns_ = now_ns;
    if (now_ns - since_ns_ < kGraceNs) return RONDO_OK;
    return fail(error, RONDO_INVALID_STATE,
                "the run in progress has %s for 2 s, and may be waiting for this thread; a "
                "deferred task's thread must not wait for its worker",
                is_open ? "had a deferred task open" : "outlasted its timeout");
  }

 private:
  uint64_t since_ns_ = platform::now_ns();
  uint32_t ended_ = 0;
};

}  // namespace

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
  deadline_ns = std::min(deadline_ns, interrupts.deadline_ns);
  uint64_t patience_ns = deadline_ns == platform::kForever
                             ? deadline_ns
                             : deadline_ns - std::min(deadline_ns, platform::now_ns());
  if (interrupts.token != nullptr) patience_ns = std::min(patience_ns, tuning::kTokenPollNs);
  const uint32_t seen = changes_.load(std::memory_order_relaxed);
  ++sleeper_count_;
  mutex_.unlock();
  platform::sleep_on(changes_, seen, patience_ns);
  mutex_.lock();
  --sleeper_count_;
}

bool Worker::has_started_a_run() const {
  const uintptr_t self = platform::thread_id();
  if (running_ != nullptr && running_->starting_thread == self) return true;
  for (const Waiter* waiter = first_; waiter != nullptr; waiter = waiter->next) {
    if (waiter->run != nullptr && waiter->run->starting_thread == self) return true;
  }
  return false;
}

void Worker::begin_turn(const Interrupts& interrupts) {
  turn_holder_ = platform::thread_id();
  turn_began_ns_ = platform::now_ns();
  turn_deadline_ns_ = interrupts.deadline_ns;
}

Status Worker::take_turn(const Interrupts& interrupts, rondo_error* error, bool may_be_awaited) {
  Status status = RONDO_OK;
  if (turn_holder_ != 0 || first_ != nullptr) {
    Waiter self;
    enqueue(self);
    const Blocked blocked(*this);
    // A thread that has started a run means to wait for it.
    may_be_awaited = may_be_awaited && !has_started_a_run();
    StallCheck stall;
    status = check_for_cycle(error);
    while (status == RONDO_OK && (turn_holder_ != 0 || first_ != &self) &&
           (status = interrupts.check(error)) == RONDO_OK) {
      const bool watches = may_be_awaited || turn_deadline_ns_ != platform::kForever;
      if (watches && (status = stall.check(engine_->run_state(), turn_deadline_ns_, may_be_awaited,
                                           error)) != RONDO_OK)
        break;
      if (has_driver_ || !run_first_in_queue())
        await_change(interrupts,
                     watches ? platform::now_ns() + StallCheck::kPeriodNs : platform::kForever);
    }
    dequeue(self);
  }
  if (status == RONDO_OK) {
    begin_turn(interrupts);
  } else {
    signal_change();
  }
  return status;
}

void Worker::leave_turn() {
  if (first_ == nullptr && std::exchange(has_blocks_to_free_, false)) engine_->free_marked();
  turn_holder_ = 0;
  running_ = nullptr;
}

void Worker::end_turn() {
  const Lock lock(mutex_);
  leave_turn();
  if (first_ != nullptr || closed_) signal_change();
}

}  // namespace rondo
