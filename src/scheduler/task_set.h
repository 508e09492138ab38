// Tasks that may have edges to each other: those of one domain, or of one recording. Each task
// points to its set, so an executor can run tasks of any set, and so of any run.
#pragma once

#include "scheduler/finished_log.h"
#include "scheduler/nesting.h"
#include "scheduler/run_state.h"

namespace rondo {

// Written only while none of its tasks is unfinished.
struct alignas(kCacheLine) TaskSet {
  TaskSlotState* states = nullptr;
  TaskLaunch* launches = nullptr;
  InlineArgs* inline_args = nullptr;  // Null for a recorded graph.
  uint32_t recorded_count = 0;

  RunState* run = nullptr;
  // Where finished tasks are reported, by Core::log. A streamed set has the first, and a recorded
  // one the second.
  FinishedLog* logs = nullptr;
  SinkCount* sinks = nullptr;
  // In place of both, for a nested task. It is otherwise like a recorded one with no successors.
  NestedWork* nested = nullptr;

  [[nodiscard]] bool is_recorded() const { return kReplays && inline_args == nullptr; }
  // `task` may be null, or of a set that is gone.
  [[nodiscard]] bool has_recorded(const TaskSlotState* task) const {
    return (reinterpret_cast<uintptr_t>(task) - reinterpret_cast<uintptr_t>(states)) /
               sizeof *task <
           recorded_count;
  }
  [[nodiscard]] TaskIndex index_of(const TaskSlotState& task) const {
    return static_cast<TaskIndex>(&task - states);
  }
  [[nodiscard]] TaskLaunch& launch_of(const TaskSlotState& task) const {
    return launches[&task - states];
  }
};

inline TaskLaunch& launch_of(const TaskSlotState& task) { return task.set->launch_of(task); }

}  // namespace rondo
