// The executors of a host or pod, as the engine sees them. A chip has none.
//
// A child's task is inferred, recorded and released like any other. Only its start differs: once
// ready it is posted here in place of a queue, and it ends through Scheduler::end_child_task().
#pragma once

#include <span>

#include "base/allocator.h"
#include "base/status.h"
#include "scheduler/task_plan.h"

namespace rondo {

class BlockTable;
struct Interrupts;

// Where another process finds a callable: the plugin's callable `name`, and from there down the
// `child` of each kernel in `path`.
struct Lineage {
  static constexpr uint32_t kMaxDepth = 2;  // From a pod to a chip.

  const char* library = nullptr;  // Null for a callable that was bound by pointer.
  const char* name = nullptr;
  uint32_t path[kMaxDepth] = {};
  uint32_t depth = 0;
};

// A child's place in the group that it was submitted with.
struct Membership {
  uint32_t rank = 0;
  uint32_t count = 1;

  bool operator==(const Membership&) const = default;
};

// The `user_data` of a Kernel whose kind is kChildKind.
class ChildKernel {
 public:
  [[nodiscard]] virtual uint64_t identity() const = 0;
  virtual void unbind() = 0;  // Any thread, even after the worker's end.

 protected:
  ~ChildKernel() = default;
};

class Children {
 public:
  [[nodiscard]] uint32_t count() const { return count_; }
  // On a pod, where children's memory is out of this process's reach.
  [[nodiscard]] bool are_remote() const { return are_remote_; }
  [[nodiscard]] uint32_t own_rank() const { return own_rank_; }

  // ---- For the engine, with the turn unless it says otherwise ----

  virtual Status start(const rondo_worker_options& options, rondo_error* error) = 0;
  virtual void serve() = 0;  // On a pod's ranks but the first.
  virtual void stop() = 0;
  virtual void destroy() = 0;  // Once all memory() has come back.

  // Any thread. Space 0 is also that of the ring heaps.
  virtual Allocator memory(uint32_t space) = 0;
  virtual Status copy_remote(const rondo_tensor& to, const rondo_tensor& from,
                             rondo_error* error) = 0;
  // Any thread on a host. `lineage` leads to `desc`, if its parent came from a plugin.
  virtual Status bind(const rondo_callable_desc& desc, const Lineage& lineage, ChildKernel*& out,
                      rondo_error* error) = 0;

  // RONDO_CHILD_LOST, once, for children that have ended unnoticed.
  virtual Status report_losses(rondo_error* error) = 0;
  virtual Status replace_lost(rondo_error* error) = 0;
  virtual void begin_run(const rondo_call_config& config, const Interrupts& interrupts) = 0;
  virtual void end_run() = 0;

  // ---- For the orchestrator ----

  // Checks a node of children's tasks, and rewrites them so that their targets and scalars say all
  // that post() needs. What they then point to lasts until the next call.
  virtual Status admit(std::span<rondo_task> members, rondo_error* error) = 0;
  // Where the runtime's own members may have their scalars, which would not fit on a stack.
  virtual uint64_t* scalar_room(uint32_t member) = 0;

  // ---- For the scheduler ----

  virtual void post(TaskPlan& plan) = 0;  // Any thread. It ends no task itself.
  // Core 0's. Ends the tasks that children have answered, and is true if there were any.
  virtual bool poll(bool may_linger) = 0;
  virtual uint64_t rest() = 0;  // Core 0's: how long it may sleep, or 0.

 protected:
  ~Children() = default;

  uint32_t count_ = 0;
  uint32_t own_rank_ = 0;
  bool are_remote_ = false;
};

}  // namespace rondo
