// The files that tell of the rings: scopes.jsonl, and the summary in run.json.
#include <array>
#include <chrono>
#include <cinttypes>
#include <cstdio>

#include "config/diagnostics.h"
#include "trace/span_log.h"
#include "trace/writers.h"

namespace rondo::trace {
namespace {

uint64_t unix_microseconds() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return static_cast<uint64_t>(std::chrono::duration_cast<std::chrono::microseconds>(now).count());
}

using ByResource = std::array<uint64_t, std::size(kResourceNames)>;

struct Blocked {
  explicit Blocked(const FinishedRun& run) {
    for (const Stall& stall : run.records.stalls) {
      ns[stall.ring][static_cast<size_t>(stall.resource)] += run.ns(stall.time);
      ++count[stall.ring][static_cast<size_t>(stall.resource)];
    }
  }

  ByResource ns[RONDO_RING_COUNT] = {};
  ByResource count[RONDO_RING_COUNT] = {};
};

// `,"key":{"task_window":1,...}`, for as many resources as there are values.
void write_by_resource(File& file, std::string_view key, std::span<const uint64_t> values) {
  file << ",\"" << key << "\":";
  for (size_t index = 0; index < values.size(); ++index)
    file << (index == 0 ? "{\"" : ",\"") << kResourceNames[index] << "\":" << values[index];
  file << "}";
}

std::array<uint64_t, std::size(kRingFields)> entries_of(const rondo_runtime_env& sizes,
                                                        uint32_t ring) {
  return {sizes.ring_task_window[ring], sizes.ring_heap[ring], sizes.ring_dep_pool[ring]};
}

// `,"key":{"name":[1,2,3,4],...}`
template <class Name, class Value>
void write_by_ring(File& file, std::string_view key, size_t count, Name name, Value value) {
  file << ",\n\"" << key << "\":";
  for (size_t index = 0; index < count; ++index) {
    file << (index == 0 ? "{\"" : ",\"") << name(index) << "\":";
    for (uint32_t ring = 0; ring < RONDO_RING_COUNT; ++ring)
      file << (ring == 0 ? "[" : ",") << value(index, ring);
    file << "]";
  }
  file << "}";
}

void write_sizes(File& file, std::string_view key, const rondo_runtime_env& sizes) {
  write_by_ring(
      file, key, std::size(kRingFields), [](size_t field) { return kRingFields[field].name; },
      [&](size_t field, uint32_t ring) { return entries_of(sizes, ring)[field]; });
}

void write_stalls(File& file, std::string_view key, const ByResource* by_ring) {
  write_by_ring(
      file, key, std::size(kResourceNames),
      [](size_t resource) { return kResourceNames[resource]; },
      [&](size_t resource, uint32_t ring) { return by_ring[ring][resource]; });
}

void write_identity(const FinishedRun& run, uint32_t diagnostics, File& file) {
  const Invocation& invocation = run.invocation;
  char identity[17];
  std::snprintf(identity, sizeof identity, "%016" PRIx64, invocation.callable->identity());
  file << R"("level":")" << invocation.level->word << R"(","platform":")" << platform::name()
       << R"(","pid":)" << system_process_id() << R"(,"inv":)" << invocation.number << ",\n"
       << R"("hid":")" << identity << R"(","callable":)" << quoted(invocation.callable->name())
       << R"(,"diagnostics":[)";
  std::string_view separator;
  for (size_t bit = 0; bit < std::size(kDiagnosticNames); ++bit) {
    if ((diagnostics >> bit & 1U) != 0)
      file << std::exchange(separator, ",") << quoted(kDiagnosticNames[bit]);
  }
  file << "],\n";
}

}  // namespace

void write_kernel_names(const FinishedRun& run, File& file) {
  file << R"("kernels":[)";
  for (const Kernel& kernel : run.kernels())
    file << (&kernel == run.kernels().data() ? "" : ",") << quoted(kernel.name);
  file << "]";
}

void write_scopes(const FinishedRun& run, const TaskGraph& graph, const rondo_runtime_env& needed,
                  Folder& folder) {
  std::vector<ByResource> blocked_ns(graph.scopes.size());
  for (const Stall& stall : run.records.stalls)
    blocked_ns[stall.scope][static_cast<size_t>(stall.resource)] += run.ns(stall.time);

  File file(folder, "scopes.jsonl", &run.limit);
  file << R"({"type":"header","format":"rondo-scopes","version":1})"
       << "\n";
  for (size_t index = 0; index < graph.scopes.size(); ++index) {
    const TaskGraph::Scope& scope = graph.scopes[index];
    const ScopeUse use = index < run.records.scopes.size() ? run.records.scopes[index] : ScopeUse{};
    file << R"({"type":"scope","scope":)" << index << R"(,"parent":)"
         << (index == 0 ? "null" : std::to_string(scope.parent)) << R"(,"depth":)" << scope.depth
         << R"(,"ring":)" << scope.ring() << R"(,"manual":)" << truth(scope.manual)
         << R"(,"begin_ns":)" << run.ns(use.time.begin) << R"(,"end_ns":)" << run.ns(use.time.end)
         << R"(,"tasks":)" << scope.task_count << R"(,"allocated_bytes":)" << scope.allocated_bytes;
    write_by_resource(file, "peak",
                      std::array{use.task_window_peak, scope.heap_peak, use.dep_pool_peak});
    write_by_resource(file, "blocked_ns", blocked_ns[index]);
    file << "}\n";
  }
  const Blocked blocked(run);
  for (uint32_t ring = 0; ring < RONDO_RING_COUNT; ++ring) {
    file << R"({"type":"ring","ring":)" << ring;
    write_by_resource(file, "capacity", entries_of(run.capacity, ring));
    write_by_resource(file, "peak", entries_of(run.stats.peak, ring));
    write_by_resource(file, "needed", entries_of(needed, ring));
    write_by_resource(file, "blocked_ns", blocked.ns[ring]);
    write_by_resource(file, "blocked_count", blocked.count[ring]);
    file << "}\n";
  }
}

void write_summary(const FinishedRun& run, const Summary& summary, Folder& folder) {
  const rondo_error& outcome = summary.outcome;
  // Under another name until it is whole, since readers take it for the sign of a finished run.
  constexpr const char* kDraft = "run.json.part";
  File file(folder, kDraft, nullptr);
  file << R"({"format":"rondo-run","version":1,)";
  write_identity(run, summary.diagnostics, file);
  if (summary.omission != Omission::kNone)
    file << R"("incomplete":")" << name_of(summary.omission) << "\",";
  file << R"("status":")" << status_name(outcome.status) << R"(","message":)"
       << quoted(outcome.message) << R"(,"failed_task":)" << outcome.task << R"(,"replayed":)"
       << truth(run.stats.replayed != 0) << R"(,"clock":")"
       << (run.records.is_modelled ? "modelled" : "monotonic") << "\",\n"
       << R"("start_ns":)" << run.records.clock.start_ns() << R"(,"device_wall_ns":)"
       << run.records.clock.length_ns() << R"(,"orch_ns":)" << run.ns(run.records.orchestration_end)
       << R"(,"task_count":)" << run.stats.task_count << R"(,"written_unix_us":)"
       << unix_microseconds() << ",\n";
  write_kernel_names(run, file);
  file << R"(,"cores":)";
  for (uint32_t core = 0; core < run.chip.core_count; ++core) {
    file << (core == 0 ? "[" : ",") << R"({"cube":)" << run.chip.cores[core].cube << R"(,"kind":)"
         << run.chip.cores[core].kind << "}";
  }
  for (uint32_t lane = run.chip.core_count; lane < run.lane_count(); ++lane) {
    file << R"(,{"cube":0,"kind":0,)";
    const std::optional<Stream>& stream = run.records.lanes[lane].stream;
    if (!stream) {
      file << R"("child":)" << lane - run.chip.core_count << "}";
    } else if (stream->computes()) {
      file << R"("device":)" << stream->device << R"(,"stream":)" << stream->number << "}";
    } else {
      file << R"("device":)" << stream->device << R"(,"copy":")" << stream->direction() << "\"}";
    }
  }
  file << "]";
  write_sizes(file, "capacity", run.capacity);
  write_sizes(file, "peak", run.stats.peak);
  write_sizes(file, "needed", summary.needed);
  const Blocked blocked(run);
  write_stalls(file, "blocked_ns", blocked.ns);
  write_stalls(file, "blocked_count", blocked.count);
  file << "}\n";
  if (file.finish()) folder.rename(kDraft, "run.json");
}

}  // namespace rondo::trace
