// Deferred tasks that have been completed on bare metal, and that the next core to look will
// retire. Adding one takes no lock and never waits, so an interrupt handler may do it.
#pragma once

#include <utility>

#include "scheduler/task_slot.h"

namespace rondo {

// Sequentially consistent, for the same reason as ReadyQueue's tail.
class CompletedTasks {
 public:
  template <class WakeCores>
  void add(TaskSlotState& task, WakeCores wake_cores) {
    adders_.fetch_add(1);
    TaskSlotState* first = first_.load();
    do task.set_next_ready(first);
    while (!first_.compare_exchange_weak(first, &task));
    wake_cores();
    adders_.fetch_sub(1);
  }

  [[nodiscard]] bool any() const { return kIsBare && first_.load() != nullptr; }

  template <class Retire>
  void drain(Retire retire) {
    if (!any()) return;
    for (TaskSlotState* next = first_.exchange(nullptr); next != nullptr;)
      retire(*std::exchange(next, next->next_ready()));
  }

  // A run can end while another processor is still waking cores for its last task.
  void await_adders() const {
    while (kIsBare && adders_.load() != 0) relax();
  }

 private:
  std::atomic<TaskSlotState*> first_{nullptr};
  std::atomic<uint32_t> adders_{0};
};

}  // namespace rondo
