// Stamps for a run's records. Two reads of the system's clock would cost more than a cheap task, so
// where the processor's own counter is sound it is read instead, and scaled when the run is over.
#pragma once

#include "platform.h"

namespace rondo::trace {

using Ticks = uint64_t;

class Clock {
 public:
  void start(const platform::Chip* modelled);  // Null for wall time.
  void stop();

  // On a modelled chip, only for the thread whose step it is.
  [[nodiscard]] Ticks now() const {
    if (uses_counter_) return read_counter();
    return modelled_ != nullptr ? platform::device_now_ns(*modelled_) : platform::now_ns();
  }

  // ---- Once it has stopped ----

  [[nodiscard]] uint64_t start_ns() const { return start_.ns; }
  [[nodiscard]] uint64_t length_ns() const { return stop_.ns - start_.ns; }
  // From the start, and never past the stop.
  [[nodiscard]] uint64_t elapsed_ns(Ticks ticks) const;

  // The stamp of a time that device_now_ns() gave.
  [[nodiscard]] Ticks ticks_at(uint64_t ns) const;

 private:
  struct Instant {
    Ticks ticks;
    uint64_t ns;
  };

  static Ticks read_counter() {
    Ticks ticks = 0;
#if defined(__x86_64__)
    ticks = __builtin_ia32_rdtsc();
#endif
    return ticks;
  }
  [[nodiscard]] Instant read_both() const;

  const platform::Chip* modelled_ = nullptr;
  bool uses_counter_ = false;
  Instant start_{};
  Instant stop_{};
  double ns_per_tick_ = 1;
};

}  // namespace rondo::trace
