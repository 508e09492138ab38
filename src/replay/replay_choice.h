// Chooses how a recording is replayed: in order on core 0, in lanes, or through the cores' queues.
// Measured times decide, unless the chip has a seed.
#pragma once

#include "replay/replayer.h"

namespace rondo {

// Each time that a way of replaying has had to give up, more runs go by before another try.
class Backoff {
 public:
  [[nodiscard]] bool is_due() const { return runs_before_retry_ == 0; }
  void count_run() { runs_before_retry_ -= static_cast<uint32_t>(!is_due()); }
  void tried(bool held) {
    runs_before_retry_ = held ? 0 : next_gap_;
    next_gap_ = held ? 0 : std::min(4 * next_gap_ + 3, tuning::kMostRunsBeforeRetry);
  }

 private:
  uint32_t runs_before_retry_ = 0;
  uint32_t next_gap_ = 0;
};

class ReplayChoice {
 public:
  // For a graph that has just been recorded. Mostly empty.
  static LanePlan lanes_for(const Graph& graph, uint64_t typical_task_ns, Scheduler& scheduler,
                            const Allocator& allocator);

  // Runs the graph, which has tasks, and updates `typical_task_ns` if it has timed some.
  void replay(Graph& graph, uint64_t& typical_task_ns, bool runs_inline, RunState& run,
              Replayer& replayer);

 private:
  Backoff in_order_;
  Backoff in_lanes_;
};

}  // namespace rondo
