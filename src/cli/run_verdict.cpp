#include "cli/run_verdict.h"

#include <rondo/rondo.h>

#include <algorithm>
#include <cmath>

#include "cli/text.h"

namespace rondo::cli {
namespace {

uint64_t blocked_on_rings_ns(const RunSummary& run) {
  uint64_t total = 0;
  for (size_t resource = 0; resource < kWait; ++resource) {
    for (const uint64_t ns : run.blocked_ns[resource]) total += ns;
  }
  return total;
}

std::string share_of(const RunSummary& run, uint64_t ns) {
  const double share =
      static_cast<double>(ns) / std::max(1.0, static_cast<double>(run.duration_ns));
  return std::to_string(std::lround(100 * std::min(1.0, share))) + "%";
}

Verdict judge_by_bound(const RunRecord& run, const Analysis& analysis) {
  const std::string share = share_of(run, analysis.bound_ns[analysis.bound]);
  if (analysis.bound == kByCores && analysis.busiest_kind == kChildLane) {
    return {
        "Bound by the children",
        "They spent " + share + " of the run on tasks. The report on a child's own run shows why."};
  }
  if (analysis.bound == kByCores) {
    const char* kind = core_kind_name(analysis.busiest_kind);
    return {"Bound by kernels",
            "The " + (kind == nullptr ? "" : std::string(kind) + " ") + "cores spent " + share +
                " of the run in kernels. Faster kernels or more cores would help."};
  }
  if (analysis.bound == kByPath) {
    return {
        "Bound by kernels on the critical path",
        "One chain of " + counted(analysis.path.size(), "task") + " takes " + share +
            " of the run. More cores cannot shorten it; splitting or speeding up its tasks can."};
  }
  if (analysis.bound == kByOrchestration) {
    return {"Bound by the orchestration",
            "Its own code and its submits take " + share +
                " of the run. Fewer, larger tasks would help, or replaying a static graph."};
  }
  const bool shared = analysis.tightest_resource == kArguments;
  return {
      "Bound by a ring: " +
          (shared ? "the room for arguments"
                  : setting_name(analysis.tightest_resource, analysis.tightest_ring)),
      "Cores stood idle while the orchestration waited for room. The advised sizes could save up "
      "to " +
          share + " of the run."};
}

std::string joined(const std::array<uint64_t, RONDO_RING_COUNT>& sizes, const char* separator) {
  std::string text;
  for (const uint64_t size : sizes)
    text.append(text.empty() ? "" : separator).append(std::to_string(size));
  return text;
}

}  // namespace

const char* core_kind_name(uint32_t kind) {
  if (kind == RONDO_CORE_MATRIX) return "matrix";
  return kind == RONDO_CORE_VECTOR ? "vector" : nullptr;
}

Verdict judge(const RunRecord& run, const Analysis& analysis) {
  const uint64_t blocked_ns = blocked_on_rings_ns(run);
  if (!run.has_timeline) {
    return {"No timeline was recorded",
            "The orchestration was blocked on a ring for " + share_of(run, blocked_ns) +
                " of the run. To see what bounds it, add swimlane to RONDO_TRACE."};
  }
  if (analysis.path.empty()) return {"No task ran", "There is nothing to weigh."};
  Verdict verdict = judge_by_bound(run, analysis);
  if (analysis.bound == kByRing) return verdict;
  if (analysis.bound_ns[analysis.bound] < run.duration_ns / 2) {
    verdict.title.replace(0, 1, "Loosely b");
    verdict.reason += std::ranges::any_of(run.tasks, &Task::deferred)
                          ? " The rest includes waiting for tasks that went on elsewhere."
                          : " The rest goes to dispatch, or to waits between phases.";
  }
  if (const uint64_t lost_ns = analysis.bound_ns[kByRing]; lost_ns > run.duration_ns / 20) {
    verdict.reason += " The advised ring sizes could save up to " + share_of(run, lost_ns) + ".";
  } else if (blocked_ns != 0) {
    verdict.reason += " A ring was full at times, which cost little.";
  }
  return verdict;
}

void Advice::add(const RunSummary& run) {
  for (size_t setting = 0; setting < kSettingCount; ++setting) {
    for (size_t ring = 0; ring < RONDO_RING_COUNT; ++ring) {
      sizes_[setting][ring] = std::max(sizes_[setting][ring], run.needed[setting][ring]);
    }
  }
  ++run_count_;
  any_blocked_ = any_blocked_ || blocked_on_rings_ns(run) != 0;
  any_failed_ = any_failed_ || !run.failure.empty();
}

std::string Advice::basis() const {
  std::string text = "The smallest sizes in which ";
  text += run_count_ == 1 ? "this run cannot"
                          : "none of this callable's " + std::to_string(run_count_) + " runs can";
  text += " block, however slow the kernels are.";
  if (!any_blocked_ && !any_failed_) text += " The present sizes did not block either.";
  if (any_failed_) text += " Of a failed run they cover only the calls that it made.";
  return text;
}

std::string Advice::as_json() const {
  std::string text = "{\"runtime_env\": {";
  for (size_t setting = 0; setting < kSettingCount; ++setting) {
    text.append(setting == 0 ? "\n  \"" : ",\n  \"").append(setting_name(setting));
    text.append("\": [").append(joined(sizes_[setting], ", ")).append("]");
  }
  return text + "\n}}\n";
}

std::string Advice::as_variables() const {
  constexpr const char* kVariables[] = {"PTO2_RING_TASK_WINDOW", "PTO2_RING_HEAP",
                                        "PTO2_RING_DEP_POOL"};
  std::string text;
  for (size_t setting = 0; setting < kSettingCount; ++setting) {
    text.append("export ").append(kVariables[setting]).append("=");
    text.append(joined(sizes_[setting], ",")).append("\n");
  }
  return text;
}

std::string Advice::as_c() const {
  std::string text = ".runtime_env = {\n";
  for (size_t setting = 0; setting < kSettingCount; ++setting) {
    text.append("  .").append(setting_name(setting)).append(" = {");
    text.append(joined(sizes_[setting], ", ")).append("},\n");
  }
  return text + "},\n";
}

}  // namespace rondo::cli
