// Tells core 0, for the price of one load a task, that time has passed while it ran tasks by
// itself.
//
// Core 1 is idle then. It naps, and at each look ages the timer, which core 0 restarts when it sees
// that. If the timer is still aged at the next look, core 0 is stuck in something long or has
// stopped, and the timer expires.
#pragma once

#include <atomic>

#include "base/assert.h"
#include "base/tuning.h"
#include "platform.h"

namespace rondo {

class StallTimer {
 public:
  static constexpr uint32_t kCore = 1;

  // Relaxed: the state orders no other memory.
  [[nodiscard]] bool is_fresh() const { return state_.load(std::memory_order_relaxed) == kFresh; }
  [[nodiscard]] bool has_expired() const {
    return state_.load(std::memory_order_relaxed) == kExpired;
  }

  // Sequentially consistent with core 1's going to sleep.
  void restart(platform::Chip& chip) {
    RONDO_ASSERT(platform::chip_info(chip).core_count > kCore);
    if (state_.exchange(kFresh) == kExpired) platform::wake_core(chip, kCore);
  }

  // For core 1: how long it may sleep, or 0 if the timer has just expired.
  uint64_t look(const platform::Chip& chip) {
    uint32_t state = state_.load();
    if (state == kExpired) return platform::kForever;
    const uint64_t now = platform::pacing_now_ns(chip);
    if (now < next_look_ns_) return next_look_ns_ - now;
    next_look_ns_ = now + tuning::kStallPeriodNs;
    const bool was_aged = state == kAged;
    return state_.compare_exchange_strong(state, was_aged ? kExpired : kAged) && was_aged
               ? 0
               : tuning::kStallPeriodNs;
  }

  // Only while core 1 cannot look.
  void reset() {
    state_.store(kExpired);
    next_look_ns_ = 0;
  }

 private:
  static constexpr uint32_t kExpired = 0, kFresh = 1, kAged = 2;

  alignas(kCacheLine) std::atomic<uint32_t> state_{kExpired};
  uint64_t next_look_ns_ = 0;
};

}  // namespace rondo
