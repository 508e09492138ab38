// Tickets in the order in which their tasks should start: a pairing heap, which allocates nothing.
#pragma once

#include "scheduler/task_plan.h"

namespace rondo {

class TicketHeap {
 public:
  [[nodiscard]] Ticket* top() const { return root_; }
  [[nodiscard]] TaskPlan* first() const { return root_ != nullptr ? root_->plan : nullptr; }
  void insert(Ticket& ticket);
  void remove(Ticket& ticket);

 private:
  Ticket* root_ = nullptr;
};

}  // namespace rondo
