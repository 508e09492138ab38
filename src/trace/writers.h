// What a finished run's notes are written as. The formats are in doxygen/diagnostics.md. Any of
// these may throw std::bad_alloc or OutOfTime.
#pragma once

#include "callable/callable.h"
#include "trace/output.h"
#include "trace/span_names.h"
#include "trace/task_graph.h"

namespace rondo::trace {

// A run or a prewarm.
struct Invocation {
  const Level* level;
  const Callable* callable;
  uint64_t number;
  uint32_t diagnostics;
  uint64_t began_ns;
  std::span<const Kernel> kernels;  // The callable's, or this run's copy of them.
};

struct FinishedRun {
  const Invocation& invocation;
  const Records& records;
  const platform::ChipInfo& chip;
  const rondo_runtime_env& capacity;
  const rondo_run_stats& stats;
  TimeLimit& limit;

  [[nodiscard]] uint64_t ns(Ticks ticks) const { return records.clock.elapsed_ns(ticks); }
  [[nodiscard]] uint64_t ns(Interval time) const {
    return ns(std::max(time.begin, time.end)) - ns(time.begin);
  }
  [[nodiscard]] std::span<const Kernel> kernels() const {
    const std::span<const Kernel> all = invocation.kernels;
    return all.back().profile->was_submitted ? all : all.first(all.size() - 1);
  }
  [[nodiscard]] uint32_t lane_count() const { return static_cast<uint32_t>(records.lanes.size()); }
};

// A deferred task's time off its core: from the return of its first such block to its last
// completion.
struct Deferral {
  Interval time;
  const Slice* slice;
  uint32_t core;
};
std::vector<Deferral> find_deferrals(const Records& records);

void write_swimlane(const FinishedRun& run, const TaskGraph& graph, Folder& folder);
void write_deps(const FinishedRun& run, const TaskGraph& graph, Folder& folder);
void write_scopes(const FinishedRun& run, const TaskGraph& graph, const rondo_runtime_env& needed,
                  Folder& folder);
// What was written besides, and how the run ended.
struct Summary {
  uint32_t diagnostics;
  Omission omission;
  rondo_runtime_env needed;
  rondo_error outcome;
};
void write_summary(const FinishedRun& run, const Summary& summary, Folder& folder);
// `"kernels":[...]`
void write_kernel_names(const FinishedRun& run, File& file);

// The engine had the run from `turn_ns` to `ended_ns`.
Status log_run(const FinishedRun& run, uint64_t turn_ns, uint64_t ended_ns, Status status,
               Omission omission, rondo_error* error);
Status log_prewarm(const Invocation& invocation, Status status, rondo_error* error);

}  // namespace rondo::trace
