// Turns a GraphLog into a graph that the scheduler can run again and again.
//
// A fresh TensorMap in which no task ever retires finds every edge, whatever had finished in the
// logged run. Edges that a path of two implies are dropped, and tasks are ranked by critical path.
#pragma once

#include "replay/graph_log.h"
#include "replay/replayer.h"
#include "ring/ring.h"

namespace rondo {

struct CompiledGraph {
  Graph graph;
  std::span<rondo_tensor> descriptors;  // Indexed as the log's views; replay moves their data.
  uint64_t typical_task_ns = 0;

  Array<std::byte> tables;  // States, launches, descriptors and argument lists.
  Array<SuccessorChunk> chunks;
  Array<TaskIndex> roots;

  [[nodiscard]] uint64_t bytes() const {
    return tables.bytes() + chunks.bytes() + roots.bytes() + graph.lanes.bytes();
  }
};

enum class Compilation { kDone, kOutOfMemory, kTooLarge };

// `rings` are as the logged run left them.
Compilation compile_graph(const GraphLog& log, const Kernel* kernels, Rings rings,
                          Scheduler& scheduler, const Allocator& allocator, uint64_t byte_limit,
                          CompiledGraph& out);

// The ring whose heap the logged run had this address in, or -1.
inline int ring_holding(Rings rings, uint64_t address) {
  for (int ring = 0; ring < RONDO_RING_COUNT; ++ring) {
    if (rings[ring].heap.contains(address)) return ring;
  }
  return -1;
}

}  // namespace rondo
