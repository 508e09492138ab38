// A call that can pause: a kernel that waits at a barrier, or a core that follows a lane. It has a
// thread, because kernels in Go or Python need a thread's own stack, but that thread and its
// resumer never run together.
#pragma once

#include <atomic>
#include <cstdint>

#include "onboard/spawn.h"
#include "platform.h"

namespace rondo::sim {

class Coroutine {
 public:
  // Starts the thread unless it exists. 0 or an errno.
  int prepare(void (*body)(void*), void* context, const platform::ThreadOptions& options,
              uint32_t core);

  // Runs the body, from its start or its last pause. True if it has returned. The body starts with
  // the resumer's floating-point mode and signal mask.
  bool resume();

  // For the body.
  void pause();

  // Joins the thread, if there is one. The body is not paused.
  void stop();

  // 0 before prepare(). Any thread.
  [[nodiscard]] uintptr_t thread_id() const { return thread_id_.load(); }

 private:
  enum Baton : uint32_t { kWithResumer, kWithBody, kStopping };

  void pass(Baton to);
  void await_change_from(Baton held);

  // Sequentially consistent: passing it hands over all of the chip's state.
  std::atomic<uint32_t> baton_{kWithResumer};
  std::atomic<uintptr_t> thread_id_{0};
  platform::SystemThread thread_;
  void (*body_)(void*) = nullptr;
  void* context_ = nullptr;
  platform::ThreadOptions options_;
  platform::Caller resumer_;
  uint32_t core_ = 0;
  bool is_paused_ = false;
};

}  // namespace rondo::sim
