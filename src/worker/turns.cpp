// The queue for a worker's turn, first come first served.
#include "worker/worker.h"

namespace rondo {

SharedRun::Place Worker::Inside::place() const {
  return slot != nullptr ? SharedRun::Place{slot->scheduler().shared(), core} : SharedRun::Place{};
}

Worker::Inside Worker::locate_in_runs() const {
  const uintptr_t self = platform::thread_id();
  if (turn_holder_ == self && turn_reports_) return {.reports = true};
  for (const Waiter* waiter = first_; placeless_report_count_ != 0 && waiter != nullptr;
       waiter = waiter->next) {
    const RunRecord* const run = waiter->run;
    if (run != nullptr && run->state == RunRecord::State::kReporting && run->carrier == self)
      return {.reports = true};
  }
  if constexpr (!kIsMinimal) {
    if (concurrent_ != nullptr) {
      if (const Inside inside = locate_among_concurrent()) return inside;
    }
  }
  if (!is_turn_taken()) return {};
  RunSlot& slot = engine_->slot();
  if (turn_holder_ == self || slot.orchestrator().is_busy_here())
    return {&slot, nullptr, 0, slot.orchestrator().is_open()};
  if (!platform::is_core_thread(engine_->chip(), self)) return {};
  if constexpr (kIsMinimal) {
    return {&slot};
  } else {
    return {&slot, nullptr, platform::core_of_thread(engine_->chip(), self)};
  }
}

Status Worker::check_usable(const Inside& inside, rondo_error* error) const {
  if (closed_) return fail(error, RONDO_INVALID_STATE, "the worker has been destroyed");
  RONDO_TRY(engine_->check_rank(error));
  if (!inside) return RONDO_OK;
  return fail(error, RONDO_INVALID_STATE, "called from inside %s of the same worker",
              inside.reports ? "an on_done" : "a kernel or orchestration");
}

void Worker::enqueue(Waiter& waiter) {
  waiter.next = nullptr;
  waiter.previous = last_;
  if constexpr (!kIsMinimal) {
    waiter.call = ++last_call_;
    if (waiter.run != nullptr) waiter.run->root_call = waiter.call;
  }
  (last_ == nullptr ? first_ : last_->next) = &waiter;
  last_ = &waiter;
}

void Worker::dequeue(Waiter& waiter) {
  (waiter.previous == nullptr ? first_ : waiter.previous->next) = waiter.next;
  (waiter.next == nullptr ? last_ : waiter.next->previous) = waiter.previous;
}

void Worker::begin_turn(const Interrupts& interrupts, uint64_t call) {
  if constexpr (!kIsMinimal) turn_call_ = call;
  turn_holder_ = platform::thread_id();
  turn_began_ns_ = platform::now_ns();
  turn_interrupts_.deadline_ns = interrupts.deadline_ns;
  if constexpr (!kIsMinimal) turn_interrupts_ = interrupts;
}

Status Worker::take_turn(const Interrupts& interrupts, Wariness wariness, rondo_error* error) {
  uint64_t call = kIsMinimal ? 0 : ++last_call_;
  if (!is_idle()) {
    Waiter self;
    enqueue(self);
    call = self.call;
    const Status status = await(
        {.interrupts = interrupts, .wariness = wariness_of_caller(wariness), .turn = &self},
        [&] { return turn_holder_ == 0 && first_ == &self; }, error);
    dequeue(self);
    if (status != RONDO_OK) {
      signal_change();
      return status;
    }
  }
  begin_turn(interrupts, call);
  return RONDO_OK;
}

void Worker::leave_turn() {
  turn_holder_ = 0;
  running_ = nullptr;
  if constexpr (!kIsMinimal) {
    if (concurrent_ != nullptr) remove_from_order(concurrent_->turn);
  }
  note_run_gone();
}

void Worker::note_run_gone() {
  if (concurrent() != nullptr && !is_turn_taken())
    turn_holder_ = concurrent_->order.is_empty() ? 0 : kOverlapping;
  if constexpr (!kIsMinimal) {
    if (!late_frees_.empty()) free_what_is_due();
  }
  if (has_blocks_to_free_ && is_idle()) {
    has_blocks_to_free_ = false;
    engine_->free_marked();
  }
}

// Whether that call or an earlier one has not ended, with all the runs started inside it.
bool Worker::has_call_up_to(uint64_t call) const {
  const Waiter* waiter = first_;
  while (waiter != nullptr && waiter->may_be_passed) waiter = waiter->next;
  const auto is_earlier = [&](const RunRecord& run) { return run.root_call <= call; };
  return (waiter != nullptr && waiter->call <= call) || (is_turn_taken() && turn_call_ <= call) ||
         (concurrent() != nullptr && concurrent_->order.find(is_earlier) != nullptr);
}

void Worker::end_turn() {
  const Lock lock(mutex_);
  leave_turn();
  if (!is_idle() || closed_) signal_change();
}

Status Worker::wait(uint64_t patience_ns, rondo_error* error) {
  RONDO_TRY(check_process(error));
  const Lock lock(mutex_);
  RONDO_TRY(check_usable(locate(), error));
  Waiter self{.may_be_passed = true};
  const auto is_over = [&] {
    return first_ == &self && !is_turn_taken() && (kIsMinimal || !has_call_up_to(self.call));
  };
  enqueue(self);
  const Status status = await({{},
                               wariness_of_caller(Wariness::kSome),
                               saturating_add(platform::now_ns(), patience_ns),
                               nullptr,
                               kIsMinimal ? 0 : self.call},
                              is_over, error);
  dequeue(self);
  note_run_gone();
  signal_change();
  return status == RONDO_OK ? succeed(error) : status;
}

}  // namespace rondo
