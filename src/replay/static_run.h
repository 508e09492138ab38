// One run of a static-graph callable: it records, replays, or just streams.
//
// Compiling a graph costs more than streaming it, and is wasted on a key that never comes again. So
// a large recording is kept as its calls, and is compiled by the first run that replays it.
#pragma once

#include "orchestrator/orchestrator.h"
#include "replay/recording_cache.h"
#include "replay/recording_log.h"

namespace rondo {

struct StaticRun {
  // Fills `replayed`, `recorded` and `replay_miss`. Returns the recording, if its tasks were run.
  RecordingLease carry_out(rondo_run_stats& stats) const;

  void record(const RunInputs& inputs, rondo_run_stats& stats) const;
  LogResult complete(Recording& recording, const RecordingLog& log) const;
  LogResult compile(Recording& recording) const;
  uint32_t prepare(Recording& recording, const RunInputs& inputs) const;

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
