#include "scheduler/modelled_cores.h"

namespace rondo {

platform::CoreProgram ModelledCores::program() {
  return {
      this, [](void* self, uint32_t index) { return of(self).start(index); },
      [](void* self, uint32_t index) { of(self).finish(index); },
      [](void* self, uint32_t index) { return of(self).scheduler_.idle(of(self).core(index)); }};
}

bool ModelledCores::start(uint32_t index) {
  Core& own = core(index);
  own.until_sample = 1;  // No kernel is timed.
  own.next_victim = 0;
  if (const uint64_t choice = platform::seeded_choice(scheduler_.chip(), ++choice_key_))
    scheduler_.put_first(own, choice);
  if (run_->observer != nullptr) run_->observer->modelled_block_begins(index);
  return scheduler_.start(own);
}

void ModelledCores::finish(uint32_t index) {
  if (run_->observer != nullptr) run_->observer->modelled_block_ends(index);
  scheduler_.finish(core(index));
}

void ModelledCores::begin_run(RunState& run, platform::ModelledRun model) {
  run_ = &run;
  choice_key_ = uint64_t{1} << 63;  // Task ids are keys too.
  model.context = this;
  model.block = [](void* context, uint32_t core) -> platform::Block {
    ActiveCall& active = of(context).core(core).active;
    const Kernel& kernel = *active.kernel;
    const TaskPlan* plan = active.plan;
    return {&active.call,
            kernel.name,
            kernel.cost_ns,
            kernel.cost_user_data,
            plan != nullptr ? plan->block_count : 1,
            active.call.member_count,
            plan != nullptr && plan->is_gang};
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
