// Tasks that stay open after their kernel has returned.
#include <cinttypes>

#include "scheduler/scheduler.h"

namespace rondo {

rondo_completion* Scheduler::defer(ActiveCall& active) {
  TaskSlotState& task = *active.task;
  active.completion = Completion::open(task, active.kernel->scheduler->deferral_watch_.owner(),
                                       active.call.block_index + active.call.member_index);
  if (active.completion.entry == nullptr) return nullptr;
  active.hold_open();
  active.run().deferrals_begun.fetch_add(1, std::memory_order_relaxed);
  return active.completion.handle();
}

void ActiveCall::doubt_deferral(bool has_thrown) const {
  if (completion.entry == nullptr) return;  // It has polled.
  completion.doubt();
  kernel->scheduler->doubt_deferrals(has_thrown);
}

void Scheduler::doubt_deferrals(bool has_thrown) {
  deferral_watch_.doubt(has_thrown);
  wake_caller();
}

uint64_t Scheduler::watch_deferrals() {
  uint64_t patience_ns = platform::kForever;
  const DeferralWatch::Verdict verdict = deferral_watch_.look(*run_, patience_ns);
  if (verdict == DeferralWatch::Verdict::kNone) return patience_ns;
  const bool only_doubted = verdict == DeferralWatch::Verdict::kGiveUpDoubted;
  Completion::give_up(deferral_watch_.owner(), only_doubted, [&](TaskSlotState& task) {
    complete(task, 0);
    patience_ns = 0;
  });
  return patience_ns;
}

void Scheduler::complete(TaskSlotState& task, int32_t user_code) {
  RunState& run = *task.set->run;
  if (!kIsBare && run.last_asker.load(std::memory_order_relaxed) == platform::thread_id())
    run.last_asker.store(0, std::memory_order_relaxed);
  run.deferrals_ended.fetch_add(1, std::memory_order_relaxed);
  end_hold(task, user_code);
}

void Scheduler::end_hold(TaskSlotState& task, int32_t user_code) {
  const TaskLaunch& launch = launch_of(task);
  RunState& run = *task.set->run;
  if (user_code != 0) {
    rondo_error error;
    fail(&error, RONDO_KERNEL_FAILED,
         "task %" PRIu64 " (kernel '%.100s') was completed with code %d", launch.id,
         launch.kernel->name, user_code);
    error.task = launch.id;
    error.user_code = user_code;
    run.fail(error);
  }
  if (!kIsMinimal && run.observer != nullptr) run.observer->completes(launch.id);
  // acq_rel pairs with the other holders' decrements.
  if (task.holds.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  if constexpr (kIsBare) {
    // This may be an interrupt handler, and the code that it has interrupted may hold any lock.
    completed_.add(task, [&] { gangs_.wake_everyone(); });
  } else {
    retire_from_outside(task);
  }
}

}  // namespace rondo
