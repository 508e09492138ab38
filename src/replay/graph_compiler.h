// Turns a run's calls into a graph that the scheduler can run again and again.
//
// The edges come from a SecondInference. Those that a path of two implies are dropped, and tasks
// are ranked by critical path.
//
// No task ever retires here, so a graph may have edges by the square of its tasks, where a streamed
// run has only those within its window. Such a graph is compiled again with barriers: a task that
// would follow very many others follows all earlier ones instead, and so do the tasks after it.
#pragma once

#include "replay/call_log.h"
#include "replay/replayer.h"
#include "ring/ring.h"

namespace rondo {

struct CompiledGraph {
  Graph graph;
  uint64_t typical_task_ns = 0;

  Array<std::byte> tables;  // States, launches and argument lists.
  Array<SuccessorChunk> chunks;
  Array<TaskIndex> roots;

  [[nodiscard]] uint64_t bytes() const {
    return tables.bytes() + chunks.bytes() + roots.bytes() + graph.lanes.bytes();
  }
};

// For a set in which `to` has its launch and its count of predecessors.
inline Successor recorded_edge(const TaskSet& set, TaskIndex from, TaskIndex to) {
  const auto is_in_order = [&](TaskIndex task) {
    return set.launches[task].plan != nullptr && set.launches[task].plan->issue != nullptr;
  };
  return {to, set.states[to].predecessor_count == 1, is_in_order(from) && is_in_order(to)};
}

struct CompileRequest {
  const Calls& calls;  // The graph's tasks point to its views, so it must outlast them.
  const Kernel* kernels;
  Rings rings;  // As the logged run left them.
  const Interrupts& interrupts;
  uint64_t byte_limit;
};

LogResult compile_graph(const CompileRequest& request, Scheduler& scheduler,
                        const Allocator& allocator, CompiledGraph& out);

}  // namespace rondo
