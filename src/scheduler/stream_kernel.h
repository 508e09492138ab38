// The side of a kernel that runs on devices, and what has been learnt about it.
#pragma once

#include <rondo/kernel.h>

#include <algorithm>
#include <atomic>

namespace rondo {

struct StreamKernel {
  rondo_kernel_fn fn;
  void* user_data;
  char* scratch;  // Its own, or null. Calls of stream functions never overlap.
  bool runs_on_cores_too;

  // Relaxed: whichever thread issues or collects work writes them, and they only guide choices.
  std::atomic<bool> can_be_captured;
  std::atomic<uint32_t> device_ns;     // A running mean; 0 until it has been timed.
  std::atomic<uint64_t> device_bytes;  // The same of those tasks' views.
  uint32_t until_timed;                // For the thread that issues.

  // For the submitter, as it chooses between cores and devices.
  uint64_t core_bytes;  // A running mean of the views of its tasks on cores.
  uint64_t forgone_ns;  // What it has lost by staying with its data, since that last moved.
  bool is_tried_on_core;
};

// One step of a running mean.
constexpr uint64_t blend(uint64_t mean, uint64_t sample) { return mean - mean / 4 + sample / 4; }

// The time of a task with `bytes` of views, if those with `mean_bytes` took `mean_ns`. It is 0 only
// if that is.
inline uint64_t scaled_ns(uint64_t mean_ns, uint64_t mean_bytes, uint64_t bytes) {
  if (mean_ns == 0 || mean_bytes == 0) return mean_ns;
  constexpr double kLongestNs = 1e12;
  const double ratio = static_cast<double>(bytes) / static_cast<double>(mean_bytes);
  return static_cast<uint64_t>(std::clamp(static_cast<double>(mean_ns) * ratio, 1.0, kLongestNs));
}

}  // namespace rondo
