// Judges, a stretch of tasks at a time, whether sharing out a replay in order would pay.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/tuning.h"

namespace rondo {

class SlowdownDetector {
 public:
  // `typical_task_ns` is what earlier runs measured.
  SlowdownDetector(uint32_t task_count, uint64_t typical_task_ns, uint64_t now_ns)
      : stamp_ns_(now_ns) {
    // Sharing out lasts for the rest of the run, and makes cheap tasks several times dearer. So
    // cold
    // caches must not bring it about where the tasks have been cheap before.
    if (typical_task_ns <= tuning::kCheapTaskNs)
      allowance_ns_ = std::min(tuning::kAllowanceNsATask * task_count, tuning::kLargestAllowanceNs);
  }

  bool is_slow(uint32_t done, uint64_t now_ns) {
    const uint64_t elapsed = now_ns - std::exchange(stamp_ns_, now_ns);
    const uint64_t cheap =
        std::max(tuning::kWakeUpNs, tuning::kCheapTaskNs * (done - std::exchange(done_, done)));
    const uint64_t overrun = elapsed - std::min(elapsed, cheap);
    if (overrun <= allowance_ns_) {
      allowance_ns_ -= overrun;
      return was_slow_ = false;
    }
    // One slow stretch may be an interrupt.
    return std::exchange(was_slow_, true) || elapsed > tuning::kHopelessStretchNs;
  }

  [[nodiscard]] bool was_slow() const { return was_slow_; }

 private:
  uint64_t stamp_ns_;
  uint64_t allowance_ns_ = 0;
  uint32_t done_ = 0;
  bool was_slow_ = false;
};

}  // namespace rondo
