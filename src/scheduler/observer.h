// What executors tell a run's diagnostics. Without diagnostics a run has no observer, and a plain
// task's path has no test for one.
#pragma once

#include <rondo/kernel.h>

namespace rondo {

struct Kernel;
struct TaskPlan;

class TaskObserver {
 public:
  // A launch or a copy that a device's stream has finished.
  struct DeviceWork {
    rondo_task_id task;    // For a copy, the task that it serves, or 0 at a wait or the run's end.
    const Kernel* kernel;  // Null for a copy.
    uint32_t device;
    uint32_t stream;    // Within the device, as in platform/devices.h.
    uint64_t begin_ns;  // These two are on the clock of platform::device_now_ns().
    uint64_t end_ns;
    // Of a copy.
    uint64_t bytes;
    uint32_t from_space;
    uint32_t to_space;
  };

  // On its thread; see KernelPause.
  virtual void kernel_pauses(const rondo_kernel_call& call) = 0;
  virtual void kernel_resumes(const rondo_kernel_call& call) = 0;

  // On a modelled chip alone, where a block's time is not that of its kernel's call.
  virtual void modelled_block_begins(uint32_t core) = 0;
  virtual void modelled_block_ends(uint32_t core) = 0;

  // ---- On any thread ----

  // Before that can end the task.
  virtual void completes(rondo_task_id task) = 0;

  // One at a time: a member is about to be handed to a child, the child has it, and it is over.
  virtual void child_begins(TaskPlan& plan, uint32_t member, uint32_t child) = 0;
  virtual void child_takes_over(uint32_t child) = 0;
  virtual void child_ends(TaskPlan& plan, uint32_t child) = 0;

  // One at a time, as each piece of work ends.
  virtual void device_work(const DeviceWork& work) = 0;

 protected:
  ~TaskObserver() = default;
};

}  // namespace rondo
