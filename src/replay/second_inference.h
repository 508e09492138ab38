// Reads a run's calls and infers their edges again, with a map in which no task ever retires. That
// finds every edge, whatever had finished when the run streamed. The graph of a recording and the
// graph in the diagnostics both come from here.
#pragma once

#include "orchestrator/tensor_map.h"
#include "replay/call_log.h"
#include "replay/heap_blocks.h"
#include "replay/prefix_reads.h"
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
        prefixes_(allocator, calls, map_),
        found_(allocator),
        blocks_(allocator) {}

  // Edges can be quadratic in tasks where nothing ever retires. More than this are not kept.
  static uint64_t most_edges(const Calls& calls) {
    constexpr uint64_t kEdgesAlwaysAllowed = 1 << 22, kEdgesAUse = 64;
    return std::min<uint64_t>(kEdgesAlwaysAllowed + kEdgesAUse * calls.uses.size(), INT32_MAX);
  }

  [[nodiscard]] bool open(const Kernel* kernels, Reading reading);

  // False at the end of the calls, and once result() is not kDone.
  bool next();
  [[nodiscard]] LogResult result() const { return result_; }

  // Before open(), in place of chains of prefix reads: lets forget_earlier_nodes() be called.
  void allow_forgetting() { may_forget_ = true; }
  // The node just read then has no predecessors, and no later one follows a node before it.
  void forget_earlier_nodes();
  // How many overlapping views have been looked at since then, which takes time but gives no edge.
  [[nodiscard]] uint64_t neighbours_met() const { return map_.neighbours_met(); }

  // Later calls are still read, but have no predecessors.
  void stop_inferring() { infers_ = false; }

  // ---- Of the call just read ----

  [[nodiscard]] Call call() const { return call_; }
  [[nodiscard]] const CallReader& reader() const { return reader_; }
  // The earlier nodes that a node or a wait follows for its views, by their place among the nodes.
  // Some may come twice. Explicit edges are not among them, nor what prefixes().inherited() stands
  // for.
  [[nodiscard]] std::span<const TaskIndex> predecessors() const { return predecessors_; }
  [[nodiscard]] const PrefixReads& prefixes() const { return prefixes_; }
  // The rondo_alloc block that a view of this call lies in, or null.
  [[nodiscard]] const HeapBlocks::Block* block_of(ViewId view) const {
    return calls_.totals.allocs == 0 ? nullptr : blocks_.find(address_of(calls_.views[view]));
  }
  // Or released.
  [[nodiscard]] std::byte* allocated() const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie outside the heap's reservation.
    return reinterpret_cast<std::byte*>(rings_[reader_.alloc().ring].heap.base() +
                                        static_cast<uintptr_t>(reader_.alloc().offset));
  }

 private:
  [[nodiscard]] bool has_prefixes() const { return !kIsMinimal && has_prefixes_; }
  ViewId in_map(ViewId view);
  void infer_node();
  void list_predecessors(TaskIndex node);

  Allocator allocator_;
  const Calls& calls_;
  Rings rings_;
  const Interrupts& interrupts_;
  LogResult result_ = LogResult::kDone;
  uint32_t calls_read_ = 0;
  bool infers_ = true;
  bool may_forget_ = false;
  size_t forgotten_uses_ = 0;

  CallReader reader_;
  Call call_{};
  TensorMap map_;
  Array<TensorMap::Use> uses_;
  Array<ViewId> map_ids_;  // By view; kNoView until the map has it.
  bool has_prefixes_ = false;
  PrefixReads prefixes_;
  Array<bool> is_prefix_;  // By a use's place in its node.
  Vector<TaskIndex> found_;
  std::span<const TaskIndex> predecessors_;
  TaskIndex node_count_ = 0;
  uint64_t manual_[RONDO_MAX_SCOPE_DEPTH + 1] = {};
  uint32_t depth_ = 0;
  HeapBlocks blocks_;
};

}  // namespace rondo
