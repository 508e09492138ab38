// What the open scopes of one ring hold, as a run's heap steps go by.
#pragma once

#include <algorithm>
#include <vector>

#include "base/checked.h"
#include "trace/task_graph.h"

namespace rondo::trace {

class HeldBytes {
 public:
  [[nodiscard]] uint64_t total() const { return total_; }

  void follow(const TaskGraph::HeapStep& step, size_t index) {
    const uint64_t bytes = align_up(step.bytes, RONDO_HEAP_ALIGN);
    if (step.event == Call::kScopeBegin) {
      scopes_.push_back({index, 0});
    } else if (step.event == Call::kScopeEnd) {
      total_ -= scopes_.back().bytes;
      scopes_.pop_back();
    } else if (step.event == Call::kAlloc) {
      total_ += bytes;
      scopes_.back().bytes += bytes;
    } else {
      total_ -= bytes;
      const auto has_it = [&](const Scope& scope) { return scope.first_step <= step.block; };
      std::find_if(scopes_.rbegin(), scopes_.rend(), has_it)->bytes -= bytes;
    }
  }

 private:
  struct Scope {
    size_t first_step;
    uint64_t bytes;
  };

  std::vector<Scope> scopes_{Scope{0, 0}};
  uint64_t total_ = 0;
};

}  // namespace rondo::trace
