#include "cli/run_verdict.h"

#include <algorithm>
#include <cmath>

#include "cli/text.h"

namespace rondo::cli {
namespace {

// Less than one part in this many of the run is not worth a sentence.
constexpr uint64_t kSmallLoss = 20;

double percent_of(const RunSummary& run, uint64_t ns) {
  const double whole = std::max(1.0, static_cast<double>(run.duration_ns));
  return 100 * std::min(1.0, static_cast<double>(ns) / whole);
}

std::string share_of(const RunSummary& run, uint64_t ns) {
  return std::to_string(std::lround(percent_of(run, ns))) + "%";
}

std::string ring_saving(const RunRecord& run, const Analysis& analysis) {
  const double most = std::ceil(percent_of(run, analysis.most_saved_by_rings_ns));
  return "could save up to " + std::to_string(std::lround(most)) + "% of the run; expect about " +
         share_of(run, analysis.bound_ns[kByRing]) + ".";
}

Verdict blame_lanes(const RunRecord& run, const Analysis& analysis) {
  const std::string share = share_of(run, analysis.bound_ns[kByCores]);
  const Lane& lane = analysis.busiest;
  if (lane.role == Lane::kChild) {
    return {
        "Bound by the children",
        "They spent " + share + " of the run on tasks. The report on a child's own run shows why."};
  }
  if (lane.role == Lane::kStream) {
    return {"Bound by kernels on devices",
            "The devices' streams spent " + share +
                " of the run in kernels. Faster kernels or more devices would help."};
  }
  const char* kind = core_kind_name(lane.kind);
  const std::string cores = kind == nullptr ? "cores" : std::string(kind) + " cores";
  // Real cores that are idle so often lose their time to waking, which the model leaves out.
  if (!run.modelled && analysis.bound_ns[kByCores] < run.duration_ns / 2) {
    return {"Bound by kernels", "The " + cores + " spent only " + share +
                                    " of the run in kernels. Try fewer, larger tasks."};
  }
  // A ring that is full now may be too small to feed more cores.
  const char* rings = run.blocked_on_rings_ns() == 0 ? "" : ", with the advised ring sizes,";
  return {"Bound by kernels", "The " + cores + " spent " + share +
                                  " of the run in kernels. Faster kernels or more cores would "
                                  "help: twice the cores" +
                                  rings + " would save about " +
                                  share_of(run, analysis.saved_by_twice_the_cores_ns) + "."};
}

Verdict blame_waits(const RunRecord& run, const Analysis& analysis) {
  std::string reason = "The orchestration stops for results " +
                       counted(analysis.wait_count, "time") + ". However many cores it had, " +
                       share_of(run, analysis.bound_ns[kByWaits]) +
                       " of the run time would remain. Submit more tasks before each wait, or do "
                       "in a task what needs the result. ";
  if (analysis.saved_without_waits_ns > run.duration_ns / kSmallLoss) {
    reason += "Doing without the waits would save about " +
              share_of(run, analysis.saved_without_waits_ns) + ".";
  } else {
    reason += "That pays once the run also has a core to spare.";
  }
  return {"Bound by rondo_wait calls", reason};
}

Verdict judge_by_bound(const RunRecord& run, const Analysis& analysis) {
  const std::string share = share_of(run, analysis.bound_ns[analysis.bound]);
  if (analysis.bound == kByCores) return blame_lanes(run, analysis);
  if (analysis.bound == kByWaits) return blame_waits(run, analysis);
  if (analysis.bound == kByCopies) {
    return {"Bound by copies",
            "Copies to or from one device take " + share +
                " of the run. Keep data on the device between tasks and runs, or give the device "
                "a larger cache if views are copied in more than once."};
  }
  if (analysis.bound == kByPath) {
    return {"Bound by kernels on the critical path",
            "One chain of " + counted(analysis.path.size(), "task") + " takes " + share +
                " of the run, however many cores there are. Split or speed up its tasks."};
  }
  if (analysis.bound == kByOrchestration) {
    // A run that waits is never recorded, so it cannot be replayed.
    return {"Bound by the orchestration",
            "Its own code and its submits take " + share +
                " of the run. Fewer, larger tasks would help" +
                (analysis.wait_count == 0 ? ", or replaying a static graph." : ".")};
  }
  const bool shared = analysis.tightest_resource == kArguments;
  return {"Bound by a ring: " +
              (shared ? "the room for arguments"
                      : setting_name(analysis.tightest_resource, analysis.tightest_ring)),
          "Tasks that could have run had to wait for room to be submitted. The advised sizes " +
              ring_saving(run, analysis)};
}

}  // namespace

Verdict judge(const RunRecord& run, const Analysis& analysis) {
  if (run.exhaustion) {
    return {"Failed for lack of room in " + setting_name(kHeap, run.exhaustion->ring),
            "Open scopes needed " + counted(run.exhaustion->bytes, "byte") +
                " at once. Use the advised sizes, or end scopes sooner."};
  }
  const uint64_t blocked_ns = run.blocked_on_rings_ns();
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
                          : " The rest goes to dispatch, or is shared among the other bounds.";
  }
  if (analysis.bound_ns[kByRing] > run.duration_ns / kSmallLoss) {
    verdict.reason += " The advised ring sizes " + ring_saving(run, analysis);
  } else if (blocked_ns != 0) {
    verdict.reason += " A ring was full at times, which cost little.";
  }
  return verdict;
}

}  // namespace rondo::cli
