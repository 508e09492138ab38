// The life of a run.
#include "worker/engine.h"

#include "base/sized_struct.h"
#include "base/tuning.h"
#include "config/call_config.h"
#include "config/ring_sizes.h"
#include "replay/static_run.h"

namespace rondo {

Engine::Engine(const Allocator& allocator)
    : allocator_(allocator), spaces_(allocator), blocks_(allocator) {}

Engine::~Engine() {
  if (children() != nullptr) children_->stop();
  if (chip_ == nullptr) return;
  if (devices() != nullptr) {
    for (uint32_t space = 1; space <= spaces_.last(); ++space) blocks_.free_space(space);
    devices_.reset();
  }
  if (epoch_ == platform::process_epoch()) scheduler_.let_outsiders_leave();
  platform::stop_cores(*chip_);
  platform::destroy_chip(chip_);
}

Status Engine::start(const rondo_worker_options& options, MakeChildren make_children,
                     rondo_error* error) {
  // First, so that bad settings on one rank fail them all, and leave none waiting.
  if (options.level == RONDO_LEVEL_POD) RONDO_TRY(start_children(options, make_children, error));
  RONDO_TRY(read_default_ring_sizes(default_sizes_, error));
  RONDO_TRY(tracer_.configure(options.level, error));
  RONDO_TRY(platform::create_chip(options, allocator_, &chip_, error));
  epoch_ = platform::process_epoch();
  const auto queue = static_cast<uint32_t>(std::clamp(
      default_sizes_.ring_task_window[0], tuning::kSmallestQueue, tuning::kLargestQueue));
  const bool runs_inline =
      platform::chip_info(*chip_).runs_inline && (options.flags & RONDO_WORKER_NO_INLINE) == 0;
  run_.root.configure(runs_inline);
  if (!scheduler_.create(allocator_, *chip_, queue) || !replayer_.create(allocator_))
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the scheduler");
  if (options.level == RONDO_LEVEL_HOST) RONDO_TRY(start_children(options, make_children, error));
  if (options.level == RONDO_LEVEL_CHIP && options.device_count != 0)
    RONDO_TRY(start_devices(options, error));
  if (!orchestrator_.create(allocator_, children(),
                            devices() != nullptr ? &devices_->placement() : nullptr))
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the orchestrator");
  if constexpr (!kIsMinimal) {
    if (scheduler_.is_modelled())
      return platform::start_cores(*chip_, modelled_cores_.program(), error);
  }
  // Children keep real time, so a modelled core leaves them to their own thread.
  if (children() != nullptr) scheduler_.attend_to(*children());
  return platform::start_cores(*chip_, scheduler_.program(), error);
}

Status Engine::start_children(const rondo_worker_options& options, MakeChildren make_children,
                              rondo_error* error) {
  Children* made = nullptr;
  RONDO_TRY(make_children(options.level, allocator_, scheduler_, blocks_, made, error));
  children_.reset(made);
  RONDO_TRY(made->start(options, error));
  if (made->add_spaces(spaces_)) return RONDO_OK;
  return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the children's spaces");
}

Status Engine::start_devices(const rondo_worker_options& options, rondo_error* error) {
  Devices* made = nullptr;
  RONDO_TRY(make_devices(allocator_, scheduler_, made, error));
  devices_.reset(made);
  scheduler_.attend_to(made->executor());
  return made->start(options, spaces_, error);
}

Status Engine::check_rank(rondo_error* error) const {
  if (own_rank() == 0) return RONDO_OK;
  return fail(error, RONDO_INVALID_STATE,
              "this is rank %u of a pod, which only serves; see rondo_worker_serve", own_rank());
}

Status Engine::read_config(const rondo_call_config* given, rondo_call_config& out,
                           rondo_error* error) const {
  RONDO_TRY(read_sized(given, out, "rondo_call_config", error));
  if (given == nullptr) {
    out.runtime_env = default_sizes_;
    return RONDO_OK;
  }
  const rondo_runtime_env none{};
  const bool overrides = std::memcmp(&out.runtime_env, &none, sizeof none) != 0;
  out.runtime_env = overrides ? layer_ring_sizes(out.runtime_env, default_sizes_) : default_sizes_;
  if (overrides) RONDO_TRY(check_ring_sizes(out.runtime_env, error));
#if UINTPTR_MAX == UINT32_MAX
  out.reserved |= out.reserved2 | out.reserved3;
#endif
  return check_call_config(out, error);
}

Status Engine::read_request(const rondo_args* args, const rondo_call_config* config, bool timed,
                            RunRequest& out, rondo_error* error) const {
  constexpr uint64_t kNanosPerMilli = 1'000'000;
  out.began_ns = timed ? platform::now_ns() : 0;
  RONDO_TRY(read_config(config, out.config, error));
  if ((out.config.diagnostics |= tracer_.bits_from_environment()) != 0) [[unlikely]] {
    if (kIsMinimal)
      return fail(error, RONDO_UNSUPPORTED, "diagnostics is set, but this build writes none");
    if (!timed) out.began_ns = platform::now_ns();
  }
  out.interrupts = {out.config.cancel, platform::kForever, out.config.timeout_ms};
  if (out.config.timeout_ms != 0) {
    out.interrupts.deadline_ns = saturating_add(
        platform::now_ns(), saturating_multiply(out.config.timeout_ms, kNanosPerMilli));
  }
  out.args = args != nullptr ? *args : rondo_args{};
  const Status status = orchestrator_.check_args(out.args, false, error);
  return status == RONDO_OK ? status : prefix(error, status, "the run's arguments: ");
}

Status Engine::prewarm(const Callable& callable, const rondo_call_config& config,
                       rondo_error* error) {
  const uint64_t began_ns = platform::now_ns();
  return tracer_.note_prewarm(callable, config.diagnostics, began_ns, prewarm(config, error),
                              error);
}

Status Engine::run(Callable& callable, const RunRequest& request, rondo_run_stats* stats,
                   rondo_error* error) {
  if (request.config.diagnostics != 0) [[unlikely]]
    return run_traced(callable, request, stats, error);
  return carry_out(callable, request, stats, error);
}

[[gnu::noinline]] Status Engine::run_traced(Callable& callable, const RunRequest& request,
                                            rondo_run_stats* stats, rondo_error* error) {
  RONDO_TRY(
      tracer_.begin_run(callable, request.config, request.interrupts, request.began_ns, error));
  rondo_run_stats unwanted{};
  if (stats == nullptr) stats = &unwanted;
  rondo_error outcome;
  carry_out(callable, request, stats, &outcome);
  tracer_.end_run(*stats, outcome);
  if (error != nullptr) *error = outcome;
  return outcome.status;
}

Status Engine::carry_out(Callable& callable, const RunRequest& request, rondo_run_stats* stats,
                         rondo_error* error) {
  if (request.interrupts.any()) RONDO_TRY(request.interrupts.check(error));
  if (children() != nullptr) RONDO_TRY(children_->report_losses(error));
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
  if (children() != nullptr) RONDO_TRY(children_->replace_lost(request.interrupts, error));

  if (devices() != nullptr) RONDO_TRY(devices_->follow(request.config.stream, error));

  platform::begin_run(*chip_, request.starter ? &*request.starter : nullptr);
  RunState& state = run_.state;
  state.begin(request.config, request.interrupts);
  Executor* const other = devices() != nullptr ? &devices_->executor() : children();
  if (other != nullptr) other->begin_run(state, request.config);
  const bool is_modelled = scheduler_.is_modelled();
  if constexpr (!kIsMinimal) {
    if (is_modelled) modelled_cores_.begin_run(state, run_.describe(request.args));
  }
  const uint64_t began_ns = stats != nullptr ? platform::device_now_ns(*chip_) : 0;
  RunObserver* const observer = run_.observer();
  if (observer != nullptr) observer->graph_begins();
  run_graph(callable, request, stats);
  if (other != nullptr) other->end_run();
  scheduler_.end_run(state);
  if (devices() != nullptr && stats != nullptr) devices_->add_work(*stats);
  if (children() != nullptr && stats != nullptr) children_->add_device_work(*stats);
  if (observer != nullptr) observer->graph_ends();
  if (stats != nullptr) stats->device_wall_ns = platform::device_now_ns(*chip_) - began_ns;
  const Status status = state.status();
  if (status != RONDO_OK && error != nullptr) *error = state.error();
  if (is_modelled) platform::end_modelled_run(*chip_, stats, status != RONDO_OK ? error : nullptr);
  platform::end_run(*chip_);
  return status == RONDO_OK ? succeed(error) : status;
}

void Engine::run_graph(Callable& callable, const RunRequest& request, rondo_run_stats* stats) {
  const Program program = callable.program();
  orchestrator_.set_kernels(program.table);
  const Recording* replayed = nullptr;
  if (kReplays && callable.is_static()) {
    rondo_run_stats unwanted;
    replayed = StaticRun{program,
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
