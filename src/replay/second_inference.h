// Reads a run's calls and infers their edges again, with a map in which no task ever retires. That
// finds every edge, whatever had finished when the run streamed. The graph of a recording and the
// graph in the diagnostics both come from here.
#pragma once

#include "orchestrator/tensor_map.h"
#include "replay/call_log.h"
#include "replay/heap_blocks.h"
#include "ring/ring.h"
#include "scheduler/run_state.h"

namespace rondo {

class SecondInference {
 public:
  // `rings` hold the heaps in which the calls' views lie.
  SecondInference(const Allocator& allocator, const Calls& calls, Rings rings,
                  const Interrupts& interrupts)
      : allocator_(allocator),
        calls_(calls),
        rings_(rings),
        interrupts_(interrupts),
        blocks_(allocator) {}

  // Edges can be quadratic in tasks where nothing ever retires. More than this are not kept.
  static uint64_t most_edges(const Calls& calls) {
    constexpr uint64_t kEdgesAlwaysAllowed = 1 << 22, kEdgesAUse = 64;
    return std::min<uint64_t>(kEdgesAlwaysAllowed + kEdgesAUse * calls.uses.size(), INT32_MAX);
  }

  [[nodiscard]] bool open(const Kernel* kernels);

  // False at the end of the calls, and once result() is not kDone.
  bool next();
  [[nodiscard]] LogResult result() const { return result_; }

  // Later calls are still read, but have no predecessors.
  void stop_inferring() { infers_ = false; }

  // ---- Of the call just read ----

  [[nodiscard]] Call call() const { return call_; }
  [[nodiscard]] const CallReader& reader() const { return reader_; }
  // The earlier nodes that a node or a wait follows for its views, by their place among the nodes.
  // Explicit edges are not among them.
  std::span<const TaskIndex> predecessors() {
    return infers_ ? map_.predecessors() : std::span<TaskIndex>();
  }
  // The rondo_alloc block that a view of this call lies in, or null.
  [[nodiscard]] const HeapBlocks::Block* block_of(ViewId view) const {
    return calls_.totals.allocs == 0 ? nullptr : blocks_.find(address_of(calls_.views[view]));
  }
  [[nodiscard]] std::byte* allocated() const {
    return rings_[reader_.alloc().ring].heap.at(reader_.alloc().offset);
  }

 private:
  void intern_new(ViewId view);

  Allocator allocator_;
  const Calls& calls_;
  Rings rings_;
  const Interrupts& interrupts_;
  LogResult result_ = LogResult::kDone;
  uint32_t calls_read_ = 0;
  bool infers_ = true;

  CallReader reader_;
  Call call_{};
  TensorMap map_;
  Array<TensorMap::Use> uses_;
  ViewId view_count_ = 0;
  TaskIndex node_count_ = 0;
  uint64_t manual_[RONDO_MAX_SCOPE_DEPTH + 1] = {};
  uint32_t depth_ = 0;
  HeapBlocks blocks_;
};

}  // namespace rondo
