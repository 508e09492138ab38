// The life of a run.
#include "worker/run_slot.h"

#include "config/ring_sizes.h"
#include "replay/static_run.h"

namespace rondo {

RunSlot::RunSlot(const Allocator& allocator, const Spaces& spaces, BlockTable& blocks,
                 uint32_t index)
    : allocator_(allocator),
      spaces_(spaces),
      blocks_(blocks),
      index_(index),
      run_(scheduler_, blocks, index) {}

Status RunSlot::create(platform::Chip& chip, uint32_t queue_capacity, bool runs_inline,
                       rondo_error* error) {
  run_.root.configure(runs_inline);
  run_.state.overlaps = index_ != 0;
  if (scheduler_.create(allocator_, chip, queue_capacity) && replayer_.create(allocator_)) {
    scheduler_.set_run(run_.state);
    return RONDO_OK;
  }
  return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the scheduler");
}

Status RunSlot::attach(Children* children, Devices* devices, rondo_error* error) {
  devices_ = devices;
  // Children keep real time, so a modelled core leaves them to their own thread.
  if (children != nullptr && !scheduler_.is_modelled()) scheduler_.attend_to(*children);
  if (orchestrator_.create(allocator_, children,
                           devices != nullptr ? &devices->placement() : nullptr) &&
      (children == nullptr || children->add_run(run_.state)))
    return RONDO_OK;
  return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the orchestrator");
}

platform::CoreProgram RunSlot::program() {
  if constexpr (!kIsMinimal) {
    if (scheduler_.is_modelled()) return modelled_cores_.program();
  }
  return scheduler_.program();
}

void RunSlot::give_back_memory() {
  run_.give_back_rings();
  run_.private_memory.give_back();
  if (NestedWork* nested = scheduler_.nested()) nested->give_back_memory();
}

RunSlot::Stall RunSlot::look_for_stall(uint64_t now_ns) {
  const uint32_t ended = run_.state.deferrals_ended.load(std::memory_order_relaxed);
  const bool is_open = run_.state.deferrals_begun.load(std::memory_order_relaxed) != ended;
  if (std::exchange(deferrals_ended_, ended) != ended) stall_ = {};
  if (!is_open) return stall_;
  stall_.deferred_ns = std::min(stall_.deferred_ns, now_ns);
  stall_.idle_ns =
      !kIsBare && scheduler_.seems_idle() ? std::min(stall_.idle_ns, now_ns) : platform::kForever;
  return stall_;
}

Status RunSlot::run(Callable& callable, std::span<Kernel> kernels, const RunRequest& request,
                    rondo_run_stats* stats, rondo_error* error) {
  if (request.config.diagnostics != 0) [[unlikely]]
    return run_traced(callable, kernels, request, stats, error);
  RecordingLease lease;
  return carry_out(callable, kernels, request, lease, stats, error);
}

[[gnu::noinline]] Status RunSlot::run_traced(Callable& callable, std::span<Kernel> kernels,
                                             const RunRequest& request, rondo_run_stats* stats,
                                             rondo_error* error) {
  RONDO_TRY(tracer_.begin_run(callable, kernels, request.config, request.interrupts,
                              request.began_ns, error));
  rondo_run_stats unwanted{};
  if (stats == nullptr) stats = &unwanted;
  rondo_error outcome;
  RecordingLease lease;  // The tracer reads the recording.
  carry_out(callable, kernels, request, lease, stats, &outcome);
  tracer_.end_run(*stats, outcome);
  if (error != nullptr) *error = outcome;
  return outcome.status;
}

Status RunSlot::carry_out(Callable& callable, std::span<Kernel> kernels, const RunRequest& request,
                          RecordingLease& lease, rondo_run_stats* stats, rondo_error* error) {
  if (request.interrupts.any()) RONDO_TRY(request.interrupts.check(error));
  if (children() != nullptr) RONDO_TRY(children()->report_losses(error));
  for (uint32_t index = 0; index < request.args.tensor_count; ++index) {
    const rondo_arg& arg = request.args.tensors[index];
    if ((arg.tensor->origin | arg.tensor->space) == 0) continue;
    Status status = orchestrator_.check_view(arg.tensor, arg.access, true, error);
    // A replay checks no task, so this is all that its moved views get.
    if (status == RONDO_OK && devices() != nullptr)
      status = devices_->check_address(*arg.tensor, error);
    if (status != RONDO_OK)
      return prefix(error, status, "the run's arguments: tensors[%u]: ", index);
  }
  RONDO_TRY(prewarm(request.config, error));
  if (children() != nullptr) RONDO_TRY(children()->replace_lost(request.interrupts, error));

  if (devices() != nullptr) RONDO_TRY(devices_->follow(request.config.stream, error));

  platform::Chip& chip = scheduler_.chip();
  const platform::Caller* const starter = request.starter ? &*request.starter : nullptr;
  const bool is_ports = kIsMinimal || index_ == 0;
  if (is_ports) platform::begin_run(chip, starter);
  RunState& state = run_.state;
  state.begin(request.config, request.interrupts);
  if constexpr (!kIsMinimal) {
    if (SharedRun* shared = scheduler_.shared()) shared->begin(starter, outer_);
  }
  Executor* const other = devices() != nullptr ? &devices_->executor() : children();
  if (other != nullptr) other->begin_run(state, request.config);
  const bool is_modelled = scheduler_.is_modelled();
  if constexpr (!kIsMinimal) {
    if (is_modelled) modelled_cores_.begin_run(state, run_.describe(request.args));
  }
  const uint64_t began_ns = stats != nullptr ? platform::device_now_ns(chip) : 0;
  RunObserver* const observer = run_.observer();
  if (observer != nullptr) observer->graph_begins();
  run_graph(callable, kernels, request, lease, stats);
  if (other != nullptr) other->end_run(state);
  scheduler_.end_run(state);
  if (devices() != nullptr && stats != nullptr) devices_->add_work(*stats);
  if (children() != nullptr && stats != nullptr) children()->add_device_work(state, *stats);
  if (observer != nullptr) observer->graph_ends();
  if (stats != nullptr) stats->device_wall_ns = platform::device_now_ns(chip) - began_ns;
  const Status status = state.status();
  if (status != RONDO_OK && error != nullptr) *error = state.error();
  if (is_modelled) platform::end_modelled_run(chip, stats, status != RONDO_OK ? error : nullptr);
  // A kernel may have started the worker's first overlapping run.
  if constexpr (!kIsMinimal) {
    if (SharedRun* shared = scheduler_.shared()) shared->end();
  }
  if (is_ports) platform::end_run(chip);
  return status == RONDO_OK ? succeed(error) : status;
}

void RunSlot::run_graph(Callable& callable, std::span<Kernel> kernels, const RunRequest& request,
                        RecordingLease& lease, rondo_run_stats* stats) {
  const Program program = callable.program(kernels);
  orchestrator_.set_kernels(program.table);
  if (kReplays && callable.is_static()) {
    rondo_run_stats unwanted;
    lease = StaticRun{program,
                      request.args,
                      callable.recordings(),
                      orchestrator_,
                      replayer_,
                      devices() != nullptr ? &devices_->graph_placement() : nullptr,
                      blocks_,
                      allocator_}
                .carry_out(stats != nullptr ? *stats : unwanted);
  } else {
    orchestrator_.stream(program, request.args, nullptr);
    if (stats != nullptr)
      stats->replay_miss = callable.is_static() ? RONDO_MISS_TOO_LARGE : RONDO_MISS_NOT_STATIC;
  }
  if (stats == nullptr) return;
  const Recording* const replayed = kReplays ? lease.get() : nullptr;
  if (replayed == nullptr) {
    stats->task_count = run_.root.task_count();
    stats->peak = run_.peaks();
    return;
  }
  if (run_.observer() != nullptr) tracer_.note_replay(*replayed);
  stats->task_count = replayed->task_count;
  for (const RingField& field : kRingFields) {
    for (int ring = 0; ring < RONDO_RING_COUNT; ++ring) {
      (stats->peak.*field.entries)[ring] =
          std::min((replayed->peaks.*field.entries)[ring],
                   (request.config.runtime_env.*field.entries)[ring]);
    }
  }
}

}  // namespace rondo
