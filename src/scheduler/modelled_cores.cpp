#include "scheduler/modelled_cores.h"

#include "scheduler/shared_run.h"

namespace rondo {

platform::CoreProgram ModelledCores::program() {
  return {
      this, [](void* self, uint32_t index) { return of(self).start(index); },
      [](void* self, uint32_t index) { of(self).scheduler_.finish(of(self).core(index)); },
      [](void* self, uint32_t index) { return of(self).scheduler_.idle(of(self).core(index)); }};
}

bool ModelledCores::start(uint32_t index) {
  Core& own = core(index);
  own.until_sample = 1;  // The port says how long the block took.
  own.next_victim = 0;
  if (const uint64_t choice = scheduler_.seeded_draw()) scheduler_.put_first(own, choice);

  const bool has_started = scheduler_.start(own);
  own.is_stepped = false;
  return has_started;
}

void ModelledCores::end_block(uint32_t index, uint64_t sample_ns) {
  if (run_->observer != nullptr) run_->observer->modelled_block_ends(index);
  if (sample_ns != 0) core(index).note_sample(sample_ns);
}

// A seed must reproduce a run whatever ran before it.
void ModelledCores::forget_times() {
  scheduler_.stall_timer().reset();
  for (Core& own : scheduler_.cores()) own.until_sample = own.last_sample_ns = own.next_victim = 0;
}

void ModelledCores::begin_run(RunState& run, platform::ModelledRun model) {
  run_ = &run;
  scheduler_.rewind_draws();
  if (scheduler_.chip_info().runs_inline) forget_times();
  model.context = this;
  model.has_own_list = [](void* context, uint32_t core) {
    const Scheduler& scheduler = of(context).scheduler_;
    Core& own = of(context).core(core);
    own.is_stepped = !scheduler.source_has_work_for(own) && !scheduler.nested_has_work_for(own);
    return !own.is_stepped;
  };
  model.block_ends = [](void* context, uint32_t core, uint64_t sample_ns) {
    of(context).end_block(core, sample_ns);
  };
  model.block = [](const rondo_kernel_call* call) -> platform::Block {
    ActiveCall& active = ActiveCall::of(call);
    if (TaskObserver* observer = active.run().observer) observer->modelled_block_begins(call->core);
    const Kernel& kernel = *active.kernel;
    const TaskPlan* plan = active.plan;
    return {&active.call,
            kernel.name,
            kernel.cost_ns,
            kernel.cost_user_data,
            plan != nullptr ? plan->block_count : 1,
            active.call.member_count,
            plan != nullptr && plan->is_gang,
            kernel.core_kind == kCallerKind,
            active.set->nested != nullptr ? active.task : nullptr};
  };
  model.member_args = [](const rondo_kernel_call* call, uint32_t member) {
    const TaskPlan* plan = ActiveCall::of(call).plan;
    return plan != nullptr ? plan->members[member].args : call->args;
  };
  model.member_name = [](const rondo_kernel_call* call, uint32_t member) {
    const ActiveCall& active = ActiveCall::of(call);
    return (active.plan != nullptr ? active.plan->members[member].kernel : active.kernel)->name;
  };
  model.returned = [](const rondo_kernel_call* call, int32_t code) {
    ActiveCall& active = ActiveCall::of(call);
    const bool has_deferred = active.deferred;
    active.end(code);
    return has_deferred      ? platform::BlockEnd::kDeferred
           : active.deferred ? platform::BlockEnd::kAwaitsChildren
                             : platform::BlockEnd::kDone;
  };
  model.stand_in = [](void* context, uint32_t core, const platform::Goal& goal) {
    of(context).scheduler_.nested()->stand_in(core, goal);
  };
  model.fail = [](void* context, const rondo_error& error) { of(context).run_->fail(error); };
  model.enter_kernels = [](const rondo_kernel_call* call, bool may_give_up) {
    const ActiveCall& active = ActiveCall::of(call);
    if (active.kernel->scheduler == nullptr) return true;  // The runtime's own need no turn.
    SharedRun* const shared = active.kernel->scheduler->shared();
    return shared == nullptr || shared->enter_kernels(active.priority(), may_give_up);
  };
  model.leave_kernels = [](void* context) {
    if (SharedRun* shared = of(context).scheduler_.shared()) shared->leave_kernels();
  };
  model.stands_still = [](void* context) {
    const uint64_t patience_ns = of(context).scheduler_.look_round(0);
    if (SharedRun* shared = of(context).scheduler_.shared()) shared->leave_kernels();
    return patience_ns;
  };
  platform::begin_modelled_run(scheduler_.chip(), model);
}

}  // namespace rondo
