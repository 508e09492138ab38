// A kernel call in progress: the public struct, and behind it what the kernel's own calls need.
#pragma once

#include "platform.h"
#include "scheduler/completion.h"
#include "scheduler/task_plan.h"
#include "scheduler/task_set.h"

namespace rondo {

struct ActiveCall {
  rondo_kernel_call call{};
  const Kernel* kernel = nullptr;
  TaskPlan* plan = nullptr;
  TaskSet* set = nullptr;
  TaskSlotState* task = nullptr;
  KernelDomain* domain = nullptr;  // Once the kernel has asked for a handle.
  bool deferred = false;  // The task stays open past the return, for a completion or for children.
  bool slot_is_blank = false;  // It runs inline, and its slot is filled in only if it defers.
  Status refusal = RONDO_OK;
  char message[kIsBare ? 96 : sizeof(rondo_error::message)] = {};
  platform::Thrown thrown;
  Completion::Receipt completion;  // If it has deferred.

  static ActiveCall& of(const rondo_kernel_call* call) {
    return *reinterpret_cast<ActiveCall*>(const_cast<rondo_kernel_call*>(call));
  }

  [[nodiscard]] RunState& run() const { return *set->run; }

  // Fills in all but the core and the block. `set` is already the task's.
  void begin(const Kernel& of, const rondo_args& args, rondo_task_id id) {
    const RunState& state = run();
    call.args = args;
    call.user_data = of.user_data;
    call.run_data = state.run_data;
    call.run_scalars = state.run_scalars;
    call.run_scalar_count = state.run_scalar_count;
    call.scratch = of.scratch + call.core * of.scratch_stride;
    call.task = id;
    kernel = &of;
    deferred = false;
    message[0] = '\0';
  }

  [[nodiscard]] int32_t priority() const { return plan != nullptr ? plan->priority : 0; }

  // Around the call of one block of a task that has a plan.
  const Member& enter_block(Claim claim) {
    const Member& member = claim.plan->members[claim.member];
    plan = claim.plan;
    call.block_index = claim.block;
    call.block_count = member.block_count;
    call.member_index = claim.member;
    call.member_count = static_cast<uint32_t>(plan->members.size());
    return member;
  }
  void leave_block() {
    plan = nullptr;
    call.block_index = call.member_index = 0;
    call.block_count = call.member_count = 1;
  }

  // The kernel has returned `code`.
  void end(int32_t code) {
    if (code != 0) [[unlikely]]
      fail_run(code);
    if (domain != nullptr) [[unlikely]]
      domain->kernel_returns(*this);
  }

  // Adds one to the task's `holds`, which someone else takes off later.
  void hold_open();

  void set_message(const char* text);

  // Fails the run for a kernel's non-zero result, and clears what the kernel left here.
  [[gnu::cold]] void fail_run(int32_t code);

 private:
  // It may have failed before it handed its completion on.
  void doubt_deferral(bool has_thrown) const;
};

// While a kernel waits for its tasks, or one runs on top of it, the time is not its own.
class KernelPause {
 public:
  explicit KernelPause(const ActiveCall& active)
      : active_(active), observer_(unless_minimal(active.run().observer)) {
    if (observer_ != nullptr) observer_->kernel_pauses(active_.call);
  }
  KernelPause(const KernelPause&) = delete;
  KernelPause& operator=(const KernelPause&) = delete;
  ~KernelPause() {
    if (observer_ != nullptr) observer_->kernel_resumes(active_.call);
  }

 private:
  const ActiveCall& active_;
  TaskObserver* observer_;
};

// For a kernel of the runtime's own to return: fails the run with `status`, not
// RONDO_KERNEL_FAILED.
int32_t refuse_call(const rondo_kernel_call* call, Status status, const char* message);

}  // namespace rondo
