// Tasks that stay open after their kernel has returned.
#include <cinttypes>

#include "scheduler/scheduler.h"

namespace rondo {

TaskSlotState* Scheduler::defer(ActiveCall& active) {
  TaskSlotState& task = *active.task;
  // Relaxed: the kernel's own hand-over of the completion publishes these.
  if (active.plan != nullptr) {
    task.holds.fetch_add(1, std::memory_order_relaxed);
  } else {
    task.holds.store(2, std::memory_order_relaxed);
  }
  if (active.slot_is_blank) {
    task.set = active.set;
    launch_of(task).kernel = active.kernel;
    launch_of(task).id = active.call.task;
    launch_of(task).plan = nullptr;
  }
  active.deferred = true;
  active.run().deferrals_begun.fetch_add(1, std::memory_order_relaxed);
  return &task;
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
  run.deferrals_ended.fetch_add(1, std::memory_order_relaxed);
  if (run.observer != nullptr) run.observer->completes(launch.id);
  if (task.holds.fetch_sub(1, std::memory_order_acq_rel) == 1) retire_from_outside(task);
}

}  // namespace rondo
