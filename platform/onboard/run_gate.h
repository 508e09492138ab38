// Hands a caller's floating-point mode and signal mask to the cores, with no work for each task.
//
// A core takes tasks only while it holds a pass. It takes the caller's state on with the pass, and
// blocks the signals again when it gives the pass up: before it sleeps, or when the gate closes. A
// run opens the gate, and at its end closes it and waits for the passes. So no core is left with a
// mask that the application has since changed, or with a mode that a kernel set.
//
// That costs each thread a system call or two, which is more than a whole small run. When runs
// come faster than one each kOpeningNs, they therefore share an opening for that long, provided
// that they come from one thread in one mode. Cores then check their mode between tasks.
#pragma once

#include "platform.h"

namespace rondo::platform {

class RunGate {
 public:
  // For core 0.
  void begin_run(const Caller* starter);
  void end_run();

  // One for each other core.
  class Pass {
   public:
    explicit Pass(RunGate& gate) : gate_(gate) {}
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass() { give_up(); }

    // Gets or gives up the pass, as the gate asks. True if the core may take tasks.
    bool renew() {
      if (!is_held_) return gate_.is_running_.load(std::memory_order_relaxed) && take();
      if (!gate_.is_open_.load(std::memory_order_relaxed)) give_up();
      return is_held_;
    }
    void give_up();

    // While it is held.
    [[nodiscard]] bool spans_runs() const { return gate_.is_shared_; }
    void restore_float_mode() const { set_float_mode(gate_.caller_.float_mode); }

   private:
    bool take();

    RunGate& gate_;
    bool is_held_ = false;
  };

 private:
  void close();
  void return_pass();

  // Sequentially consistent: take() counts itself and then reads `is_open_`, while close() clears
  // that and then reads the count. Relaxed loads are only hints to try one or the other.
  alignas(kCacheLine) std::atomic<bool> is_open_{false};
  // These two change only while the gate is closed and no pass is held.
  bool is_shared_ = false;
  Caller caller_;

  alignas(kCacheLine) std::atomic<uint32_t> pass_count_{0};
  std::atomic<bool> closer_sleeps_{false};

  // Keeps a core that wakes between runs from taking a pass through a shared opening.
  alignas(kCacheLine) std::atomic<bool> is_running_{false};
  // Core 0's own.
  void* opener_ = nullptr;      // The thread that `caller_` was read from; null for a started run.
  uint64_t paid_until_ns_ = 0;  // When the openings so far would end, at kOpeningNs each.
};

}  // namespace rondo::platform
