// Running a recorded graph in lanes, and dissolving them. See lane.h.
//
// Each lane counts as one more sink, so the run outlasts every core's use of the plan.
#include "replay/spread.h"

namespace rondo {
namespace {

using Kind = LaneStep::Kind;

// How long a lane may still wait. No one wait is long, since a ready task may be held back.
class Patience {
 public:
  Patience(Scheduler& scheduler, uint32_t core, uint64_t in_all_ns)
      : scheduler_(scheduler), core_(core), left_ns_(in_all_ns) {}

  // False if it ran out, or `own` was shut.
  bool await(const Lane& other, uint32_t levels, const Lane& own) {
    if (other.has_finished(levels)) return true;
    const uint64_t began = scheduler_.now_ns();
    uint64_t waited = 0;
    scheduler_.spin_until(core_, [&](bool /*idle*/) {
      waited = scheduler_.now_ns() - began;
      return own.is_shut() || other.has_finished(levels) ||
             waited >= std::min(left_ns_, tuning::kLongestLaneWaitNs);
    });
    if (own.is_shut()) return false;
    left_ns_ -= std::min(left_ns_, waited);
    return other.has_finished(levels);
  }

 private:
  Scheduler& scheduler_;
  uint32_t core_;
  uint64_t left_ns_;
};

}  // namespace

void Replayer::replay_in_lanes() {
  lanes_dissolved_.store(false, std::memory_order_relaxed);  // The offers publish it.
  for (Lane& lane : lanes_) lane.rewind();
  for (Lane& lane : lanes_) lane.offer();
  for (uint32_t core = 1; core < lanes_.size(); ++core) {
    if (scheduler_.chip_info().sleeper_count->load() != 0)
      platform::wake_core(scheduler_.chip(), core);
  }
  await_sinks(uint64_t{graph_->sink_count} + lanes_.size());
}

// Leaves in `core.active` the task that is still to be finished the ordinary way, if any.
void Replayer::follow_lane(Core& core) {
  const std::span<const LaneStep> steps = graph_->lanes.steps_of(core.index);
  Patience patience(scheduler_, core.index, graph_->lanes.patience_ns);
  TaskSet& set = graph_->tasks;
  Lane& own = lanes_[core.index];
  core.active.set = &set;
  uint64_t sinks = 1;
  for (size_t at = 0; at < steps.size(); ++at) {
    const LaneStep step = steps[at];
    core.active.task = step.kind == Kind::kRun ? &set.states[step.value] : nullptr;
    bool holds = true;
    if (step.kind == Kind::kRun) [[likely]] {
      prefetch_steps(core, steps.subspan(at + 1));
      const TaskLaunch& launch = set.launches[step.value];
      scheduler_.call_and_sample(core, *launch.kernel, launch.args, launch.id, set.run->halted());
      holds = !core.active.deferred;
    } else if (step.kind == Kind::kPublish) {
      own.publish(step.value);
    } else {
      holds = patience.await(lanes_[step.lane], step.value, own);
    }
    if (!holds) sinks += dissolve_lanes(core);
    if (!holds || !own.claim_next()) break;
    sinks += static_cast<uint64_t>(step.is_sink);
  }
  sinks_[core.log].add(sinks);
  scheduler_.wake_submitter(core);
}

// Each link of launch, arguments and data is fetched some steps ahead of the one that it leads to.
inline void Replayer::prefetch_steps(const Core& core, std::span<const LaneStep> coming) const {
  if (coming[0].kind == Kind::kRun) {
    prefetch_data(graph_->tasks.launches[coming[0].value].args);
  } else if (coming[0].kind == Kind::kPublish) {
    prefetch_for_write(lanes_[core.index].levels_line());
  } else {
    prefetch(lanes_[coming[0].lane].levels_line());
  }
  if (coming.size() <= tuning::kLaneLaunchLead) return;
  if (coming[tuning::kLaneArgsLead].kind == Kind::kRun)
    prefetch_args(graph_->tasks.launches[coming[tuning::kLaneArgsLead].value].args);
  if (coming[tuning::kLaneLaunchLead].kind == Kind::kRun)
    prefetch(&graph_->tasks.launches[coming[tuning::kLaneLaunchLead].value]);
}

// Only the first caller does it. Returns the lanes that their cores will now never join.
uint32_t Replayer::dissolve_lanes(Core& core) {
  // Relaxed: it only picks the one; each lane's cursor orders the rest.
  if (lanes_dissolved_.exchange(true, std::memory_order_relaxed)) return 0;
  uint32_t unjoined = 0;
  for (Lane& lane : lanes_) {
    lane.shut();
    unjoined += static_cast<uint32_t>(lane.claimed_when_shut() == 0);
  }
  const LanePlan& plan = graph_->lanes;
  const auto has_claimed = [&](TaskIndex task, uint32_t steps_later) {
    const uint32_t step = plan.step_of_task[task];
    const uint32_t lane = plan.steps[step].lane;
    return step + steps_later < plan.first_step[lane] + lanes_[lane].claimed_when_shut();
  };
  spread(
      core, graph_->task_count, [&](TaskIndex task) { return has_claimed(task, 1); },
      [&](TaskIndex task) { return has_claimed(task, 0); });
  return unjoined;
}

}  // namespace rondo
