// Runs that are started now and waited for later, and how any recorded run is carried out.
#include "worker/worker.h"

namespace rondo {
namespace {

using RunStage = RunRecord::State;

}  // namespace

Status Worker::start_run(BoundCallable& callable, const rondo_args* args,
                         const rondo_call_config* config, rondo_run*& out, rondo_error* error) {
  RONDO_TRY(check_process(error));
  const Lock lock(mutex_);
  const Inside inside = locate();
  const bool overlaps = !kIsMinimal && callable.callable.is_concurrent();
  if (!overlaps || inside.slot == nullptr)
    RONDO_TRY(check_usable(inside.reports ? Inside{} : inside, error));
  RunRequest request;
  RONDO_TRY(engine_->read_request(args, config, true, request, error));
  request.starter = platform::describe_caller();
  if constexpr (!kIsMinimal) {
    if (overlaps) RONDO_TRY(prepare_concurrent(callable, request, inside, error));
  }
  // By the run's turn the stream may hold more, or be gone.
  if (Devices* devices = engine_->devices(); devices != nullptr && request.config.stream != nullptr)
    RONDO_TRY(devices->follow(std::exchange(request.config.stream, nullptr), error));
  if (!has_driver_ && add_driver() == RONDO_OUT_OF_MEMORY)
    return fail(error, RONDO_OUT_OF_MEMORY, "the system refused a thread for asynchronous runs");

  RunRecord* run = nullptr;
  RONDO_TRY(add_record(callable, request, false, inside, run, error));
  references_.add();
  out = reinterpret_cast<rondo_run*>(run);
  signal_change();
  return succeed(error);
}

Status Worker::add_record(BoundCallable& callable, const RunRequest& request, bool is_blocking,
                          const Inside& inside, RunRecord*& out, rondo_error* error) {
  RunRecord* run = spare_runs_ != nullptr ? std::exchange(spare_runs_, spare_runs_->next)->run
                                          : allocator_.create<RunRecord>(*this);
  if (run != nullptr) {
    run->waiter.run = run;
    run->is_concurrent = !kIsMinimal && callable.callable.is_concurrent();
  }
  if (run == nullptr || !run->keep(request, allocator_)) {
    if (run != nullptr) recycle(*run);
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the run's arguments");
  }
  callable.references.add();
  retain(request.config.cancel);
  run->callable = &callable;
  run->stats = {};
  run->state = RunStage::kQueued;
  run->is_blocking = is_blocking;
  run->is_nested = run->orphaned = false;
  run->starting_thread = platform::thread_id();
  if constexpr (!kIsMinimal) {
    if (run->overlaps()) add_concurrent(*run, inside);
    watched_count_ += static_cast<uint32_t>(run->is_watched());
  }
  if (!run->is_nested) enqueue(run->waiter);
  out = run;
  return RONDO_OK;
}

// Carries out a started run that `wanted`, or the turn if that is null, is waiting for.
bool Worker::carry_out_for(RunRecord* wanted) {
  if (!lacks_drivers_) return false;  // Also where no run has ever been started.
  RunRecord* run = nullptr;
  if (wanted == nullptr || !wanted->overlaps()) {
    run = next_started();
  } else if constexpr (!kIsMinimal) {
    run = concurrent_->order.next_for(*wanted, queue());
    if (run == nullptr && !wanted->is_nested && turn_holder_ == 0) {
      RunRecord* const first = next_started();
      if (first != nullptr && !first->overlaps()) run = first;
    }
  }
  if (run != nullptr) carry_out(*run, true);
  return run != nullptr;
}

// Takes a queued run to its end. One that may not begin has its `error` already.
void Worker::carry_out(RunRecord& run, bool may_begin, bool is_driver) {
  RunSlot* slot = nullptr;
  std::span<Kernel> kernels;
  if (may_begin && !run.is_nested) dequeue(run.waiter);
  if (may_begin && !run.overlaps()) {
    running_ = &run;
    begin_turn(run.request.interrupts, run.waiter.call);
    slot = &engine_->slot();
    kernels = run.callable->callable.kernels();
  }
  if constexpr (!kIsMinimal) {
    watched_count_ -= static_cast<uint32_t>(run.is_watched());
    if (may_begin && run.overlaps() && !(kernels = begin_concurrent(run)).empty()) slot = run.slot;
    if (!may_begin && run.is_nested) concurrent_->order.begin(run);
  }
  run.carrier = platform::thread_id();
  run.state = may_begin ? RunStage::kRunning : RunStage::kReporting;
  placeless_report_count_ += static_cast<uint32_t>(!may_begin);
  free_driver_count_ -= static_cast<uint32_t>(is_driver);
  if constexpr (!kIsMinimal) keep_a_driver_free();
  mutex_.unlock();

  // A program that a kernel starts inherits the mask of its thread.
  if (!kIsBare && is_driver) platform::set_blocked_signals(run.request.starter->blocked_signals);
  if (slot != nullptr)
    slot->run(run.callable->callable, kernels, run.request, &run.stats, &run.error);
  finish_stats(run.stats, run.request);
  if (run.request.config.on_done != nullptr) {
    mutex_.lock();
    run.state = RunStage::kReporting;
    if (running_ == &run) turn_reports_ = true;
    mutex_.unlock();
    report(run.request.config, run.error.status);
  }
  if (!kIsBare && is_driver) platform::block_own_signals();
  run.callable->drop();

  mutex_.lock();
  free_driver_count_ += static_cast<uint32_t>(is_driver);
  placeless_report_count_ -= static_cast<uint32_t>(!may_begin);
  run.state = RunStage::kDone;
  if (!may_begin && !run.is_nested) dequeue(run.waiter);
  if constexpr (!kIsMinimal) {
    if (run.overlaps()) end_concurrent(run);
  }
  if (running_ == &run) {
    turn_reports_ = false;
    leave_turn();
  }
  release(run.request.config.cancel);  // Its inner runs have read it until now.
  note_run_gone();
  if constexpr (!kIsMinimal) run.waiter.sleepers.wake();
  if (run.orphaned) recycle(run);
  signal_change();
}

void Worker::recycle(RunRecord& run) { run.waiter.next = std::exchange(spare_runs_, &run.waiter); }

Status Worker::wait_for_run(RunRecord& run, uint64_t patience_ns, rondo_run_stats* stats,
                            rondo_error* error) {
  RONDO_TRY(check_process(error));
  return await_run(run, patience_ns, Wariness::kSome, stats, error);
}

// This one takes the lock.
Status Worker::await_run(RunRecord& run, uint64_t patience_ns, Wariness wariness,
                         rondo_run_stats* stats, rondo_error* error) {
  // It ends after the lock is let go, since it may wait for a core.
  SharedRun::Pause pause;
  const Lock lock(mutex_);
  const bool is_own_report =
      run.state == RunStage::kReporting && run.carrier == platform::thread_id();
  if (run.state != RunStage::kDone && !is_own_report) {
    const Inside inside = locate();
    bool may_wait = !inside;
    if constexpr (!kIsMinimal) may_wait = may_wait || begin_inner_wait(run, inside, pause);
    if (!may_wait) {
      return fail(error, RONDO_INVALID_STATE,
                  "a run cannot be waited for from inside a run of the same worker, unless that "
                  "one has started it");
    }
    if (!kIsMinimal && run.starting_thread == platform::thread_id()) wariness = Wariness::kNone;
    Wait wait{
        {}, wariness_of_caller(wariness), saturating_add(platform::now_ns(), patience_ns), &run};
    Status status = RONDO_OK;
    if (run.state == RunStage::kQueued && run.request.interrupts.any()) {
      wait.interrupts = run.request.interrupts;
      status = await(
          wait, [&] { return run.state != RunStage::kQueued; }, error);
      wait.interrupts = {};
      if (status == RONDO_CANCELLED || status == RONDO_TIMED_OUT) {
        run.request.interrupts.check(&run.error);
        carry_out(run, false);
        status = RONDO_OK;
      }
    }
    if (status == RONDO_OK)
      status = await(
          wait, [&] { return run.state == RunStage::kDone; }, error);
    if (!kIsMinimal && inside) {
      --run.inner_waits;
      --run.parent->inner.wait_count;
    }
    RONDO_TRY(status);
  }
  if (stats != nullptr) *stats = run.stats;
  if (error != nullptr) *error = run.error;
  return run.error.status;
}

void Worker::release_run(RunRecord& run) {
  if (is_inherited()) {
    allocator_.destroy(&run);
  } else {
    // Its caller may free the run's memory next, so it does not give up on mere suspicion.
    await_run(run, platform::kForever, Wariness::kNone, nullptr, nullptr);
    const Lock lock(mutex_);
    run.orphaned = run.state != RunStage::kDone;
    if (!run.orphaned) recycle(run);
  }
  drop();
}

}  // namespace rondo
