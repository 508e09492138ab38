// A finished run's whole graph, from a SecondInference of its calls. Nothing in it depends on
// timing, or on whether the run was replayed.
#pragma once

#include "trace/records.h"
#include "trace/time_limit.h"

namespace rondo::trace {

// Tasks go by index, which is one below their id.
struct TaskGraph {
  static constexpr uint32_t kNone = UINT32_MAX;

  enum class Hazard : uint8_t { kReadAfterWrite, kWriteAfterRead, kWriteAfterWrite, kExplicit };

  struct Task {
    uint32_t blocks;
    uint32_t kernel;
    uint32_t members;
    uint32_t scope;
    uint32_t spill_bytes;
    uint32_t first_use;
    uint32_t first_edge;
    // The number of tasks that had been submitted when a wait proved this one finished, or kNone.
    uint32_t finished_by;
  };

  struct Use {
    ViewId view;
    uint32_t access;
    uint32_t block;  // Of the heap, or kNone.
  };

  struct Edge {
    uint32_t from;
    uint32_t to;
    uint32_t arg;
    uint32_t from_arg;
    Hazard hazard;
  };

  struct Scope {
    uint32_t parent;
    uint32_t depth;
    bool manual;
    uint64_t task_count;
    uint64_t allocated_bytes;
    uint64_t heap_peak;

    [[nodiscard]] uint32_t ring() const { return std::min<uint32_t>(depth, RONDO_RING_COUNT - 1); }
  };

  // An allocation, a release, or the beginning or end of a scope.
  struct HeapStep {
    Call event;
    uint32_t ring;
    uint64_t bytes;
    // The first step at which all the block's users are known to have finished.
    uint32_t free_from;
    uint32_t block = kNone;  // Of a release: the step that allocated it.
  };

  [[nodiscard]] std::span<const Edge> edges_into(size_t task) const {
    const size_t end = task + 1 < tasks.size() ? tasks[task + 1].first_edge : edges.size();
    return {edges.data() + tasks[task].first_edge, edges.data() + end};
  }
  [[nodiscard]] std::span<const Use> uses_of(size_t task) const {
    const size_t end = task + 1 < tasks.size() ? tasks[task + 1].first_use : uses.size();
    return {uses.data() + tasks[task].first_use, uses.data() + end};
  }
  [[nodiscard]] uint32_t ring_of(size_t task) const { return scopes[tasks[task].scope].ring(); }

  std::vector<Task> tasks;
  std::vector<Use> uses;
  std::vector<Edge> edges;  // By `to`.
  std::vector<Scope> scopes;
  std::vector<HeapStep> heap_steps;
  // Edges can be quadratic in tasks. If they grow too many, tasks from here on get only explicit
  // ones.
  uint32_t first_without_edges = kNone;
};

inline constexpr std::string_view kHazardNames[] = {"RAW", "WAR", "WAW", "explicit"};

constexpr std::string_view name_of(TaskGraph::Hazard hazard) {
  return kHazardNames[static_cast<size_t>(hazard)];
}

// A task past `task_count` was refused, and is left out. Throws std::bad_alloc or OutOfTime.
TaskGraph infer_graph(const Records& records, uint64_t task_count, const Kernel* kernels,
                      Rings rings, TimeLimit& limit);

}  // namespace rondo::trace
