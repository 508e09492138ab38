// Tells core 0, for the price of one load a task, that time has passed while it ran tasks by
// itself.
//
// Core 1 is idle then. It naps, and rings at every look; if a ring is still unanswered at the next
// look, core 0 is stuck in something long, or has stopped, and the watch goes off.
#pragma once

#include <atomic>

#include "platform.h"

namespace rondo {

class Watch {
 public:
  static constexpr uint32_t kCore = 1;
  static constexpr uint64_t kPeriodNs = 250'000;

  // Relaxed: the state orders no other memory.
  [[nodiscard]] bool quiet() const { return state_.load(std::memory_order_relaxed) == kQuiet; }
  [[nodiscard]] bool off() const { return state_.load(std::memory_order_relaxed) == kOff; }

  // Answers a ring, or starts the watch. Sequentially consistent with the watcher's going to sleep.
  void wind(platform::Chip& chip) {
    if (state_.exchange(kQuiet) == kOff) platform::wake_core(chip, kCore);
  }

  // The watcher's: how long it may sleep, or 0 if the watch has just gone off.
  uint64_t look() {
    uint32_t state = state_.load();
    if (state == kOff) return platform::kForever;
    const uint64_t now = platform::now_ns();
    if (now < next_look_ns_) return next_look_ns_ - now;
    next_look_ns_ = now + kPeriodNs;
    const bool unanswered = state == kRinging;
    return state_.compare_exchange_strong(state, unanswered ? kOff : kRinging) && unanswered
               ? 0
               : kPeriodNs;
  }

 private:
  static constexpr uint32_t kOff = 0, kQuiet = 1, kRinging = 2;

  alignas(kCacheLine) std::atomic<uint32_t> state_{kOff};
  uint64_t next_look_ns_ = 0;
};

}  // namespace rondo
