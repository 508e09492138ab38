// A bound kernel, and what has been learnt about its cost.
#pragma once

#include <rondo/kernel.h>

#include <algorithm>
#include <utility>

#include "base/assert.h"
#include "base/tuning.h"
#include "scheduler/stream_kernel.h"

namespace rondo {

class Executor;
class Scheduler;

// Used only by the thread that has the worker's turn.
struct KernelProfile {
  // Tasks that must go through the scheduler before one may run on the submitting thread.
  uint32_t tasks_before_inline = tuning::kTasksBeforeInline;
  uint32_t typical_ns = 0;  // 0 until it has been timed.
  uint32_t in_flight = 0;
  bool was_submitted = false;  // Kept for the runtime's own kernel, which is otherwise not shown.
  bool is_listed = false;      // These two are for KernelsInFlight.
  KernelProfile* next_listed = nullptr;

  void put_off_inline(uint32_t tasks) {
    tasks_before_inline = std::max(tasks_before_inline, tasks);
  }

  // For a task that went through the scheduler. `ns` is 0 if it was not timed.
  void note_finished(uint32_t ns) {
    --in_flight;
    tasks_before_inline -= static_cast<uint32_t>(tasks_before_inline != 0);
    if (!kIsMinimal && ns != 0) observe(ns);
  }

  // A costly task puts inline running off until scheduling has cost about what running that task
  // inline could have lost, so a kernel that is only sometimes slow stays in the scheduler.
  void observe(uint64_t ns) {
    if (ns > tuning::kCostlyTaskNs) {
      put_off_inline(static_cast<uint32_t>(
          std::min<uint64_t>(tuning::kFewestTasksBeforeInline + ns / tuning::kNsToScheduleATask,
                             tuning::kMostTasksBeforeInline)));
    }
    // The cap keeps one interrupt from making a cheap kernel look dear.
    const uint64_t capped =
        std::min<uint64_t>(ns, typical_ns == 0 ? 1U << 30 : 4 * uint64_t{typical_ns});
    const uint64_t blended = typical_ns == 0 ? capped : (3 * uint64_t{typical_ns} + capped) / 4;
    typical_ns = static_cast<uint32_t>(std::clamp<uint64_t>(blended, 1, 1U << 30));
  }
};

// The kernels that have unfinished tasks, so that a question about those costs the same however
// many kernels are bound.
class KernelsInFlight {
 public:
  void add_task(KernelProfile& profile) {
    ++profile.in_flight;
    if (profile.is_listed) [[likely]]
      return;
    profile.is_listed = true;
    profile.next_listed = std::exchange(first_, &profile);
  }

  // Drops, on its way, the kernels whose tasks have all finished.
  template <class Predicate>
  bool any_of(Predicate holds) {
    for (KernelProfile** link = &first_; *link != nullptr;) {
      KernelProfile& profile = **link;
      if (profile.in_flight == 0) {
        profile.is_listed = false;
        *link = profile.next_listed;
      } else if (holds(profile)) {
        return true;
      } else {
        link = &profile.next_listed;
      }
    }
    return false;
  }

  // The kernels may be unbound after this.
  void end_run() {
    any_of([](const KernelProfile& /*profile*/) { return false; });
    RONDO_ASSERT(first_ == nullptr);
  }

 private:
  KernelProfile* first_ = nullptr;
};

// A `core_kind` beyond the public ones: the kernel is a callable of the worker's children.
constexpr uint32_t kChildKind = 3;
// Another: the kernel has only a stream function.
constexpr uint32_t kDeviceKind = 4;
// Another: only core 0 runs it.
constexpr uint32_t kCallerKind = 5;

// Never changes during a run, so every core keeps it in its cache.
struct Kernel {
  rondo_kernel_fn fn;
  void* user_data;
  char* scratch;  // Core 0's, or null.
  size_t scratch_stride;
  const char* name;
  uint32_t core_kind;  // RONDO_CORE_ANY wherever all cores are alike.
  bool has_padded_scalars;
  Scheduler* scheduler;
  KernelProfile* profile;
  uint64_t (*cost_ns)(const rondo_kernel_call*);
  void* cost_user_data;  // The desc's, which a foreign kernel's `user_data` is not.
  Executor* executor;    // Of its tasks that take no core, if it can have any.
  StreamKernel* stream;  // Null unless it can run on one of the worker's devices.
};

}  // namespace rondo
