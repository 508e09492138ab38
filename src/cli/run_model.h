// Plays a recorded run again on paper, to tell how long it would take if something were different.
//
// Each block takes as long as it did. The rings never fill, and a free lane takes the block that
// has been ready longest. Priorities, caches and copies are not modelled.
#pragma once

#include "cli/run_record.h"

namespace rondo::cli {

struct Supposing {
  static constexpr uint64_t kEndless = uint64_t{1} << 32;
  uint64_t lane_factor = 1;  // So many lanes for each that the run had.
  bool waits = true;         // False: the orchestration never calls rondo_wait.
};

// The pool of each lane, numbered from 0. The lanes of a pool can take each other's blocks.
std::vector<uint32_t> pools_of_lanes(const RunRecord& run);

class RunModel {
 public:
  // `submitting` is when the orchestration ran its own code. `run` must outlive the model.
  RunModel(const RunRecord& run, const std::vector<Interval>& submitting);

  [[nodiscard]] uint64_t duration_ns(Supposing supposing) const;

 private:
  class Playback;

  struct Work {
    uint32_t task;
    uint32_t pool;
    uint64_t ns;
  };

  void place_submits(const std::vector<Interval>& submitting);

  const RunRecord& run_;
  std::vector<uint32_t> pools_;
  std::vector<Work> work_;           // A block each, in order of task.
  std::vector<uint64_t> linger_ns_;  // How long each task goes on after its last block.
  std::vector<Edge> edges_;          // In order of `from`.
  // The orchestration's own time before it submits each task, and then after the last.
  std::vector<uint64_t> own_ns_;
};

}  // namespace rondo::cli
