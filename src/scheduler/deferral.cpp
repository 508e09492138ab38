// Tasks that stay open after their kernel has returned.
#include <cinttypes>

#include "scheduler/scheduler.h"

namespace rondo {
namespace {

// True if the task has nothing else to wait for.
bool end_deferral(TaskSlotState& task) {
  RunState& run = *task.set->run;
  run.deferrals_ended.fetch_add(1, std::memory_order_relaxed);
  if (!kIsMinimal && run.observer != nullptr) run.observer->completes(launch_of(task).id);
  return task.holds.fetch_sub(1, std::memory_order_acq_rel) == 1;
}

}  // namespace

rondo_completion* Scheduler::defer(ActiveCall& active) {
  TaskSlotState& task = *active.task;
  active.completion = Completion::open(task, active.call.block_index + active.call.member_index);
  if (active.completion.entry == nullptr) return nullptr;
  active.hold_open();
  active.run().deferrals_begun.fetch_add(1, std::memory_order_relaxed);
  return active.completion.handle();
}

// The kernel may have thrown before or after it handed the completion on. A thread that has it may
// be using the task's views, so it gets time to show itself. This core has nothing better to do in
// a run that has failed.
void ActiveCall::give_up_completion() {
  constexpr uint64_t kNapNs = 1'000'000;
  const uint64_t deadline_ns = platform::now_ns() + tuning::kCompletionGraceNs;
  while (completion.is_unheard_of() && platform::now_ns() < deadline_ns) platform::nap(kNapNs);
  // The block itself still holds the task.
  if (completion.give_up()) end_deferral(*task);
}

void Scheduler::complete(TaskSlotState& task, int32_t user_code) {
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
  if (!end_deferral(task)) return;
  if constexpr (kIsBare) {
    // This may be an interrupt handler, and the code that it has interrupted may hold any lock.
    completed_.add(task, [&] { gangs_.wake_everyone(); });
  } else {
    retire_from_outside(task);
  }
}

}  // namespace rondo
