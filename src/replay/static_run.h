// One run of a static-graph callable: it replays, records, verifies, or just streams.
#pragma once

#include "orchestrator/orchestrator.h"
#include "replay/recording_cache.h"

namespace rondo {

struct StaticRun {
  // Fills `replayed`, `recorded` and `replay_miss`. Returns the recording, if it was replayed.
  const Recording* carry_out(rondo_run_stats& stats) const;

  void record(rondo_run_stats& stats) const;
  void verify(Recording& recording) const;

  const Program& program;
  const rondo_args& args;
  RecordingCache& cache;
  Orchestrator& orchestrator;
  Replayer& replayer;
  BlockTable& blocks;
  const Allocator& allocator;
};

}  // namespace rondo
