// Making the scheduler. A task's way through it is in start.cpp and finish.cpp.
#include "scheduler/scheduler.h"

namespace rondo {

Scheduler::~Scheduler() {
  if (NestedWork* work = nested()) work->destroy();
  if (Polls* own = ports_ == this ? polls() : nullptr) own->destroy();
  std::destroy(cores_.begin(), cores_.end());
  allocator_.deallocate(cores_.data(), cores_.size_bytes());
}

bool Scheduler::create(const Allocator& allocator, platform::Chip& chip, uint32_t queue_capacity) {
  allocator_ = allocator;
  chip_ = &chip;
  info_ = platform::chip_info(chip);
  const size_t count = size_t{info_.core_count} + 1;
  auto* cores = static_cast<Core*>(allocator.allocate(count * sizeof(Core)));
  if (cores == nullptr) return false;
  std::uninitialized_value_construct_n(cores, count);
  cores_ = {cores, count};
  for (uint32_t index = 0; index < count; ++index) {
    Core& core = cores_[index];
    core.index = core.next_victim = index;
    core.chains_blocks = index != 0;
    // Cores that take turns share a log, so that reading it costs the same for any number of them.
    core.log = info_.cores_take_turns ? index / info_.core_count : index;
    rondo_kernel_call& call = core.active.call;
    call.struct_size = sizeof call;
    call.core = index;
    call.cube = info_.cores[index % info_.core_count].cube;
    call.block_count = call.member_count = 1;
    const uint32_t capacity = index == info_.core_count
                                  ? std::min(queue_capacity, tuning::kLargestOutsideQueue)
                                  : queue_capacity;
    if (!core.queue.reserve(allocator, capacity)) return false;
  }
  if (!kIsMinimal && !groups_.create(allocator, info_, queue_capacity)) return false;
  for (uint32_t group = 0; group < groups_.count(); ++group) {
    for (uint32_t index = groups_[group].first_core; index < groups_[group].end_core; ++index)
      cores_[index].group = static_cast<uint16_t>(group);
  }
  return stocked_.create(allocator, (queue_count() + kWordBits - 1) / kWordBits) &&
         boards_.create(allocator, chip, groups_) && gangs_.create(allocator, chip);
}

void Scheduler::share(SharedRun& run, Scheduler& ports) {
  if (&ports != this) {
    ports_ = &ports;
    // A core could not go to a more urgent run while it held a claim.
    for (Core& core : cores_) core.chains_blocks = core.chains_blocks && is_modelled();
  }
  shared_.store(&run);
}

platform::CoreProgram Scheduler::program() {
  static constexpr auto kOf = [](void* context) { return static_cast<Scheduler*>(context); };
  return {this, [](void* self, uint32_t core) { return kOf(self)->start(kOf(self)->cores_[core]); },
          [](void* self, uint32_t core) { kOf(self)->finish(kOf(self)->cores_[core]); },
          [](void* self, uint32_t core) { return kOf(self)->idle(kOf(self)->cores_[core]); }};
}

void Scheduler::end_run(RunState& run) {
  RONDO_ASSERT(cores_[0].next == nullptr && cores_[0].delayed_count == 0);
  if (run.has_nested.load()) {
    run.has_nested.store(false);
    runs_with_plans_.fetch_sub(1);
  }
  if (NestedWork* work = unless_minimal(nested())) work->end_run();
  deferral_watch_.end_run();
  if (!std::exchange(run.has_plans, false)) return;
  runs_with_plans_.fetch_sub(1);
  RONDO_ASSERT(has_plans() || (boards_.empty() && !gangs_.any_waiting()));
}

}  // namespace rondo
