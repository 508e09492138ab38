// The children of a host or pod: one executor, and a memory space for each. This adds what only
// they need: to be started, to bind callables, and to check the tasks that name them.
#pragma once

#include <span>

#include "memory/block_table.h"
#include "memory/spaces.h"
#include "scheduler/executor.h"
#include "scheduler/scheduler.h"

namespace rondo {

constexpr uint32_t kMaxChildren = 32768;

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

class Children : public Executor {
 public:
  [[nodiscard]] uint32_t count() const { return count_; }
  // On a pod, where children's memory is out of this process's reach.
  [[nodiscard]] bool are_remote() const { return are_remote_; }
  [[nodiscard]] uint32_t own_rank() const { return own_rank_; }

  // ---- For the engine, with the turn unless it says otherwise ----

  virtual Status start(const rondo_worker_options& options, rondo_error* error) = 0;
  virtual void serve() = 0;  // On a pod's ranks but the first.
  virtual void stop() = 0;
  virtual void destroy() = 0;  // Once all their memory has come back.

  // After start(). Space 0, which holds the ring heaps too, becomes memory that they can reach.
  [[nodiscard]] virtual bool add_spaces(Spaces& spaces) = 0;
  // Any thread on a host. `lineage` leads to `desc`, if its parent came from a plugin.
  virtual Status bind(const rondo_callable_desc& desc, const Lineage& lineage, ChildKernel*& out,
                      rondo_error* error) = 0;

  // Makes room for a slot's runs, which may overlap those of others. Any thread.
  [[nodiscard]] virtual bool add_run(RunState& run) = 0;

  // ---- For the thread that carries out a run ----

  // RONDO_CHILD_LOST, once, for children that have ended unnoticed.
  virtual Status report_losses(rondo_error* error) = 0;
  virtual Status replace_lost(const Interrupts& interrupts, rondo_error* error) = 0;
  // Adds what their devices did in the run that has just ended.
  virtual void add_device_work(const RunState& run, rondo_run_stats& stats) = 0;

  // ---- For the orchestrator ----

  // Checks a node of children's tasks, and rewrites them so that their targets and scalars say all
  // that post() needs. What they then point to lasts until the next call.
  virtual Status admit(const RunState& run, std::span<rondo_task> members, rondo_error* error) = 0;
  // Where the runtime's own members may have their scalars, which would not fit on a stack.
  virtual uint64_t* scalar_room(const RunState& run, uint32_t member) = 0;

 protected:
  ~Children() = default;

  uint32_t count_ = 0;
  uint32_t own_rank_ = 0;
  bool are_remote_ = false;
};

// A child is a worker in turn, so whoever creates a worker tells it how to make its children. The
// caller starts, stops and destroys `out`.
using MakeChildren = Status (*)(uint32_t level, const Allocator& allocator, Scheduler& scheduler,
                                BlockTable& blocks, Children*& out, rondo_error* error);

}  // namespace rondo
