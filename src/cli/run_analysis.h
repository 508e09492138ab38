// Where a run's time went, and what bounds it.
#pragma once

#include "cli/run_record.h"

namespace rondo::cli {

struct KernelTime {
  uint32_t kernel = 0;
  uint64_t calls = 0;
  uint64_t total_ns = 0;
  uint64_t median_ns = 0;
  uint64_t longest_ns = 0;
  uint64_t critical_ns = 0;
};

enum Bound : uint8_t {
  kByCores,
  kByPath,
  kByOrchestration,
  kByRing,
  kByWaits,
  kByCopies,
  kBoundCount
};

struct Analysis {
  std::vector<KernelTime> kernels;   // Those that tasks use, by falling total.
  std::vector<uint32_t> path;        // The chain of dependent tasks that takes longest.
  std::vector<Interval> submitting;  // When the orchestration ran its own code.
  uint64_t busy_ns = 0;              // In kernels, over all cores.

  // kByCores: kernel time a lane, in the busiest pool. kByPath, kByOrchestration: the lengths of
  // `path` and `submitting`. kByRing: what larger rings should save. kByWaits: what the run would
  // take on endless lanes, if it calls rondo_wait. kByCopies: the time of the busiest lane of
  // copies.
  std::array<uint64_t, kBoundCount> bound_ns{};
  Bound bound = kByCores;
  Lane busiest;  // Its kind is 0 if its pool has several.
  size_t wait_count = 0;
  uint64_t saved_by_twice_the_cores_ns = 0;
  uint64_t saved_without_waits_ns = 0;
  uint64_t most_saved_by_rings_ns = 0;
  Resource tightest_resource = kTaskWindow;
  size_t tightest_ring = 0;
};

Analysis analyse(const RunRecord& run);

}  // namespace rondo::cli
