#include "trace/tracer.h"

#include "config/diagnostics.h"
#include "trace/args_dump.h"
#include "trace/recorder.h"
#include "trace/ring_needs.h"
#include "trace/span_log.h"
#include "trace/writers.h"

namespace rondo::trace {
namespace {

constexpr const char* kDefaultFolder = "rondo-trace";

uint64_t next_invocation() {
  static std::atomic<uint64_t> count{0};  // Relaxed: it orders nothing.
  return count.fetch_add(1, std::memory_order_relaxed) + 1;
}

std::string_view text_of(const char* text) { return text != nullptr ? text : ""; }

Status read_bits(std::string_view list, uint32_t& bits, rondo_error* error) {
  for (const std::string_view item : split_list(list)) {
    const auto* name = std::find(std::begin(kDiagnosticNames), std::end(kDiagnosticNames), item);
    if (name == std::end(kDiagnosticNames)) {
      return fail(error, RONDO_INVALID_ARGUMENT,
                  "RONDO_TRACE has '%.100s'; it takes spans, swimlane, deps, scopes and args, with "
                  "commas between",
                  std::string(item).c_str());
    }
    bits |= 1U << (name - kDiagnosticNames);
  }
  return RONDO_OK;
}

// The run's own failure comes first, but does not hide that of its diagnostics.
void add_failure(rondo_error& outcome, const rondo_error& failure) {
  if (failure.status == RONDO_OK) return;
  if (outcome.status == RONDO_OK) {
    outcome = failure;
    return;
  }
  const rondo_error first = outcome;
  fail(&outcome, first.status, "%.280s; also: %s", first.message, failure.message);
  outcome.user_code = first.user_code;
  outcome.task = first.task;
}

Status out_of_memory(rondo_error* error) {
  return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the diagnostics");
}

}  // namespace

struct Tracer::State {
  State(Scheduler& scheduler, const Orchestrator& orchestrator)
      : rings(orchestrator.run().rings()), recorder(scheduler, orchestrator) {}

  [[nodiscard]] bool wants(uint32_t bits) const { return (invocation.diagnostics & bits) != 0; }

  Status prepare(std::span<Kernel> kernels, const rondo_call_config& config, rondo_error* error) {
    if (wants(RONDO_DIAGNOSTIC_ARGS)) {
      const bool is_default = config.dump_tasks == nullptr;
      if (const Status status = dump.emplace(kernels).choose(
              is_default ? default_tasks : config.dump_tasks, is_default, error)) {
        return prefix(error, status, "%s: ", is_default ? "RONDO_TRACE_TASKS" : "dump_tasks");
      }
    }
    if (wants(~uint32_t{RONDO_DIAGNOSTIC_SPANS})) {
      std::string name = invocation.level->word;
      name.append("-").append(std::to_string(system_process_id()));
      name.append("-").append(std::to_string(invocation.number));
      const bool is_default = text_of(config.output_prefix).empty();
      RONDO_TRY(
          folder.emplace().create(is_default ? default_folder : config.output_prefix, name, error));
    }
    if (dump) dump->open(*folder, interrupts);

    // Above a chip, tasks are few and long, and each has its spans.
    const bool spans_tasks =
        wants(RONDO_DIAGNOSTIC_SPANS) && (*invocation.level)[Stage::kSubmit].text != nullptr;
    recorder.attach(kernels, {.graph = folder.has_value(),
                              .slices = wants(RONDO_DIAGNOSTIC_SWIMLANE) || spans_tasks,
                              .submits = spans_tasks,
                              .samples = wants(RONDO_DIAGNOSTIC_SWIMLANE),
                              .scopes = wants(RONDO_DIAGNOSTIC_SCOPES),
                              .dump = dump ? &*dump : nullptr});
    return RONDO_OK;
  }

  // Adds to the summary as it goes, so that it is true wherever this is cut short.
  void write_graph_files(const FinishedRun& run, Folder& into, Summary& summary) const {
    const TaskGraph graph =
        infer_graph(run.records, run.stats.task_count, run.kernels().data(), rings, run.limit);
    if (graph.first_without_edges != TaskGraph::kNone)
      summary.omission = std::max(summary.omission, Omission::kEdges);
    rondo_runtime_env& needed = summary.needed =
        needed_rings(graph, {run.records.device_work.data(), run.records.device_work.size()},
                     run.chip.core_count, run.limit);
    for (uint32_t ring = 0; ring < RONDO_RING_COUNT; ++ring)
      needed.ring_heap[ring] =
          std::max(needed.ring_heap[ring], run.records.refused.ring_heap[ring]);
    const auto write = [&](uint32_t bit, auto writer) {
      if (wants(bit)) writer();
      summary.diagnostics |= invocation.diagnostics & bit;
    };
    write(RONDO_DIAGNOSTIC_SCOPES, [&] { write_scopes(run, graph, needed, into); });
    write(RONDO_DIAGNOSTIC_SWIMLANE, [&] { write_swimlane(run, graph, into); });
    write(RONDO_DIAGNOSTIC_DEPS, [&] { write_deps(run, graph, into); });
  }

  // Returns what was left out, here or before.
  Omission write_files(const FinishedRun& run, Folder& into, const rondo_error& outcome,
                       Omission omission) const {
    Summary summary{invocation.diagnostics & (RONDO_DIAGNOSTIC_SPANS | RONDO_DIAGNOSTIC_ARGS),
                    omission, capacity, outcome};
    if (!recorder.has_lost_notes()) {
      const Omission cut = attempt([&] { write_graph_files(run, into, summary); });
      summary.omission = std::max(summary.omission, cut);
    }
    add_failure(summary.outcome, into.failure());
    return std::max(summary.omission, attempt([&] { write_summary(run, summary, into); }));
  }

  void forget_run() {
    dump.reset();
    folder.reset();
  }

  Rings rings;
  Recorder recorder;
  std::string default_folder = kDefaultFolder;
  std::string default_tasks;

  // Of the run in progress.
  Invocation invocation{};
  Interrupts interrupts;
  uint64_t turn_ns = 0;
  rondo_runtime_env capacity{};
  std::optional<Folder> folder;
  std::optional<ArgsDump> dump;  // After the folder, which its index needs to the last.
};

Tracer::~Tracer() { delete state_; }

Status Tracer::configure(uint32_t level, rondo_error* error) try {
  level_ = level;
  RONDO_TRY(
      read_bits(text_of(platform::environment("RONDO_TRACE")), bits_from_environment_, error));
  const std::string_view folder = text_of(platform::environment("RONDO_TRACE_DIR"));
  const std::string_view tasks = text_of(platform::environment("RONDO_TRACE_TASKS"));
  if (folder.empty() && tasks.empty()) return RONDO_OK;
  state_ = new State(scheduler_, orchestrator_);
  if (!folder.empty()) state_->default_folder = folder;
  state_->default_tasks = tasks;
  return RONDO_OK;
} catch (const std::bad_alloc&) {
  return out_of_memory(error);
}

Status Tracer::begin_run(const Callable& callable, std::span<Kernel> kernels,
                         const rondo_call_config& config, const Interrupts& interrupts,
                         uint64_t began_ns, rondo_error* error) {
  Status status = RONDO_OK;
  try {
    if (state_ == nullptr) state_ = new State(scheduler_, orchestrator_);
    state_->invocation = {&kLevels[level_],   &callable, next_invocation(),
                          config.diagnostics, began_ns,  kernels};
    state_->interrupts = interrupts;
    state_->turn_ns = platform::now_ns();
    state_->capacity = config.runtime_env;
    status = state_->prepare(kernels, config, error);
  } catch (const std::bad_alloc&) {
    status = out_of_memory(error);
  }
  if (status != RONDO_OK && state_ != nullptr) state_->forget_run();
  return status;
}

void Tracer::note_replay(const Recording& recording) { state_->recorder.replays(recording); }

void Tracer::end_run(const rondo_run_stats& stats, rondo_error& outcome) {
  const uint64_t ended_ns = platform::now_ns();
  State& state = *state_;
  state.recorder.detach();
  Omission omission = attempt([&] { state.recorder.add_stream_lanes(); });
  if (state.recorder.has_lost_notes()) omission = Omission::kMemory;
  if (state.dump) omission = std::max(omission, state.dump->omission());
  state.dump.reset();
  TimeLimit limit(state.interrupts);
  const FinishedRun run{state.invocation,
                        state.recorder.records(),
                        scheduler_.chip_info(),
                        state.capacity,
                        stats,
                        limit};
  if (state.folder) {
    omission = state.write_files(run, *state.folder, outcome, omission);
    add_failure(outcome, state.folder->failure());
  }
  state.forget_run();

  if (!state.wants(RONDO_DIAGNOSTIC_SPANS)) return;
  rondo_error failure{};
  attempt([&] { log_run(run, state.turn_ns, ended_ns, outcome.status, omission, &failure); });
  add_failure(outcome, failure);
}

Status Tracer::note_prewarm(const Callable& callable, uint32_t bits, uint64_t began_ns,
                            Status status, rondo_error* error) const {
  bits |= bits_from_environment_;
  if ((bits & RONDO_DIAGNOSTIC_SPANS) == 0) return status;
  const Status logged =
      log_prewarm({&kLevels[level_], &callable, next_invocation(), bits, began_ns, {}}, status,
                  status == RONDO_OK ? error : nullptr);
  return status != RONDO_OK ? status : logged;
}

}  // namespace rondo::trace
