// A stretch of a recording's device tasks that is launched as one graph.
//
// A graph keeps the values that its launches were given, so it is captured again whenever the same
// calls might now give others. The port then patches it in place.
#pragma once

#include "base/array.h"
#include "devices.h"
#include "scheduler/run_state.h"
#include "scheduler/task_plan.h"

namespace rondo {

struct Segment {
  struct Task {
    TaskPlan* plan;
    std::span<const uint32_t> earlier;  // Its predecessors among the others.
  };

  // Whether `graph` holds what the tasks would enqueue in this run.
  [[nodiscard]] bool is_current(const RunState& run) const;
  void note_capture(const RunState& run);

  std::span<Task> tasks;
  std::span<void*> addresses;  // Of every task's views, as captured.
  uint64_t kernel_count = 0;
  uint64_t expected_ns = 0;
  platform::DeviceGraph* graph = nullptr;
  bool is_captured = false;
  bool has_failed = false;  // It could not be captured, so its tasks are better launched apart.
  uint32_t run_scalar_count = 0;
  uint64_t run_scalars[RONDO_MAX_SCALARS];
};

}  // namespace rondo
