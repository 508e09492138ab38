// The handle of a deferral, which leads to its task.
//
// A kernel that defers and then fails may never have handed its completion to anyone, and a timeout
// must end a run whose completion never comes. So the run must be able to give one up. But some
// thread may have it after all, and complete it when the task, the run and even the worker are
// gone. So completions lie in a table that lasts as long as the process, and a handle bears the
// generation of its entry, which goes up when one is given up.
#pragma once

#include <atomic>

#include "base/function_ref.h"
#include "scheduler/task_slot.h"

namespace rondo {

class alignas(16) Completion {
 public:
  // What the deferring block keeps, to speak of just its own use of the entry.
  struct Receipt {
    Completion* entry = nullptr;
    uint32_t state = 0;

    [[nodiscard]] rondo_completion* handle() const;
    // Its kernel has failed.
    void doubt() const;
  };

  static uint32_t new_owner();
  // With a null entry if memory is out. `salt` tells the blocks of one task apart.
  static Receipt open(TaskSlotState& task, uint32_t owner, uint32_t salt);
  // Gives up the owner's completions that have been neither completed nor asked about, or only the
  // doubted ones among them, and calls `end` with the task of each.
  static void give_up(uint32_t owner, bool only_doubted, FunctionRef<void(TaskSlotState&)> end);

  // The task, or null if the completion was given up. From now on it never is.
  static TaskSlotState* hold(const rondo_completion* handle);
  // The same, and frees the entry.
  static TaskSlotState* close(rondo_completion* handle);

 private:
  // The count of uses << 7 | whether it is doubted << 6 | the phase << 4 | the generation.
  // Sequentially consistent.
  std::atomic<uint32_t> state_{0};
  std::atomic<uint32_t> owner_{0};  // 0 while it is free. The same, and it publishes the task.
  TaskSlotState* task_ = nullptr;   // The kernel's own hand-over of the handle publishes it.
};

}  // namespace rondo
