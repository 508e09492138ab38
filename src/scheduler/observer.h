// What executors tell a run's diagnostics. Without diagnostics a run has no observer, and a plain
// task's path has no test for one.
#pragma once

#include <rondo/tensor.h>

namespace rondo {

struct TaskPlan;

// False in a build without diagnostics.
extern const bool kHasObservers;

class TaskObserver {
 public:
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

 protected:
  ~TaskObserver() = default;
};

}  // namespace rondo
