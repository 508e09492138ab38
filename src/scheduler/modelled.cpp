// The scheduler's steps on a modelled chip: the usual ones, with the seed's say in which ready task
// comes next, and without what depends on wall time or on the number of cores.
#include "scheduler/scheduler.h"

namespace rondo {
namespace {

Scheduler& scheduler_of(void* context) { return *static_cast<Scheduler*>(context); }

}  // namespace

platform::CoreProgram Scheduler::modelled_program() {
  log_stride_ = info_.core_count;  // Core 0's log serves every core; the outsiders keep theirs.
  const auto start = [](void* context, uint32_t index) {
    Scheduler& self = scheduler_of(context);
    Core& core = self.cores_[index];
    core.until_sample = 1;  // No kernel is timed.
    self.shuffle(core);
    if (self.observer_ != nullptr) self.observer_->modelled_block_begins(index);
    return self.start(core);
  };
  const auto finish = [](void* context, uint32_t index) {
    Scheduler& self = scheduler_of(context);
    if (self.observer_ != nullptr) self.observer_->modelled_block_ends(index);
    self.finish(self.cores_[index]);
    if (index != 0) self.cores_[index].finished.move_to(self.cores_[0].finished);
  };
  const auto idle = [](void* context, uint32_t index) {
    return scheduler_of(context).idle(scheduler_of(context).cores_[index]);
  };
  return {this, start, finish, idle};
}

void Scheduler::begin_modelled_run(platform::ModelledRun run) {
  choice_key_ = uint64_t{1} << 63;  // Task ids are keys too.
  run.context = this;
  run.block = [](void* context, uint32_t core) -> platform::Block {
    ActiveCall& active = scheduler_of(context).cores_[core].active;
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
  run.member_args = [](void* context, uint32_t core, uint32_t member) {
    const ActiveCall& active = scheduler_of(context).cores_[core].active;
    return active.plan != nullptr ? active.plan->members[member].args : active.call.args;
  };
  run.member_name = [](void* context, uint32_t core, uint32_t member) {
    const ActiveCall& active = scheduler_of(context).cores_[core].active;
    return (active.plan != nullptr ? active.plan->members[member].kernel : active.kernel)->name;
  };
  run.returned = [](void* context, uint32_t index, int32_t code) {
    Scheduler& self = scheduler_of(context);
    Core& core = self.cores_[index];
    if (code != 0) self.fail_call(core.active, code);
    if (core.active.plan != nullptr) self.end_block(core);
    return core.active.deferred;
  };
  run.fail = [](void* context, const rondo_error& error) {
    scheduler_of(context).run_.fail(error);
  };
  platform::begin_modelled_run(*chip_, run);
}

// Arranges for a seeded choice among the plain ready tasks to be the one that `core` finds first.
void Scheduler::shuffle(Core& core) {
  core.next_victim = 0;
  const uint64_t choice = platform::seeded_choice(*chip_, ++choice_key_);
  if (choice == 0) return;
  hand_back(core);
  if (core.queue.staged_count() != 0) {
    core.queue.promote(choice);
    return;
  }
  const size_t words = stocked_.size();
  const auto shift = static_cast<int>(choice >> 58);
  for (size_t turn = 0, word = (choice >> 48) % words; turn < words; ++turn) {
    for (uint64_t bits = std::rotr(stocked_[word].load(), shift); bits != 0; bits &= bits - 1) {
      const size_t victim = word * 64 + static_cast<size_t>(std::countr_zero(bits) + shift) % 64;
      if (cores_[victim].queue.empty()) continue;
      cores_[victim].queue.promote(choice);
      core.next_victim = static_cast<uint32_t>(victim);
      return;
    }
    if (++word == words) word = 0;
  }
}

// Only the port can run a block here, so core 0 stays until no gang has a seat for it.
void Scheduler::help_modelled(const platform::Goal& goal) {
  bool reached = false;  // A goal may take what it waits for, so it is not asked again.
  auto may_leave = [&](bool idle) {
    reached = reached || goal.reached(goal.context, idle);
    return reached &&
           !(has_plans_.load() && gangs_.concern(0) && gangs_.leave(0) == Gangs::Verdict::kSeated);
  };
  platform::serve(*chip_, {&may_leave, [](void* context, bool idle) {
                             return (*static_cast<decltype(may_leave)*>(context))(idle);
                           }});
}

}  // namespace rondo
