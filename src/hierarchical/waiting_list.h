// The ready tasks that wait for a child, by priority and then in order of arrival.
//
// An idle child waits for the first task that could use it, even a group that needs others too. So
// a group never starves, and since all children see one order, two never hold half each.
//
// A task has a ticket in the heap of each child that it names, or one in a heap that all share. So
// no child looks through tasks that it could not take, however many wait.
#pragma once

#include "base/array.h"
#include "scheduler/ticket_heap.h"

namespace rondo {

inline bool may_run_on(const Member& member, uint32_t child) {
  return member.cubes.empty() ||
         std::binary_search(member.cubes.begin(), member.cubes.end(), child);
}

class WaitingList {
 public:
  [[nodiscard]] bool create(const Allocator& allocator, uint32_t child_count) {
    return heaps_.create(allocator, child_count + 1);
  }

  [[nodiscard]] bool empty() const { return size_ == 0; }
  void add(TaskPlan& plan);
  void remove(TaskPlan& plan);
  [[nodiscard]] TaskPlan* first_for(uint32_t child) const;
  TaskPlan* take_any();  // Null if it is empty.

 private:
  Array<TicketHeap> heaps_;  // By child, and then the shared one.
  uint64_t size_ = 0;
  uint64_t arrivals_ = 0;
};

}  // namespace rondo
