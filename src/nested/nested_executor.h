// Runs a worker's nested tasks on its cores: those that are idle, and those whose kernel waits.
//
// A kernel that waits runs other nested tasks on top of its own stack, but only deeper ones. So a
// stack is bounded by the depth of the recursion. And no wait is for ever: the children of the
// deepest kernel that waits are deeper than every other, so any core that suits them may run them.
// A block at a barrier counts as such a kernel once any block of its gang has asked for a handle.
#pragma once

#include "base/function_ref.h"
#include "nested/ready_list.h"
#include "scheduler/scheduler.h"

namespace rondo {

class NestedExecutor final : public NestedWork {
 public:
  // One level of a core's stack. It is kept for the next task that runs at that level.
  struct Frame {
    ActiveCall active;
    const ActiveCall* outer_call = nullptr;  // Of the kernel beneath, if there is one.
    Frame* outer = nullptr;
    Frame* inner = nullptr;
    NestedTask* spare = nullptr;  // For a task that runs inline, in case it stays open.
    uint32_t level = 0;
  };

  // Only that core's thread touches it, its list aside.
  struct PerCore {
    explicit PerCore(NestedMemory& memory) : cache(memory) {}

    alignas(kCacheLine) ReadyList ready;
    alignas(kCacheLine) NestedMemory::Cache cache;
    Frame* top = nullptr;  // Null while it runs no nested task.
    Frame* bottom = nullptr;
    NestedClaim taken;
    uint64_t serial = 0;  // Of the blocks that kernels allocate here.
  };

  // Makes it at its first use. Null if memory is out.
  static NestedExecutor* of(Scheduler& scheduler) {
    NestedWork* const work = scheduler.nested();
    return work != nullptr ? static_cast<NestedExecutor*>(work) : create(scheduler);
  }

  explicit NestedExecutor(Scheduler& scheduler);

  Scheduler& scheduler() { return scheduler_; }
  NestedMemory& memory() { return memory_; }
  // The threads that are no cores share the last, under the scheduler's lock.
  PerCore& per_core(uint32_t core) { return cores_[std::min<size_t>(core, cores_.size() - 1)]; }

  // Whether a kernel had better call its next task itself, since its ancestors have left enough on
  // offer. A recursion then queues a few large tasks and calls all the small ones, while a loop
  // queues as many as its window holds. `siblings` are the kernel's own unfinished tasks.
  [[nodiscard]] bool is_stocked(const PerCore& own, WindowMask siblings) const {
    const uint32_t ready = own.ready.size();
    if (ready < tuning::kNestedTasksKept) return cores_.size() == 2;
    return siblings == 0 ||
           ready - tuning::kNestedTasksKept >= static_cast<uint32_t>(std::popcount(siblings));
  }

  // The frame above the core's top, with a spare task. Null if memory is out.
  Frame* next_frame(uint32_t core, PerCore& own) {
    Frame* const frame = own.top != nullptr ? own.top->inner : own.bottom;
    return frame != nullptr && frame->spare != nullptr ? frame : add_frame(core, own);
  }

  // Calls a kernel whose `set`, `task` and `plan` are in the frame, on top of `outer`, or null.
  void call(PerCore& own, Frame& frame, const ActiveCall* outer, const Kernel& kernel,
            const rondo_args& args, rondo_task_id id) {
    ActiveCall& active = frame.active;
    frame.outer_call = outer;
    own.top = &frame;
    active.begin(kernel, args, id);
    if (kernel.scratch != nullptr) [[unlikely]] {
      launch_with_scratch(own, frame);
    } else {
      launch(active);
    }
    own.top = frame.outer;
  }

  void post(NestedTask& task, uint32_t core);
  // A block has returned, or an inline task that stayed open has been given its place.
  void end_block(uint32_t core, TaskSlotState& task);

  // Runs tasks of `waiter`'s run that lie below `depth` until `done()`, which only the end of a
  // nested task may make true. Returns how long the last that it ran took, or 0.
  uint64_t wait(const ActiveCall& waiter, uint32_t depth, FunctionRef<bool()> done);
  void wake_waiters() { scheduler_.gangs().waiting_kernels().wake_all(scheduler_.chip()); }

  bool take(Core& core, int64_t least_priority) override;
  void run_taken(Core& core) override;
  bool has_work_for(uint32_t core) override;
  TaskSlotState* task_ends(Core& core, TaskSlotState& task) override;
  void stand_in(uint32_t core, const platform::Goal& goal) override;
  void help_at_barrier(const ActiveCall& block, uint32_t round) override;
  void end_run() override {
    if (!kIsMinimal) memory_.leave_room_to_double();
  }
  void give_back_memory() override;
  void destroy() override;

 private:
  // Which tasks a core may take.
  struct Taker {
    uint32_t core;
    uint32_t depth = 0;                  // Only deeper ones.
    const ActiveCall* waiter = nullptr;  // Only of its run, unless few cores can run them.
    int64_t least_priority = INT64_MIN;
  };

  static NestedExecutor* create(Scheduler& scheduler);
  Frame* add_frame(uint32_t core, PerCore& own);

  void launch(ActiveCall& active) {
    active.end(platform::launch(scheduler_.chip(), active.kernel->fn, active.call, active.thrown));
  }
  void launch_with_scratch(PerCore& own, Frame& frame);

  [[nodiscard]] bool suits(const Taker& taker, const NestedTask& task) const;
  NestedClaim take(const Taker& taker);
  bool has_work_for(const Taker& taker);

  void run(const Taker& taker, NestedClaim claim);
  void run_block(const Taker& taker, TaskSlotState& task, Claim claim);
  void take_seat(const Taker& taker);
  void leave_gangs(const Taker& taker);
  uint64_t help_until(const Taker& taker, FunctionRef<bool()> done);
  TaskSlotState* end_task(uint32_t core, NestedTask* task);

  Scheduler& scheduler_;
  Array<PerCore> cores_;
  // Whether a nested task has ever had a priority. Relaxed, as ReadyList::best_priority() is.
  std::atomic<bool> has_priorities_{false};
  alignas(kCacheLine) NestedMemory memory_;
};

}  // namespace rondo
