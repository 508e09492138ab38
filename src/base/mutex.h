// The lock of the paths that a plain task never takes. It spins briefly, then sleeps.
#pragma once

#include <atomic>

#include "base/cpu.h"
#include "platform.h"

namespace rondo {

class Mutex {
 public:
  void lock() {
    if (!try_lock()) contend();
  }

  void unlock() {
    // Release pairs with the acquires in try_lock() and contend().
    if (state_.exchange(kFree, std::memory_order_release) == kContended) platform::wake_any(state_);
  }

 private:
  static constexpr uint32_t kFree = 0, kHeld = 1, kContended = 2;

  bool try_lock() {
    uint32_t expected = kFree;
    // Acquire pairs with the release in unlock().
    return state_.compare_exchange_strong(expected, kHeld, std::memory_order_acquire);
  }

  [[gnu::noinline]] void contend() {
    for (int spins = 0; spins < 200; ++spins) {
      relax();
      if (state_.load(std::memory_order_relaxed) == kFree && try_lock()) return;
    }
    // Acquire pairs with the release in unlock().
    while (state_.exchange(kContended, std::memory_order_acquire) != kFree) {
      platform::sleep_on(state_, kContended, platform::kForever);
    }
  }

  std::atomic<uint32_t> state_{kFree};
};

class Lock {
 public:
  explicit Lock(Mutex& mutex) : mutex_(mutex) { mutex_.lock(); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() { mutex_.unlock(); }

 private:
  Mutex& mutex_;
};

}  // namespace rondo
