// The thread that notices marks being reached.
//
// A callback in the stream would hold up the work behind it, so this thread asks instead. It naps
// between questions while marks are outstanding, and otherwise sleeps until it is asked to step.
#pragma once

#include "devices.h"
#include "onboard/cuda/driver.h"
#include "onboard/spawn.h"

namespace rondo::platform::cuda {

class Poller {
 public:
  // `context` stays current on the thread.
  Status start(Chip& chip, const DeviceProgram& program, Context context, rondo_error* error);
  void stop();
  void request_step();

  [[nodiscard]] bool is_this_thread() const { return thread_.load() == thread_id(); }

  // Kernels that this thread calls see the floating-point mode and signal mask of the run's caller.
  // These two do nothing on other threads, which have them already.
  void act_as_caller(const Caller& caller);
  void stop_acting();

 private:
  enum : uint32_t { kAsleep, kAwake, kRequested };

  void poll();

  Chip* chip_ = nullptr;  // Set while there is a thread.
  DeviceProgram program_{};
  Context context_ = nullptr;
  SystemThread handle_;
  bool is_acting_ = false;  // The thread's own.
  // All sequentially consistent.
  std::atomic<uintptr_t> thread_{0};
  std::atomic<bool> is_stopping_{false};
  std::atomic<uint32_t> has_started_{0};
  std::atomic<uint32_t> state_{kAsleep};
};

}  // namespace rondo::platform::cuda
