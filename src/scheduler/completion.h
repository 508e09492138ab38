// The handle of a deferral, which leads to its task.
//
// A kernel that defers and then throws may never have handed its completion to anyone, so the run
// must be able to give it up. But some thread may have it after all, and complete it when the task,
// the run and even the worker are gone. So completions lie in a table that lasts as long as the
// process, and a handle bears the generation of its entry, which goes up when one is given up.
#pragma once

#include <atomic>

#include "scheduler/task_slot.h"

namespace rondo {

class alignas(16) Completion {
 public:
  // What the deferring block keeps, to give up just its own use of the entry.
  struct Receipt {
    Completion* entry = nullptr;
    uint32_t state = 0;

    [[nodiscard]] rondo_completion* handle() const;
    // Whether the completion has been neither completed nor asked about.
    [[nodiscard]] bool is_unheard_of() const { return entry->state_.load() == state; }
    // True if it was still unheard of, and now never reaches its task.
    [[nodiscard]] bool give_up() const;
  };

  // With a null entry if memory is out. `salt` tells the blocks of one task apart.
  static Receipt open(TaskSlotState& task, uint32_t salt);

  // The task, or null if the completion was given up. From now on it never is.
  static TaskSlotState* hold(const rondo_completion* handle);
  // The same, and frees the entry.
  static TaskSlotState* close(rondo_completion* handle);

 private:
  // The count of uses << 6 | the phase << 4 | the generation. Sequentially consistent.
  std::atomic<uint32_t> state_{0};
  TaskSlotState* task_ = nullptr;  // The kernel's own hand-over of the handle publishes it.
};

}  // namespace rondo
