// Ctrl-C while the main thread is in the runtime, where Python's own handler cannot run.
#pragma once

#include <atomic>
#include <csignal>

#include "interpreter.h"

namespace rondo::python {

// A run's own token, so that Ctrl-C cancels no other.
class Cancellation {
 public:
  explicit Cancellation(const rondo_api& api);
  ~Cancellation() { api_.cancel_token_destroy(token_); }
  Cancellation(const Cancellation&) = delete;
  Cancellation& operator=(const Cancellation&) = delete;

  // Safe in a signal handler.
  void trigger();
  [[nodiscard]] bool is_triggered() const { return is_triggered_.load(); }
  [[nodiscard]] rondo_cancel_token* token() const { return token_; }

 private:
  const rondo_api& api_;
  rondo_cancel_token* token_ = nullptr;
  std::atomic<bool> is_triggered_{false};
};

// While it lives, SIGINT triggers the token, and then reaches Python as usual. It does nothing off
// the main thread, or if the program has a handler of its own. Made and destroyed with the GIL.
class CancelOnInterrupt {
 public:
  explicit CancelOnInterrupt(Cancellation& cancellation);
  ~CancelOnInterrupt();
  CancelOnInterrupt(const CancelOnInterrupt&) = delete;
  CancelOnInterrupt& operator=(const CancelOnInterrupt&) = delete;

  // Lets Python handle its signals. An event loop's handler only asks the loop to stop, which it
  // cannot do while this thread blocks, so KeyboardInterrupt is then raised here.
  void raise_if_interrupted() const;

 private:
  static void handle(int signal);

  // Both are sequentially consistent: either the destructor sees the handler, which may be on any
  // thread, or the handler does not see the guard.
  static inline std::atomic<CancelOnInterrupt*> innermost_{nullptr};
  static inline std::atomic<int> handlers_running_{0};

  Cancellation& cancellation_;
  CancelOnInterrupt* outer_ = nullptr;
  struct sigaction replaced_ {};
  std::atomic<bool> was_interrupted_{false};
  bool is_active_ = false;
  bool restores_ = false;
};

}  // namespace rondo::python
