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

// The thread that has a chip's turn: the caller, a thread that waits for a started run, or a
// driver. Only a driver is ours, and the worker sets its signal mask.
class CoreZero {
 public:
  void begin_run(const Caller* starter) {
    mode_before_ = float_mode();
    if (starter != nullptr) set_float_mode(starter->float_mode);
  }

  void end_run() const { set_float_mode(mode_before_); }

 private:
  FloatMode mode_before_ = 0;
};

}  // namespace rondo::platform
