// Making a thread look like a run's caller.
//
// A program that a kernel starts inherits the signal mask of the kernel's thread, and neither
// posix_spawn nor vfork has a hook that could change that. So a thread of ours has the caller's
// mask while it works on a run, and blocks the application's signals at all other times.
#pragma once

#include "base/cpu.h"
#include "platform.h"

namespace rondo::platform {

inline void act_as(const Caller& caller) {
  set_float_mode(caller.float_mode);
  set_blocked_signals(caller.blocked_signals);
}

// The thread that has a chip's turn: the caller, a thread that waits for a started run, or the
// driver. Only the driver is ours, so only its signal mask changes.
class CoreZero {
 public:
  void become_driver() { driver_.store(thread_pointer(), std::memory_order_relaxed); }

  void begin_run(const Caller* starter) {
    mode_before_ = float_mode();
    is_driver_ = starter != nullptr && driver_.load(std::memory_order_relaxed) == thread_pointer();
    if (starter != nullptr) set_float_mode(starter->float_mode);
    if (is_driver_) set_blocked_signals(starter->blocked_signals);
  }

  void end_run() const {
    if (is_driver_) block_own_signals();
    set_float_mode(mode_before_);
  }

 private:
  std::atomic<void*> driver_{nullptr};  // Relaxed: a thread needs only to see its own store.
  FloatMode mode_before_ = 0;
  bool is_driver_ = false;
};

}  // namespace rondo::platform
