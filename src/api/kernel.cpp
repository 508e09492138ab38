#include "scheduler/poll_list.h"

using namespace rondo;

int32_t rondo_kernel_fail(const rondo_kernel_call* call, int32_t code, const char* message) {
  if (call != nullptr) ActiveCall::of(call).set_message(message);
  return code;
}

int32_t rondo_kernel_cancelled(const rondo_kernel_call* call) {
  return call != nullptr && ActiveCall::of(call).run().halted() ? 1 : 0;
}

rondo_status rondo_kernel_barrier(const rondo_kernel_call* call) {
  if (call == nullptr) return RONDO_INVALID_ARGUMENT;
  const ActiveCall& active = ActiveCall::of(call);
  if (active.plan == nullptr || !active.plan->is_gang) return RONDO_INVALID_STATE;
  rondo::Scheduler& scheduler = *active.kernel->scheduler;
  const uint32_t round = scheduler.gangs().wait_at_barrier(*active.plan, call->core);
  if (rondo::kNests && !rondo::Gangs::is_over(*active.plan, round))
    scheduler.nested()->help_at_barrier(active, round);
  return active.run().halted() ? RONDO_CANCELLED : RONDO_OK;
}

rondo_status rondo_kernel_defer(const rondo_kernel_call* call, rondo_completion** out) {
  if (out != nullptr) *out = nullptr;
  if (call == nullptr || out == nullptr) return RONDO_INVALID_ARGUMENT;
  ActiveCall& active = ActiveCall::of(call);
  // A stream function has no slot of its own here: its task ends when its work does.
  if (active.deferred || active.task == nullptr) return RONDO_INVALID_STATE;
  *out = Scheduler::defer(active);
  return *out != nullptr ? RONDO_OK : RONDO_OUT_OF_MEMORY;
}

rondo_status rondo_kernel_poll(const rondo_kernel_call* call, rondo_poll_fn test, void* context) {
  if (call == nullptr || test == nullptr) return RONDO_INVALID_ARGUMENT;
  ActiveCall& active = ActiveCall::of(call);
  if (active.deferred || active.task == nullptr) return RONDO_INVALID_STATE;
  if constexpr (!kPolls) {
    active.set_message("RONDO_BARE_FEATURES lacks polling");
    return RONDO_UNSUPPORTED;
  }
  return PollList::add(active, test, context) ? RONDO_OK : RONDO_OUT_OF_MEMORY;
}

int32_t rondo_completion_cancelled(const rondo_completion* completion) {
  if (completion == nullptr) return 0;
  const TaskSlotState* task = Completion::hold(completion);
  if (task == nullptr) return 1;
  RunState& run = *task->set->run;
  if (!kIsBare) run.last_asker.store(platform::thread_id(), std::memory_order_relaxed);
  return run.halted() ? 1 : 0;
}

void rondo_complete(rondo_completion* completion, int32_t user_code) {
  TaskSlotState* task = completion != nullptr ? Completion::close(completion) : nullptr;
  if (task != nullptr) launch_of(*task).kernel->scheduler->complete(*task, user_code);
}
