// How a core that has run out of plain tasks takes some from another queue.
#include "scheduler/scheduler.h"

namespace rondo {

// Unless it must be `thorough`, it may overlook tasks that a few more looks will find.
[[gnu::noinline]] TaskSlotState* Scheduler::steal(Core& core, bool is_thorough) {
  if (kIsMinimal) return steal_among(core, 0, queue_count(), 1);
  if (core.away_until_ns != 0) {
    if (!is_thorough && now_ns() < core.away_until_ns) return nullptr;
    core.away_until_ns = 0;
  }
  // Right behind the submitter, tiny tasks cost both cores a cache miss on every line. So a core
  // that has caught up with them stays away, and a batch gathers in the submitter's cache.
  const bool wants_batch = core.runs_tiny_tasks.load(std::memory_order_relaxed) && !is_thorough;
  const Word fewest = wants_batch ? tuning::kFewestTinyTasksStolen : 1;
  TaskSlotState* task = groups_.count() <= 1 || info_.is_seeded
                            ? steal_among(core, 0, queue_count(), fewest)
                            : steal_by_distance(core, is_thorough, fewest);
  if (task != nullptr) return task;
  if (wants_batch) {
    core.runs_tiny_tasks.store(false, std::memory_order_relaxed);
    core.away_until_ns = now_ns() + core.tiny_samples * tuning::kNsAwayATinySample;
  }
  if (groups_.count() != 0) begin_search(core);
  return nullptr;
}

TaskSlotState* Scheduler::steal_by_distance(Core& core, bool is_thorough, Word fewest) {
  if (TaskSlotState* task = steal_in_group(core, core.group, fewest)) return task;
  // A model's many cores seldom rest, so the bits of emptied queues would pile up.
  if (info_.cores_take_turns && !queues_hold_work(true)) return nullptr;
  // A model has no second look, and core 0 may be about to leave. A core that comes from its rest
  // knows of a task, and on a slow machine its next spin might end before it got that far.
  if (is_thorough || info_.cores_take_turns || core.index == 0 ||
      core.search == Core::Search::kResting) {
    for (uint32_t step = 1; step < groups_[core.group].cube_group_count; ++step) {
      if (TaskSlotState* task = steal_in_group(core, groups_.by_distance(core.group, step), fewest))
        return task;
    }
    return steal_among(core, 0, queue_count(), fewest);
  }
  if (core.search != Core::Search::kSearching) core.far_step = 0;
  for (uint32_t left = (groups_.count() - 2) / tuning::kLooksForAllGroups + 1; left != 0; --left) {
    core.far_step = static_cast<uint16_t>(core.far_step % (groups_.count() - 1) + 1);
    const uint32_t group = groups_.by_distance(core.group, core.far_step);
    if (TaskSlotState* task = steal_in_group(core, group, fewest)) return task;
  }
  return nullptr;
}

TaskSlotState* Scheduler::steal_in_group(Core& core, uint32_t group, Word fewest) {
  TaskSlotState* task = steal_among(core, inlet_of(group), inlet_of(group) + 1, fewest);
  if (task == nullptr)
    task = steal_among(core, groups_[group].first_core, groups_[group].end_core, fewest);
  // The queues of threads that are no cores count as the first group's.
  if (task == nullptr && group == 0)
    task = steal_among(core, info_.core_count, inlet_of(0), fewest);
  return task;
}

// Each thief begins somewhere else, and goes back first to where it last found work.
TaskSlotState* Scheduler::steal_among(Core& core, uint32_t first, uint32_t end, Word fewest) {
  uint32_t from = core.next_victim >= first && core.next_victim < end ? core.next_victim : first;
  for (uint32_t victim = from;; ++victim) {
    victim = next_stocked(victim, end);
    if (victim == end) {
      if (from == first) return nullptr;
      end = std::exchange(from, first);
      victim = first - 1;
      continue;
    }
    if (!kIsMinimal && victim < cores_.size() && keeps_up(core, cores_[victim])) continue;
    ReadyQueue& queue = queue_at(victim);
    TaskSlotState* task = core.queue.steal_from(queue, fewest);
    if (task == nullptr) continue;
    core.next_victim = victim;
    if (core.queue.staged_count() != 0) {
      publish(core, 2);
    } else if (info_.sleeper_count->load() != 0 && !queue.empty()) {
      wake(core.group, 1);
    }
    return task;
  }
}

// Whether `victim` gets through tiny tasks about as fast as they can be submitted. Sharing them
// would then only move cache lines. This watches it for a while, which also keeps a waiting core 0
// from polling its log.
inline bool Scheduler::keeps_up(const Core& thief, const Core& victim) {
  // Relaxed: these are hints, and a core that stops in a long task is robbed after one watch.
  const auto runs_tiny = [&] { return victim.runs_tiny_tasks.load(std::memory_order_relaxed); };
  if (!runs_tiny() || &thief == &victim) [[likely]]
    return false;
  const Word before = victim.sample_count.load(std::memory_order_relaxed);
  const uint64_t until_ns = now_ns() + tuning::kWatchNs;
  spin_until(thief.index, [&](bool /*idle*/) { return !runs_tiny() || now_ns() >= until_ns; });
  const Word tasks = (victim.sample_count.load(std::memory_order_relaxed) - before) *
                     (tuning::kTasksBetweenSamples + 1);
  return tasks * tuning::kKeepingUpNs >= tuning::kWatchNs;
}

void Scheduler::put_first(Core& core, uint64_t choice) {
  hand_back(core);
  if (core.queue.staged_count() != 0) {
    core.queue.promote(choice);
    return;
  }
  const auto from = static_cast<uint32_t>((choice >> 40) % queue_count());
  for (const auto& [first, end] : {std::pair{from, queue_count()}, {0, from}}) {
    for (uint32_t victim = first; (victim = next_stocked(victim, end)) != end; ++victim) {
      if (queue_at(victim).empty()) continue;
      queue_at(victim).promote(choice);
      core.next_victim = victim;
      return;
    }
  }
}

}  // namespace rondo
