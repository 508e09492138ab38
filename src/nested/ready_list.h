// One core's ready nested tasks, most urgent first. Among equals its owner takes the newest, which
// keeps a recursion depth first, and so its memory small. Others take the oldest, which in a
// recursion is the largest, so they seldom come back.
//
// It has a lock, since few of a recursion's tasks pass through it; see
// NestedExecutor::is_stocked().
#pragma once

#include "nested/nested_task.h"

namespace rondo {

// One block that a core has claimed.
struct NestedClaim {
  NestedTask* task = nullptr;
  uint32_t block = 0;
};

class ReadyList {
 public:
  void add(NestedTask& task) {
    const Lock lock(mutex_);
    task.previous = nullptr;
    if (last_ != nullptr && last_->priority > task.priority) task.previous = last_;
    for (task.next = next_of(task.previous);
         task.next != nullptr && task.next->priority > task.priority; task.next = task.next->next)
      task.previous = task.next;
    next_of(task.previous) = previous_of(task.next) = &task;
    publish(size() + 1);
  }

  template <class Predicate>
  NestedClaim take(bool is_owner, Predicate suits) {
    if (size() == 0) return {};
    const Lock lock(mutex_);
    NestedTask* const task = find(is_owner, suits);
    if (task == nullptr) return {};
    const uint32_t block = task->next_block++;
    if (task->next_block == task->block_count()) {
      next_of(task->previous) = task->next;
      previous_of(task->next) = task->previous;
      publish(size() - 1);
    }
    return {task, block};
  }

  template <class Predicate>
  bool has(Predicate suits) {
    if (size() == 0) return false;
    const Lock lock(mutex_);
    return find(false, suits) != nullptr;
  }

  // Sequentially consistent with the counts of sleeping cores and waiting kernels.
  [[nodiscard]] uint32_t size() const { return size_.load(); }
  // If it is not empty. Relaxed: it only says where to look first.
  [[nodiscard]] int32_t best_priority() const { return best_.load(std::memory_order_relaxed); }

 private:
  NestedTask*& next_of(NestedTask* task) { return task != nullptr ? task->next : first_; }
  NestedTask*& previous_of(NestedTask* task) { return task != nullptr ? task->previous : last_; }

  template <class Predicate>
  NestedTask* find(bool is_owner, Predicate& suits) const {
    const bool from_last = !is_owner && first_ != nullptr && first_->priority == last_->priority;
    NestedTask* task = from_last ? last_ : first_;
    while (task != nullptr && !suits(*task)) task = from_last ? task->previous : task->next;
    return task;
  }

  void publish(uint32_t size) {
    if (first_ != nullptr) best_.store(first_->priority, std::memory_order_relaxed);
    size_.store(size);
  }

  std::atomic<uint32_t> size_{0};
  std::atomic<int32_t> best_{0};
  Mutex mutex_;  // Guards the list.
  NestedTask* first_ = nullptr;
  NestedTask* last_ = nullptr;
};

}  // namespace rondo
