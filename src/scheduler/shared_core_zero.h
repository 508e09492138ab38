// Core 0 while runs overlap. Each run has a calling thread, and one of them at a time is core 0, so
// that no two running kernels share a core's number. It goes to the most urgent claim, and among
// equals to the oldest.
//
// On a modelled chip, where each run plays a model of its own, it is the right to call any kernel.
#pragma once

#include "base/mutex.h"
#include "base/tuning.h"

namespace rondo {

// A run's priority and that of its best ready task, together.
using Urgency = int64_t;
constexpr Urgency kNoUrgency = INT64_MIN;
constexpr Urgency kUtmostUrgency = INT64_MAX;

// What one thread sleeps on. It arms the bell and then looks for news, while others make news and
// then ring, all with sequentially consistent operations, so no wake-up is lost.
class Bell {
 public:
  void arm() { is_armed_.store(1); }
  void disarm() { is_armed_.store(0); }
  [[nodiscard]] bool is_armed() const { return is_armed_.load() != 0; }
  void sleep(uint64_t patience_ns) { platform::sleep_on(is_armed_, 1, patience_ns); }
  void ring() {
    if (is_armed() && is_armed_.exchange(0) != 0) platform::wake_all(is_armed_);
  }

 private:
  std::atomic<uint32_t> is_armed_{0};
};

class SharedCoreZero {
 public:
  class Claimant {
   public:
    Bell bell;  // Rung when it gets the core, and when another wants it.

   private:
    friend SharedCoreZero;

    Claimant* next_ = nullptr;
    Urgency urgency_ = kNoUrgency;  // Other than that while it is listed.
    uint64_t since_ns_ = 0;
    bool is_waiting_ = false;
  };

  // `chip` is woken for a holder that sleeps as the port's core 0.
  explicit SharedCoreZero(platform::Chip& chip) : chip_(chip) {}

  // True if the claimant has the core. Otherwise it will get it, unless it gives up first.
  bool claim(Claimant& claimant, Urgency urgency);
  void acquire(Claimant& claimant, Urgency urgency);  // Blocks.
  void give_up(Claimant& claimant);                   // The core, or the claim to it.
  // It may return early. If it is false, the claim stands.
  bool acquire_within(Claimant& claimant, Urgency urgency, uint64_t patience_ns);
  // Gives it to the best other claim, and claims it again. True if it is still the holder's.
  bool yield(Claimant& holder, Urgency urgency);
  void hand_over(Claimant& from, Claimant& to);  // Between runs of one thread.

  // A thread that waits for its tasks takes time to wake. Another may claim for it meanwhile, so
  // that a less urgent run does not get ahead.
  void set_waiting(Claimant& claimant, bool is_waiting);
  void claim_if_waiting(Claimant& claimant, Urgency urgency);
  // For a thread that turns to another run, and so could not give the core back. It keeps the core
  // if it has it, but no claim, and nobody claims for it. Returns whether it was waiting.
  [[nodiscard]] bool stop_claiming(Claimant& claimant);

  // These two are sequentially consistent with the bells.
  [[nodiscard]] bool is_held_by(const Claimant& claimant) const {
    return holder_.load() == &claimant;
  }
  [[nodiscard]] bool is_wanted() const { return best_urgency_.load() != kNoUrgency; }
  // For the holder. Among equals it keeps the core until another has waited for `slice_ns`.
  [[nodiscard]] bool should_yield(Urgency own, uint64_t slice_ns) const;

 private:
  // These have the lock.
  void list(Claimant& claimant, Urgency urgency);
  void unlist(Claimant& claimant);
  void grant();
  void publish();

  platform::Chip& chip_;
  Mutex mutex_;                // Guards the claimants, and changes to the rest.
  Claimant* first_ = nullptr;  // Oldest first.
  std::atomic<Claimant*> holder_{nullptr};
  std::atomic<Urgency> best_urgency_{kNoUrgency};
  // Relaxed: they only say when to yield.
  std::atomic<uint64_t> oldest_claim_ns_{0};
  std::atomic<uint64_t> granted_ns_{0};
};

}  // namespace rondo
