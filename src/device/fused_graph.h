// A recorded graph in which each stretch of device tasks has become one task, a Segment.
//
// A segment starts only once all that its tasks follow has, and ends as a whole. So a stretch is
// broken wherever that would cost overlap: at a task that waits for a core or a large copy, and
// after one that these wait for. A long stretch is broken too, so that a cancel can stop it.
#pragma once

#include "device/segment.h"
#include "replay/graph_compiler.h"

namespace rondo {

class FusedGraph {
 public:
  explicit FusedGraph(const Allocator& allocator) : allocator_(allocator) {}
  FusedGraph(const FusedGraph&) = delete;
  FusedGraph& operator=(const FusedGraph&) = delete;
  ~FusedGraph() { clear(); }

  // Without memory, or with nothing to join, it stays empty and `whole` is replayed as it is.
  void build(const Graph& whole);
  // This graph if it is wanted and there is one, or else `whole`. They share their tasks' plans.
  Graph& choose(Graph& whole, bool is_wanted);
  [[nodiscard]] uint64_t bytes() const {
    return compiled_.bytes() + nodes_.bytes() + awaited_.bytes() + tasks_.bytes() +
           earlier_.bytes() + addresses_.bytes();
  }

 private:
  class Builder;

  // A segment, with all that makes it a task.
  struct Node {
    Segment segment;
    TaskPlan plan;
    Member member;
    Ticket ticket;
    Issue issue;
  };

  void clear();
  static void point_plans_at(const Graph& graph);

  Allocator allocator_;
  CompiledGraph compiled_;
  Array<Node> nodes_;
  Array<uint64_t> awaited_;
  Array<Segment::Task> tasks_;
  Array<uint32_t> earlier_;
  Array<void*> addresses_;
  bool is_in_use_ = false;  // The plans point to this graph's tasks.
};

}  // namespace rondo
