// One recorded run of a static-graph callable.
#pragma once

#include "orchestrator/run.h"
#include "replay/graph_placement.h"
#include "replay/replay_choice.h"
#include "replay/replay_key.h"

namespace rondo {

struct Recording {
  Recording(const Allocator& allocator, const Kernel* table) : kernels(table), key(allocator) {}

  // Once it has been compiled, and the views have been moved.
  void replay(Run& run, Replayer& replayer) {
    if (compiled.graph.task_count == 0) return;
    Graph& graph = placed ? placed->prepare(calls, compiled.graph, run.state) : compiled.graph;
    choice.replay(graph, compiled.typical_task_ns, run.root.runs_inline(), run.state, replayer);
  }

  // Until it is compiled, with what its graph is sure to take.
  [[nodiscard]] uint64_t bytes() const {
    return sizeof *this + key.bytes() + calls.bytes() +
           (is_compiled ? compiled.bytes() : calls.graph_bytes()) + (placed ? placed->bytes() : 0);
  }

  // The cache's lock guards these, and each change to the key, the obstacle or the calls. The rest
  // belongs to the run that has the lease.
  Recording* older = nullptr;
  Recording* original = this;
  Recording* next_copy = nullptr;
  uint64_t counted_bytes = 0;  // As of its last change.
  uint32_t leases = 0;         // An original's count those of its copies too.
  bool is_forgotten = false;   // It goes once there is no lease.

  const Kernel* kernels;  // The table that its tasks point into.
  ReplayKey key;
  Membership membership;  // Part of the key too.
  // If set, a RONDO_MISS_* value: the entry only remembers that this key cannot be recorded.
  uint32_t obstacle = RONDO_MISS_NONE;
  Calls calls;  // As the orchestration made them. Each run moves their views to its addresses.
  bool is_compiled = false;
  CompiledGraph compiled;
  PlacedGraphPointer placed;  // Null without devices.
  uint64_t task_count = 0;
  rondo_runtime_env peaks{};

  ReplayChoice choice;
};

}  // namespace rondo
