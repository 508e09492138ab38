// The engine's tuning constants. None changes a result: each trades one cost against another, and
// says which. Limits that users can see are in the public headers.
#pragma once

#include <cstdint>

namespace rondo::tuning {

// ---- Cores ----

// A task longer than this is timed at every call, and the next one's data is fetched ahead. Lower
// spends more on the clock and on prefetches; higher notices later that tasks have grown.
constexpr uint32_t kLongTaskNs = 4000;

// ---- Devices ----

// No more is issued to a device that has about this much to do. More hides longer pauses of the
// host; less lets a cancel, a timeout or an urgent task take effect sooner.
constexpr uint64_t kDeviceBacklogNs = 32'000'000;
// What a kernel counts as until it has been timed. More holds its first tasks back for longer; less
// lets more of them pile up where a cancel cannot reach.
constexpr uint64_t kUntimedDeviceTaskNs = 250'000;
// A task this long gets a mark of its own, and shorter ones share one among so many. More marks
// cost the host time; fewer make dependants wait for unrelated tasks.
constexpr uint64_t kDeviceTaskWorthAMarkNs = 20'000;
constexpr uint64_t kDeviceTasksAMark = 16;
// A kernel is timed once in so many tasks. Timing takes two marks; without it estimates go stale.
constexpr uint32_t kDeviceTasksATiming = 61;
// Core 0 keeps asking a device for this long after it last had news. Longer costs power; shorter
// leaves more waits to end by a wake-up, which takes about 100 us.
constexpr uint64_t kDeviceSpinNs = 2'000'000;
// A device's buffers come in chunks between these sizes. Small chunks are reused sooner, which
// orders unrelated tasks; large ones keep memory from other libraries.
constexpr uint64_t kSmallestBufferChunk = uint64_t{4} << 20;
constexpr uint64_t kLargestBufferChunk = uint64_t{1} << 30;
// A replayed graph waits for copies below this size before it starts, and is split round larger
// ones. More gives fewer launches; less overlaps more copying with computing.
constexpr uint64_t kCopyWorthOverlappingBytes = uint64_t{256} << 10;

}  // namespace rondo::tuning
