#include "replay/replay_choice.h"

#include "replay/lane_planner.h"

namespace rondo {
namespace {

// What a seed has a recording believe of its tasks. It is the same at every replay.
struct SeededBelief {
  uint64_t typical_task_ns;
  bool has_lanes;
  bool lanes_are_patient;
};

SeededBelief belief_of_seed(Scheduler& scheduler) {
  constexpr uint64_t kKey = uint64_t{1} << 62;  // Task ids are keys too.
  constexpr SeededBelief kBeliefs[] = {{tuning::kCheapTaskNs, false, false},
                                       {tuning::kCostlyTaskNs, false, false},
                                       {tuning::kLongestLaneTaskNs, true, false},
                                       {tuning::kLongestLaneTaskNs, true, true}};
  return kBeliefs[platform::seeded_choice(scheduler.chip(), kKey) % std::size(kBeliefs)];
}

}  // namespace

LanePlan ReplayChoice::lanes_for(const Graph& graph, uint64_t typical_task_ns, Scheduler& scheduler,
                                 const Allocator& allocator) {
  if constexpr (kIsMinimal) {
    return {};
  } else {
    const platform::ChipInfo& chip = scheduler.chip_info();
    if (!chip.is_seeded) return plan_lanes(graph, typical_task_ns, chip.core_count, allocator);
    const SeededBelief belief = belief_of_seed(scheduler);
    if (!belief.has_lanes) return {};
    LanePlan plan = force_lanes(graph, chip.core_count, allocator);
    if (belief.lanes_are_patient) plan.patience_ns = UINT64_MAX;
    return plan;
  }
}

void ReplayChoice::replay(Graph& graph, uint64_t& typical_task_ns, bool runs_inline, RunState& run,
                          Replayer& replayer) {
  if (!kIsMinimal && replayer.scheduler().chip_info().is_seeded) [[unlikely]] {
    *this = {};
    typical_task_ns = belief_of_seed(replayer.scheduler()).typical_task_ns;
  }
  const bool alone = replayer.scheduler().chip_info().core_count == 1;
  const bool tries_lanes = !kIsMinimal && !graph.lanes.empty() && in_lanes_.is_due() &&
                           typical_task_ns <= tuning::kLongestLaneTaskNs;
  const uint64_t cheap_ns = tries_lanes ? tuning::kShortestLaneTaskNs : tuning::kCostlyTaskNs;
  const bool looks_cheap = !kIsMinimal && in_order_.is_due() && typical_task_ns <= cheap_ns;
  in_order_.count_run();
  in_lanes_.count_run();
  if (!graph.has_plans && runs_inline && (alone || looks_cheap)) {
    in_order_.tried(replayer.replay_in_order(graph, run, typical_task_ns));
    return;
  }
  if (const uint64_t ns = replayer.replay_in_parallel(graph, run, tries_lanes))
    typical_task_ns = ns;
  if (tries_lanes) in_lanes_.tried(!replayer.lanes_dissolved());
}

}  // namespace rondo
