// A bound kernel, and what has been learnt about its cost.
#pragma once

#include <rondo/kernel.h>

#include <algorithm>

#include "base/tuning.h"
#include "scheduler/stream_kernel.h"

namespace rondo {

class Executor;
class Scheduler;

// Used only by the thread that has the worker's turn.
struct KernelProfile {
  // Timed on another core, an empty kernel can take this long from cache misses alone.
  static constexpr uint64_t kCostlyNs = 700;

  // Tasks that must go through the scheduler before one may run on the submitting thread.
  uint32_t distrust = 256;
  uint32_t typical_ns = 0;  // 0 until it has been timed.
  uint32_t in_flight = 0;
  bool was_submitted = false;  // Kept for the runtime's own kernel, which is otherwise not shown.

  // Distrust lasts about as long as the handing-off takes to cost what running inline could have
  // lost, so a kernel that is only sometimes slow stays in the scheduler.
  void observe(uint64_t ns) {
    if (ns > kCostlyNs)
      distrust =
          std::max(distrust, static_cast<uint32_t>(std::min<uint64_t>(64 + ns / 64, 1U << 20)));
    // The cap keeps one interrupt from making a cheap kernel look dear.
    const uint64_t capped =
        std::min<uint64_t>(ns, typical_ns == 0 ? 1U << 30 : 4 * uint64_t{typical_ns});
    const uint64_t blended = typical_ns == 0 ? capped : (3 * uint64_t{typical_ns} + capped) / 4;
    typical_ns = static_cast<uint32_t>(std::clamp<uint64_t>(blended, 1, 1U << 30));
  }
};

// A `core_kind` beyond the public ones: the kernel is a callable of the worker's children.
constexpr uint32_t kChildKind = 3;
// Another: the kernel has only a stream function.
constexpr uint32_t kDeviceKind = 4;

// Never changes during a run, so every core keeps it in its cache.
struct Kernel {
  rondo_kernel_fn fn;
  void* user_data;
  char* scratch;  // Core 0's, or null.
  size_t scratch_stride;
  const char* name;
  uint32_t core_kind;  // RONDO_CORE_ANY wherever all cores are alike.
  Scheduler* scheduler;
  KernelProfile* profile;
  uint64_t (*cost_ns)(const rondo_kernel_call*);
  void* cost_user_data;  // The desc's, which a foreign kernel's `user_data` is not.
  Executor* executor;    // Of its tasks that take no core, if it can have any.
  StreamKernel* stream;  // Null unless it can run on one of the worker's devices.
};

}  // namespace rondo
