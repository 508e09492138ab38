// The notes taken during one run. They keep their memory for the next.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "config/ring_sizes.h"
#include "devices.h"
#include "replay/recording.h"
#include "scheduler/observer.h"
#include "trace/clock.h"

namespace rondo::trace {

using DeviceWork = TaskObserver::DeviceWork;

template <class T>
struct Notes : Vector<T> {
  Notes() : Vector<T>(platform::system_allocator()) {}
};

// By Resource, less the end of the run, which is no stall.
inline constexpr const char* kResourceNames[] = {"task_window", "heap", "dep_pool", "arguments",
                                                 "wait"};

struct Interval {
  Ticks begin;
  Ticks end;
};

// One block on its core. A log holds fewer than 2^32 tasks.
struct Slice {
  Interval time;
  uint32_t task;
  uint32_t kernel;
  uint32_t block;
  uint16_t member;
  bool deferred;
};

// One of a device's streams.
struct Stream {
  uint32_t device;
  uint32_t number;

  // NOLINTNEXTLINE(modernize-use-nullptr): the 0 is the compiler's own.
  auto operator<=>(const Stream&) const = default;
  [[nodiscard]] bool computes() const { return number < platform::kComputeStreams; }
  // Of one that only copies.
  [[nodiscard]] std::string_view direction() const {
    return number == platform::kInboundStream ? "to" : "from";
  }
};

struct Copy {
  Interval time;
  const DeviceWork* work;
};

// Only its core touches it during a run. The lanes of a worker's children follow those of its
// cores. After the run, those of the streams that were used are added.
struct alignas(kCacheLine) Lane {
  Vector<Slice> slices{platform::system_allocator()};
  Vector<Ticks> handovers{platform::system_allocator()};  // A child's, by slice: when it had it.
  Slice errand{};                                         // A child's, in progress.
  std::optional<Stream> stream;
  Notes<Copy> copies;  // A stream's.
  uint64_t thread = 0;
  Ticks slice_begin = 0;  // Of the kernel that is running.
  Ticks modelled_begin = 0;
  size_t modelled_slices = 0;  // Those whose modelled time is known.
};

struct Completion {
  Ticks time;
  rondo_task_id task;
};

struct Stall {
  Interval time;
  uint32_t scope;
  uint32_t ring;
  Resource resource;
};

struct RingSample {
  Ticks time;
  uint64_t used;
  uint32_t field;  // Of kRingFields.
  uint32_t ring;
};

struct ScopeUse {
  Interval time;
  uint64_t task_window_peak;
  uint64_t dep_pool_peak;
};

struct Records {
  Clock clock;
  bool is_modelled = false;  // Never above a chip, where children take wall time.
  bool has_begun = false;    // If not, the run was refused, and all else is empty.
  uint64_t wall_begin_ns = 0;
  uint64_t wall_end_ns = 0;
  // A stamp of 0 is the start of the graph, and kEnd its end.
  static constexpr Ticks kEnd = INT64_MAX;
  Ticks orchestration_end = 0;
  Interval scheduling{};

  const Recording* replayed = nullptr;
  CallLog log{platform::system_allocator()};  // Empty in a replay.
  rondo_runtime_env refused{};                // What a refused rondo_alloc() would have needed.

  std::vector<Lane> lanes;
  Notes<DeviceWork> device_work;
  Notes<Completion> completions;
  Notes<Interval> submits;  // By task.
  Notes<Stall> stalls;
  Notes<RingSample> samples;
  Notes<ScopeUse> scopes;
};

}  // namespace rondo::trace
