// One recorded run of a static-graph callable.
#pragma once

#include "orchestrator/run.h"
#include "replay/graph_placement.h"
#include "replay/replay_choice.h"
#include "replay/replay_key.h"

namespace rondo {

struct Recording {
  explicit Recording(const Allocator& allocator) : key(allocator) {}

  // Once the views have been moved.
  void replay(Run& run, Replayer& replayer) {
    if (compiled.graph.task_count == 0) return;
    Graph& graph = placed ? placed->prepare(calls, compiled.graph, run.state) : compiled.graph;
    choice.replay(graph, compiled.typical_task_ns, run.root.runs_inline(), run.state, replayer);
  }

  [[nodiscard]] uint64_t bytes() const {
    return sizeof *this + key.bytes() + compiled.bytes() + calls.bytes() +
           (placed ? placed->bytes() : 0);
  }

  Recording* older = nullptr;
  ReplayKey key;
  Membership membership;  // Part of the key too.
  // If set, a RONDO_MISS_* value: the entry only remembers that this key cannot be recorded.
  uint32_t obstacle = RONDO_MISS_NONE;
  Calls calls;  // As the orchestration made them. Each run moves their views to its addresses.
  CompiledGraph compiled;
  PlacedGraphPointer placed;  // Null without devices.
  uint64_t task_count = 0;
  rondo_runtime_env peaks{};

  ReplayChoice choice;
};

}  // namespace rondo
