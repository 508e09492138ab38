#include "replay/static_run.h"

namespace rondo {

const Recording* StaticRun::carry_out(rondo_run_stats& stats) const {
  Run& run = orchestrator.run();
  Recording* recording = cache.find(args, run.membership, run.rings(), blocks, stats.replay_miss);
  if (recording == nullptr) {
    record(stats);
  } else if (stats.replay_miss == RONDO_MISS_VERIFYING) {
    verify(*recording);
  } else if (stats.replay_miss != RONDO_MISS_NONE) {
    orchestrator.stream(program, args, nullptr);
  } else {
    recording->replay(args, run, replayer);
    run.state.halted();  // A last look at the token and the clock.
    stats.replayed = 1;
    return recording;
  }
  return nullptr;
}

void StaticRun::record(rondo_run_stats& stats) const {
  Run& run = orchestrator.run();
  Recording* recording = cache.begin(args, run.rings());
  GraphLog log(allocator, cache.byte_limit());
  orchestrator.stream(program, recording != nullptr ? recording->key.marked_args() : args,
                      recording != nullptr ? &log : nullptr);
  if (run.state.status() != RONDO_OK) {
    cache.discard(recording);
    return;
  }
  const uint32_t obstacle = recording == nullptr
                                ? uint32_t{RONDO_MISS_TOO_LARGE}
                                : cache.store(recording, log, program.table.kernels.data(), run,
                                              replayer.scheduler(), blocks);
  stats.recorded = obstacle == RONDO_MISS_NONE ? 1 : 0;
  if (obstacle != RONDO_MISS_NONE) stats.replay_miss = obstacle;
}

void StaticRun::verify(Recording& recording) const {
  Run& run = orchestrator.run();
  recording.key.move_views(args, run.rings(), recording.compiled.descriptors);
  GraphLog log(allocator, cache.byte_limit());
  orchestrator.stream(program, args, &log);
  rondo_error error;
  if (run.state.status() == RONDO_OK &&
      recording.verify(log, program.table.kernels.data(), allocator, &error) != RONDO_OK) {
    run.state.fail(error);
  }
}

}  // namespace rondo
