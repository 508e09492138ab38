// Finds two tasks of a manual scope that conflict with no path between them, whatever the schedule.
//
// It keeps its own graph of all that is submitted while a manual scope is open, since the runtime
// forgets finished tasks. Paths run through `after` edges, inferred edges and rondo_wait. Each task
// costs one sweep back over that graph.
#pragma once

#include "platform.h"
#include "sim/byte_set.h"

namespace rondo::sim {

class ScopeCheck {
 public:
  ScopeCheck(const Allocator& allocator, const platform::ModelledRun& run)
      : run_(run), nodes_(allocator), uses_(allocator), edges_(allocator), scratch_(allocator) {}

  void forget();
  void note_submit(const platform::Submitted& submitted);
  void note_wait(const rondo_tensor& tensor, uint32_t access);

 private:
  struct Use {
    rondo_tensor view;
    Stretch bounds;
    size_t index;  // In its member's arguments.
    uint32_t access;
  };

  struct Node {
    const char* kernel_name;
    uint64_t manual_scope;
    size_t first_use, end_use;
    size_t first_edge, end_edge;  // To its predecessors.
    bool is_reached;              // Scratch of a sweep.
    bool was_awaited;             // So it precedes all that is submitted later.
  };

  static Use use_of(const rondo_tensor& view, size_t index, uint32_t access);
  [[nodiscard]] bool conflict(const Use& a, const Use& b) const;
  [[nodiscard]] std::span<const Use> uses_of(const Node& node) const;
  [[nodiscard]] bool add_node(const platform::Submitted& submitted);
  [[nodiscard]] bool sweep();
  // True unless the views turn out to share no byte after all.
  bool blame_pair(size_t earlier, const Use& theirs, const Use& own);

  const platform::ModelledRun& run_;
  uint64_t outer_scope_ = 0;
  rondo_task_id first_id_ = 0;  // Of `nodes_`, whose ids are consecutive.
  Vector<Node> nodes_;
  Vector<Use> uses_;
  Vector<size_t> edges_;
  ByteSet scratch_;
};

}  // namespace rondo::sim
