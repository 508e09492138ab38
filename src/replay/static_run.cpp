#include "replay/static_run.h"

#include "replay/verification.h"

namespace rondo {

const Recording* StaticRun::carry_out(rondo_run_stats& stats) const {
  Run& run = orchestrator.run();
  const RunInputs inputs{args, run.state.run_data};
  Recording* recording = cache.find(inputs, run.membership, run.rings(), blocks, stats.replay_miss);
  if (recording != nullptr && recording->placed && !placement->is_current(*recording->placed)) {
    cache.forget_newest();
    recording = nullptr;
    stats.replay_miss = RONDO_MISS_PLACEMENT;
  }
  if (recording == nullptr) {
    record(inputs, stats);
    return nullptr;
  }
  if (recording->obstacle != RONDO_MISS_NONE) {
    orchestrator.stream(program, args, nullptr);
    return nullptr;
  }
  recording->key.move_views(inputs, run.rings(), recording->calls.views);
  if (cache.verifies()) verify_recording(*recording, program, args, orchestrator, allocator);
  if (run.state.status() == RONDO_OK) recording->replay(run, replayer);
  run.state.halted();  // A last look at the token and the clock.
  stats.replayed = cache.verifies() ? 0 : 1;
  return recording;
}

void StaticRun::record(const RunInputs& inputs, rondo_run_stats& stats) const {
  Run& run = orchestrator.run();
  Recording* recording = cache.begin(inputs, run.rings());
  if (recording == nullptr) {
    orchestrator.stream(program, args, nullptr);
    if (run.state.status() == RONDO_OK) stats.replay_miss = RONDO_MISS_TOO_LARGE;
    return;
  }
  RecordingLog log(allocator, cache.byte_limit());
  orchestrator.stream(program, recording->key.stamped_args(), &log);
  if (run.state.status() != RONDO_OK) {
    cache.discard(recording);
    return;
  }
  const bool used_run_data = orchestrator.gave_run_data() && !cache.has_private_run_data();
  const uint32_t obstacle = cache.store(
      recording, {log, program.table, placement, run, used_run_data}, replayer.scheduler(), blocks);
  stats.recorded = obstacle == RONDO_MISS_NONE ? 1 : 0;
  if (obstacle != RONDO_MISS_NONE) stats.replay_miss = obstacle;
}

}  // namespace rondo
