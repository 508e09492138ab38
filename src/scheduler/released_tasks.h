// Tasks that have become ready at one moment, to be handed on most urgent first. Were they handed
// on as they came, an idle core could start an ordinary one before the urgent one had been shown.
#pragma once

#include "scheduler/task_plan.h"
#include "scheduler/task_set.h"

namespace rondo {

class ReleasedTasks {
 public:
  static int32_t priority_of(const TaskSlotState& task) {
    const TaskPlan* plan = launch_of(task).plan;
    return plan == nullptr ? 0 : plan->priority;
  }

  void add(TaskSlotState& task) {
    task.set_next_ready(nullptr);
    if (last_ == nullptr) {
      first_ = &task;
    } else {
      last_->set_next_ready(&task);
      is_sorted_ = is_sorted_ && priority_of(*last_) >= priority_of(task);
    }
    last_ = &task;
  }

  // The list, linked by next_ready(). Equal priorities keep their order.
  [[nodiscard]] TaskSlotState* sorted() const { return is_sorted_ ? first_ : sort(first_); }

  // Null unless there is exactly one.
  [[nodiscard]] TaskSlotState* only() const { return first_ == last_ ? first_ : nullptr; }

 private:
  static TaskSlotState* sort(TaskSlotState* list);

  TaskSlotState* first_ = nullptr;
  TaskSlotState* last_ = nullptr;
  bool is_sorted_ = true;
};

}  // namespace rondo
