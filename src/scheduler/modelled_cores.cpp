#include "scheduler/modelled_cores.h"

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
  if (const uint64_t choice = platform::seeded_choice(scheduler_.chip(), ++choice_key_))
    scheduler_.put_first(own, choice);

  return scheduler_.start(own);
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
  choice_key_ = uint64_t{1} << 63;  // Task ids are keys too.
  if (scheduler_.chip_info().runs_inline) forget_times();
  model.context = this;
  model.has_own_list = [](void* context, uint32_t core) {
    return of(context).scheduler_.source_has_work_for(of(context).core(core));
  };
  model.block_ends = [](void* context, uint32_t core, uint64_t sample_ns) {
    of(context).end_block(core, sample_ns);
  };
  model.block = [](void* context, uint32_t core) -> platform::Block {
    if (TaskObserver* observer = of(context).run_->observer) observer->modelled_block_begins(core);
    ActiveCall& active = of(context).core(core).active;
    const Kernel& kernel = *active.kernel;
    const TaskPlan* plan = active.plan;
    return {&active.call,
            kernel.name,
            kernel.cost_ns,
            kernel.cost_user_data,
            plan != nullptr ? plan->block_count : 1,
            active.call.member_count,
            plan != nullptr && plan->is_gang,
            kernel.core_kind == kCallerKind};
  };
  model.member_args = [](void* context, uint32_t core, uint32_t member) {
    const ActiveCall& active = of(context).core(core).active;
    return active.plan != nullptr ? active.plan->members[member].args : active.call.args;
  };
  model.member_name = [](void* context, uint32_t core, uint32_t member) {
    const ActiveCall& active = of(context).core(core).active;
    return (active.plan != nullptr ? active.plan->members[member].kernel : active.kernel)->name;
  };
  model.returned = [](void* context, uint32_t core, int32_t code) {
    ActiveCall& active = of(context).core(core).active;
    if (code != 0) active.fail_run(code);
    return active.deferred;
  };
  model.fail = [](void* context, const rondo_error& error) { of(context).run_->fail(error); };
  platform::begin_modelled_run(scheduler_.chip(), model);
}

}  // namespace rondo
