// Runs recorded graphs on the executors. Mostly that is no more than handing them the roots. For
// tasks too short to pay for the queues it is also a source of its own: in recorded order on core
// 0, or in lanes. Methods are for core 0 unless they say otherwise.
#pragma once

#include "replay/lane.h"
#include "scheduler/scheduler.h"

namespace rondo {

// A recorded graph, in an order in which it could run serially. Its tasks point to it, so it never
// moves.
struct Graph {
  TaskSet tasks;
  std::span<const TaskIndex> roots;  // Most critical first.
  uint32_t task_count = 0;
  uint32_t sink_count = 0;
  bool has_plans = false;
  LanePlan lanes;  // Mostly empty.
};

class Replayer final : public TaskSource {
 public:
  explicit Replayer(Scheduler& scheduler) : scheduler_(scheduler) {}

  [[nodiscard]] bool create(const Allocator& allocator);
  Scheduler& scheduler() { return scheduler_; }

  // Returns the mean time of the kernels that were timed, each counted as 4 us at most.
  uint64_t replay_in_parallel(Graph& graph, RunState& run, bool in_lanes);
  // Of the latest replay in lanes. Relaxed: the lanes' sinks have published it.
  [[nodiscard]] bool lanes_dissolved() const {
    return lanes_dissolved_.load(std::memory_order_relaxed);
  }
  // Runs a graph without plans in order on core 0, for as long as its tasks are too cheap to share,
  // and the rest in parallel. False if they were not that cheap.
  bool replay_in_order(Graph& graph, RunState& run, uint64_t typical_task_ns);

  // ---- On a core's own thread ----

  bool start(Core& core) override {
    if constexpr (kIsMinimal) {
      return false;
    } else {
      return lanes_[core.index].join() && (follow_lane(core), true);
    }
  }
  [[nodiscard]] bool has_work_for(const Core& core) const override {
    return !kIsMinimal && lanes_[core.index].is_offered();
  }
  void core_0_stalls(Core& core) override;

 private:
  void begin(Graph& graph, RunState& run);
  template <class IsFinished, class IsClaimed>
  void spread(Core& core, uint32_t finished_end, IsFinished is_finished, IsClaimed is_claimed);
  void spread_from(Core& core, uint32_t done, uint32_t unclaimed);
  void await_sinks(uint64_t count);

  void replay_in_lanes();
  void follow_lane(Core& core);
  void prefetch_steps(const Core& core, std::span<const LaneStep> coming) const;
  uint32_t dissolve_lanes(Core& core);

  // Read by every idle core.
  Scheduler& scheduler_;
  Array<Lane> lanes_;
  Array<SinkCount> sinks_;

  // The next task of a replay in order, which core 0 claims and core 1 may take over.
  static constexpr Word kCursorShut = Word{1} << (kWordBits - 1);
  alignas(kCacheLine) std::atomic<Word> cursor_{kCursorShut};
  Graph* graph_ = nullptr;
  std::atomic<bool> lanes_dissolved_{false};
  Word sinks_awaited_ = 0;
};

}  // namespace rondo
