// One run of a static-graph callable: it records, replays, or just streams.
#pragma once

#include "orchestrator/orchestrator.h"
#include "replay/recording_cache.h"

namespace rondo {

struct StaticRun {
  // Fills `replayed`, `recorded` and `replay_miss`. Returns the recording, if its tasks were run.
  const Recording* carry_out(rondo_run_stats& stats) const;

  void record(const RunInputs& inputs, rondo_run_stats& stats) const;

  const Program& program;
  const rondo_args& args;
  RecordingCache& cache;
  Orchestrator& orchestrator;
  Replayer& replayer;
  GraphPlacement* placement;  // Null without devices.
  BlockTable& blocks;
  const Allocator& allocator;
};

}  // namespace rondo
