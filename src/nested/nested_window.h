// The unfinished tasks of one kernel, and the order among them.
//
// They are few, so each new task is compared with all of them. That needs no index to set up, which
// a kernel that makes two tasks could not pay for. Only the kernel's thread adds tasks and takes
// back their places; any thread ends them.
#pragma once

#include "nested/nested_task.h"

namespace rondo {

class NestedWindow {
 public:
  // What a new task must wait for.
  struct Order {
    WindowMask awaited = 0;
    WindowMask excluded = 0;
  };

  // ---- For the kernel's thread ----

  // The places that are taken, also by tasks that have ended since reclaim().
  [[nodiscard]] WindowMask taken() const { return taken_; }
  [[nodiscard]] bool has_had_tasks() const { return has_had_tasks_; }
  [[nodiscard]] bool is_full() const { return taken_ == ~WindowMask{0}; }
  // Sequentially consistent with the count of waiting kernels. It publishes the tasks' work too.
  [[nodiscard]] WindowMask unfinished() const { return unfinished_.load(); }

  // Frees the places of the tasks that have ended, and returns them.
  WindowMask reclaim(NestedMemory::Cache& cache);

  // Adds the tasks that one more use conflicts with. It awaits none of `manual_scope`.
  void infer(const NestedUse& use, uint64_t manual_scope, Order& order) const;
  [[nodiscard]] WindowMask find(uint64_t number) const;
  [[nodiscard]] WindowMask users_of(Reach reach) const;

  // Gives it a free place. True if it may start.
  bool add(NestedTask& task, Order order);

  // The kernel has returned. False if all its tasks have ended; otherwise the last of them reports
  // it, but not before `hold()` has been called.
  template <class Hold>
  bool close(Hold hold) {
    const Lock lock(mutex_);
    is_closed_ = unfinished() != 0;
    if (is_closed_) hold();
    return is_closed_;
  }

  // ---- For any thread ----

  struct Ending {
    NestedTask* released;  // Linked by `next`.
    bool is_last;          // If not, the window may be gone by now.
  };
  Ending end(NestedTask& task);

 private:
  bool admit(NestedTask& task);

  WindowMask taken_ = 0;
  bool has_had_tasks_ = false;
  bool is_closed_ = false;
  Mutex mutex_;  // Guards `is_closed_`, `waiting_`, and changes to `unfinished_`.
  std::atomic<WindowMask> unfinished_{0};
  WindowMask waiting_ = 0;            // Those that may not start yet.
  NestedTask* tasks_[kNestedWindow];  // Set only at the places that are taken.
};

}  // namespace rondo
