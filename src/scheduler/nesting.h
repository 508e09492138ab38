// What the scheduler knows of tasks that make tasks. The rest is in src/nested, which only
// rondo_kernel_orch() reaches, so a program that never calls that neither links nor runs it.
#pragma once

#include "platform.h"

namespace rondo {

struct ActiveCall;
struct Core;
struct TaskSlotState;

// The tasks that one call of a kernel has submitted.
class KernelDomain {
 public:
  // Holds the call's task open, as a deferral would, if any of them is unfinished.
  virtual void kernel_returns(ActiveCall& active) = 0;

 protected:
  ~KernelDomain() = default;
};

// A worker's nested tasks.
class NestedWork {
 public:
  // Claims for the core a ready block of at least that priority. If true, run_taken() follows.
  virtual bool take(Core& core, int64_t least_priority) = 0;
  virtual void run_taken(Core& core) = 0;
  // Sequentially consistent with the count of sleepers.
  virtual bool has_work_for(uint32_t core) = 0;

  // In place of the retiring of a nested task. Returns a task of the orchestration that has ended
  // with it, or null.
  virtual TaskSlotState* task_ends(Core& core, TaskSlotState& task) = 0;

  // Runs nested tasks and joins gangs on a core that is held up in other code, until the goal is
  // reached. It is asked whenever a kernel that has made tasks returns.
  virtual void stand_in(uint32_t core, const platform::Goal& goal) = 0;

  // The same for a block at the barrier of a gang that nests, until that round is over.
  virtual void help_at_barrier(const ActiveCall& block, uint32_t round) = 0;

  virtual void end_run() = 0;
  virtual void give_back_memory() = 0;  // While no run is in progress.
  virtual void destroy() = 0;           // Once the cores have stopped.

 protected:
  ~NestedWork() = default;
};

}  // namespace rondo
