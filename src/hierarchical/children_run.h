// What the children's executor keeps for each run in progress. Its lock guards all but the checker,
// which is the submitting thread's.
#pragma once

#include "hierarchical/child_task.h"
#include "hierarchical/order.h"
#include "hierarchical/waiting_list.h"
#include "scheduler/task_set.h"

namespace rondo {

struct ChildrenRun {
  explicit ChildrenRun(RunState& run) : state(run) {}

  static ChildrenRun& of(const RunState& run) {
    return *static_cast<ChildrenRun*>(run.of_children);
  }
  static ChildrenRun& of(const TaskPlan& plan) { return of(*plan.task->set->run); }

  RunState& state;
  ChildrenRun* next = nullptr;
  ChildrenRun* next_in_progress = nullptr;  // The one whose task started longest ago comes first.

  ChildTaskChecker checker;
  WaitingList waiting;
  uint32_t busy_count = 0;        // Of the children that have its tasks.
  rondo_call_config inherited{};  // The part of its config that its children's tasks get.
  platform::FloatMode float_mode = 0;
  uint64_t cancelled_ns = 0;    // When its token was first seen triggered, or kForever.
  uint64_t passed_over_ns = 0;  // Since when other runs' tasks have started ahead of its, or 0.
  DeviceTotals device_work{};
};

}  // namespace rondo
