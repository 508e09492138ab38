#include "replay/static_run.h"

#include "replay/verification.h"

namespace rondo {

RecordingLease StaticRun::carry_out(rondo_run_stats& stats) const {
  Run& run = orchestrator.run();
  const RunInputs inputs{args, run.state.run_data};
  RecordingLease lease =
      cache.find(inputs, run, program.table.kernels.data(), blocks, stats.replay_miss);
  Recording* recording = lease.get();
  if (!kIsMinimal && recording != nullptr && recording->placed &&
      !placement->is_current(*recording->placed)) {
    cache.forget(*std::exchange(recording, nullptr));
    lease = {};
    stats.replay_miss = RONDO_MISS_PLACEMENT;
  }
  if (recording == nullptr) {
    record(inputs, stats);
    return {};
  }
  const uint32_t obstacle = prepare(*recording, inputs);
  if (obstacle != RONDO_MISS_NONE) {
    lease = {};
    stats.replay_miss = obstacle;
    orchestrator.stream(program, args, nullptr);
    return {};
  }
  if (cache.verifies()) verify_recording(*recording, program, args, orchestrator, allocator);
  if (run.state.status() == RONDO_OK) recording->replay(run, replayer);
  run.state.halted();  // A last look at the token and the clock.
  stats.replayed = cache.verifies() ? 0 : 1;
  return lease;
}

// Returns what keeps the recording from being replayed, or RONDO_MISS_NONE.
inline uint32_t StaticRun::prepare(Recording& recording, const RunInputs& inputs) const {
  if (recording.obstacle != RONDO_MISS_NONE) return recording.obstacle;
  if (const uint64_t bytes = recording.key.private_bytes();
      bytes != 0 && !orchestrator.reserve_private_memory(bytes)) [[unlikely]]
    return RONDO_MISS_TOO_LARGE;
  cache.move_views(recording, inputs, orchestrator.run());
  if (kIsMinimal || recording.is_compiled) [[likely]]
    return RONDO_MISS_NONE;

  // This is a new copy, for a run that overlaps another of the same recording.
  const LogResult result = compile(recording);
  if (result == LogResult::kOutOfMemory || result == LogResult::kInterrupted) {
    cache.forget(recording);
    return RONDO_MISS_TOO_LARGE;
  }
  cache.update(recording, result == LogResult::kDone ? RONDO_MISS_NONE : RONDO_MISS_TOO_LARGE);
  return recording.obstacle;
}

LogResult StaticRun::compile(Recording& recording) const {
  const Run& run = orchestrator.run();
  Scheduler& scheduler = replayer.scheduler();
  CompiledGraph& out = recording.compiled;
  const CompileRequest request{recording.calls, program.table.kernels.data(), run.rings(),
                               run.state.interrupts(), cache.byte_limit()};
  const LogResult result =
      !kIsMinimal && placement != nullptr
          ? placement->compile(request, recording.calls, program.table, out, recording.placed)
          : compile_graph(request, scheduler, allocator, out);
  if (result != LogResult::kDone) return result;
  recording.is_compiled = true;
  if (recording.bytes() > cache.byte_limit()) return LogResult::kTooLarge;
  if (!kIsMinimal && run.root.runs_inline() && !cache.verifies()) {
    out.graph.lanes = ReplayChoice::lanes_for(out.graph, out.typical_task_ns, scheduler, allocator);
    if (recording.bytes() > cache.byte_limit()) out.graph.lanes = {};
  }
  return LogResult::kDone;
}

// Works out the key and the graph from the log, unless it finds an obstacle.
LogResult StaticRun::complete(Recording& recording, const RecordingLog& log) const {
  const Run& run = orchestrator.run();
  recording.membership = run.membership;
  recording.task_count = run.root.task_count();
  recording.peaks = run.peaks();
  recording.obstacle = log.obstacle();
  if (recording.obstacle != RONDO_MISS_NONE) return LogResult::kDone;
  const LogResult finished = log.log().finish(recording.calls);
  if (finished != LogResult::kDone) return finished;

  const bool used_run_data = orchestrator.gave_run_data() && !cache.has_private_run_data();
  if (!cache.anchor_views(recording,
                          {log.log(), recording.calls, program.table.kernels.data(), used_run_data,
                           nullptr, nullptr},
                          run, blocks))
    return LogResult::kOutOfMemory;
  return recording.obstacle != RONDO_MISS_NONE ? LogResult::kDone : compile(recording);
}

void StaticRun::record(const RunInputs& inputs, rondo_run_stats& stats) const {
  Run& run = orchestrator.run();
  // The key comes first, since the orchestration may change the caller's arguments.
  auto* recording = allocator.create<Recording>(allocator, program.table.kernels.data());
  const bool has_key = recording != nullptr && recording->key.set_inputs(inputs, run.rings());
  RecordingLog log(allocator, cache.byte_limit());
  if (has_key) log.watch(recording->key.span_of_inputs());
  orchestrator.stream(program, has_key ? recording->key.stamped_args() : args,
                      has_key ? &log : nullptr);
  if (run.state.status() == RONDO_OK) {
    const LogResult result = has_key ? complete(*recording, log) : LogResult::kOutOfMemory;
    const uint32_t obstacle =
        result == LogResult::kDone ? recording->obstacle : uint32_t{RONDO_MISS_TOO_LARGE};
    stats.recorded = obstacle == RONDO_MISS_NONE ? 1 : 0;
    if (obstacle != RONDO_MISS_NONE) stats.replay_miss = obstacle;
    // Otherwise the next run may have better luck.
    if (result == LogResult::kDone || result == LogResult::kTooLarge) {
      recording->obstacle = obstacle;
      cache.add(std::exchange(recording, nullptr), run.rings());
    }
  }
  allocator.destroy(recording);
}

}  // namespace rondo
