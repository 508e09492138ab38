#include "replay/replay_choice.h"

#include "replay/lane_planner.h"

namespace rondo {

LanePlan ReplayChoice::lanes_for(const Graph& graph, uint64_t typical_task_ns, Scheduler& scheduler,
                                 const Allocator& allocator) {
  return plan_lanes(graph, typical_task_ns, scheduler.chip_info().core_count, allocator);
}

void ReplayChoice::replay(Graph& graph, uint64_t& typical_task_ns, bool runs_inline, RunState& run,
                          Replayer& replayer) {
  const bool alone = replayer.scheduler().chip_info().core_count == 1;
  const bool tries_lanes =
      !graph.lanes.empty() && in_lanes_.is_due() && typical_task_ns <= tuning::kLongestLaneTaskNs;
  const uint64_t cheap_ns = tries_lanes ? tuning::kShortestLaneTaskNs : tuning::kCostlyTaskNs;
  const bool looks_cheap = in_order_.is_due() && typical_task_ns <= cheap_ns;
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
