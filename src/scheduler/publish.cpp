// How plain ready tasks are shown to the other cores, and which of those are woken for them.
#include "scheduler/scheduler.h"

namespace rondo {

void Scheduler::make_ready(TaskSlotState& task) {
  if (kIsMinimal || groups_.inlet_count() != 0 || may_have_plans()) return deal(task);
  cores_[0].queue.stage(&task);
  publish(cores_[0], 1);
}

[[gnu::noinline]] void Scheduler::deal(TaskSlotState& task) {
  if (groups_.inlet_count() == 0 || (may_have_plans() && launch_of(task).plan != nullptr)) {
    if (enqueue(cores_[0], task)) publish(cores_[0], 1);
    return;
  }
  const uint32_t group = groups_.deal();
  groups_[group].inlet.stage(&task);
  groups_[group].inlet.publish();
  announce(inlet_of(group), group, 1);
}

[[gnu::noinline]] void Scheduler::wake(uint32_t group, Word count) {
  // A core that stands by for a gang would swallow a single wake-up.
  if (gangs_.any_waiting()) {
    gangs_.wake_everyone();
    return;
  }
  groups_.wake(*chip_, group, count);
}

// This core may have been woken for a task other than the one it took.
void Scheduler::pass_on(Core& core) {
  if (info_.sleeper_count->load() == 0) return;
  if (has_plans()) boards_.pass_on(core.index);
  if (queues_hold_work() || nested_has_work_for(core)) wake(core.group, 1);
}

void Scheduler::begin_search(Core& core) {
  // Core 0 may leave at any time, as may any core that visits a run, and a modelled one never
  // spins.
  if (core.search == Core::Search::kSearching || core.index == 0 || shared() != nullptr ||
      info_.cores_take_turns)
    return;
  core.search = Core::Search::kSearching;
  groups_[core.group].searching.fetch_add(1);
}

void Scheduler::pause_search(Core& core) {
  if (groups_.count() == 0 || core.index == 0 || info_.cores_take_turns) return;
  if (std::exchange(core.search, Core::Search::kResting) == Core::Search::kSearching)
    groups_[core.group].searching.fetch_sub(1);
}

// Any number of tasks may have been left to this core, or to the one that woke it.
[[gnu::noinline]] void Scheduler::end_search(Core& core) {
  pause_search(core);
  core.search = Core::Search::kNone;
  if (info_.sleeper_count->load() != 0 && groups_.count_searching(core.group, 1) == 0)
    pass_on(core);
}

uint32_t Scheduler::next_stocked(uint32_t from, uint32_t end) const {
  for (; from < end; from = (from / kWordBits + 1) * kWordBits) {
    const Word bits = stocked_[from / kWordBits].load() >> from % kWordBits;
    if (bits != 0) return std::min(from + static_cast<uint32_t>(std::countr_zero(bits)), end);
  }
  return end;
}

bool Scheduler::queues_hold_work(bool tidies) {
  const uint32_t end = queue_count();
  for (uint32_t index = 0; (index = next_stocked(index, end)) != end; ++index) {
    const ReadyQueue& queue = queue_at(index);
    if (!queue.empty()) return true;
    if (!tidies) continue;
    const Word bit = Word{1} << index % kWordBits;
    stocked_[index / kWordBits].fetch_and(~bit);
    if (queue.empty()) continue;
    // Its owner saw the bit still set, and others may have gone to sleep since it was cleared.
    stocked_[index / kWordBits].fetch_or(bit);
    wake(0, info_.core_count);
    return true;
  }
  return false;
}

}  // namespace rondo
