#include "cli/report_page.h"

#include <algorithm>
#include <functional>

#include "cli/text.h"

namespace rondo::cli {
namespace {

// Each function here returns JSON text.
using Member = std::pair<const char*, std::string>;

std::string object(std::initializer_list<Member> members) {
  std::string text = "{";
  for (const auto& [key, value] : members) {
    text.append(text.size() == 1 ? "\"" : ",\"").append(key).append("\":").append(value);
  }
  return text + "}";
}

std::string list(size_t count, const std::function<std::string(size_t)>& item) {
  std::string text = "[";
  for (size_t at = 0; at < count; ++at) text.append(at == 0 ? "" : ",").append(item(at));
  return text + "]";
}

std::string number(uint64_t value) { return std::to_string(value); }

template <class Item, class Field>
std::string column(const std::vector<Item>& items, Field field) {
  return list(items.size(), [&](size_t at) { return number(std::invoke(field, items[at])); });
}

std::string strings(const std::vector<std::string>& texts) {
  return list(texts.size(), [&](size_t at) { return json_string(texts[at]); });
}

std::string slices(const std::vector<Block>& blocks) {
  return object({{"item", column(blocks, &Block::task)},
                 {"start", column(blocks, &Block::start_ns)},
                 {"duration", column(blocks, &Block::length_ns)}});
}

size_t lane_count(const RunRecord& run, Lane::Role role) {
  return static_cast<size_t>(std::ranges::count(run.lanes, role, &Lane::role));
}

std::string facts(const Report& report) {
  const RunRecord& run = report.run;
  std::vector<std::string> texts{report.run_name, run.platform,
                                 counted(lane_count(run, Lane::kCore), "core")};
  if (const size_t children = lane_count(run, Lane::kChild); children != 0) {
    texts.push_back(number(children) + (children == 1 ? " child" : " children"));
  }
  if (const size_t streams = lane_count(run, Lane::kStream); streams != 0) {
    texts.push_back(counted(streams, "device stream"));
  }
  if (run.replayed) texts.emplace_back("replayed");
  if (run.modelled) texts.emplace_back("modelled time");
  return strings(texts);
}

std::string bounds(const Report& report) {
  constexpr const char* kLabels[] = {"Kernel time per core",   "Critical path",
                                     "Orchestration",          "Lost to full rings",
                                     "Path through the waits", "Copies"};
  std::vector<Bound> shown{kByCores, kByPath, kByOrchestration, kByRing};
  for (const Bound bound : {kByWaits, kByCopies}) {
    if (report.analysis.bound_ns[bound] != 0) shown.push_back(bound);
  }
  const bool on_streams = report.analysis.busiest.role == Lane::kStream;
  return list(report.analysis.path.empty() ? 0 : shown.size(), [&](size_t at) {
    const Bound bound = shown[at];
    const char* label = bound == kByCores && on_streams ? "Kernel time per stream" : kLabels[bound];
    return object({{"label", json_string(label)},
                   {"ns", number(report.analysis.bound_ns[bound])},
                   {"binds", bound == report.analysis.bound ? "true" : "false"}});
  });
}

std::string kernels(const Report& report) {
  return list(report.analysis.kernels.size(), [&](size_t at) {
    const KernelTime& time = report.analysis.kernels[at];
    const std::string& name = report.run.kernels[time.kernel];
    return object({{"name", json_string(name.empty() ? "kernel " + number(time.kernel) : name)},
                   {"calls", number(time.calls)},
                   {"totalNs", number(time.total_ns)},
                   {"medianNs", number(time.median_ns)},
                   {"longestNs", number(time.longest_ns)},
                   {"criticalNs", number(time.critical_ns)}});
  });
}

// The page numbers kernels in the order of its table.
std::string task_kernels(const Report& report) {
  std::vector<size_t> rank(report.run.kernels.size());
  for (size_t at = 0; at < report.analysis.kernels.size(); ++at) {
    rank[report.analysis.kernels[at].kernel] = at;
  }
  return list(report.run.tasks.size(), [&](size_t task) {
    const uint32_t kernel = report.run.tasks[task].kernel;
    return kernel == Task::kUnknownKernel ? "-1" : number(rank[kernel]);
  });
}

std::string deferred(const RunRecord& run) {
  std::vector<uint32_t> tasks;
  for (uint32_t task = 0; task < run.tasks.size(); ++task) {
    if (run.tasks[task].deferred) tasks.push_back(task);
  }
  return object({{"task", column(tasks, std::identity())},
                 {"end", column(tasks, [&](uint32_t task) { return run.tasks[task].end_ns; })}});
}

std::string copies(const std::vector<Copy>& moves) {
  return object({{"item", column(moves, &Copy::bytes)},
                 {"start", column(moves, &Copy::start_ns)},
                 {"duration", column(moves, &Copy::length_ns)}});
}

// The page has rows of tasks and rows of copies. A stream that also copied gets one of each.
std::string lanes(const RunRecord& run, bool of_copies) {
  std::vector<size_t> chosen;
  for (size_t lane = 0; lane < run.blocks_by_lane.size(); ++lane) {
    if (of_copies ? !run.copies_by_lane[lane].empty() : run.lanes[lane].role != Lane::kCopies) {
      chosen.push_back(lane);
    }
  }
  return list(chosen.size(), [&](size_t at) {
    const size_t lane = chosen[at];
    return object({{"name", json_string(run.lanes[lane].name)},
                   {"isStream", run.lanes[lane].role == Lane::kStream ? "true" : "false"},
                   {"slices", of_copies ? copies(run.copies_by_lane[lane])
                                        : slices(run.blocks_by_lane[lane])}});
  });
}

// One for each resource and ring, and then the orchestration's own code.
constexpr uint32_t kSubmitting = kResourceCount * RONDO_RING_COUNT;

std::string activities() {
  return list(kSubmitting + 1, [](size_t activity) {
    const auto described = [](const std::string& name, const char* kind) {
      return object({{"name", json_string(name)}, {"kind", json_string(kind)}});
    };
    const size_t resource = activity / RONDO_RING_COUNT;
    if (activity == kSubmitting) return described("submitting", "work");
    if (resource == kWait) return described("in rondo_wait", "wait");
    if (resource == kArguments) return described("blocked on room for arguments", "blocked");
    return described("blocked on " + setting_name(resource, activity % RONDO_RING_COUNT),
                     "blocked");
  });
}

std::string orchestration(const Report& report) {
  std::vector<Block> phases;
  for (const Interval& time : report.analysis.submitting) phases.push_back({time, kSubmitting, 0});
  for (const Stall& stall : report.run.stalls) {
    phases.push_back({stall, stall.resource * RONDO_RING_COUNT + stall.ring, 0});
  }
  std::ranges::sort(phases, {}, &Block::start_ns);
  return slices(phases);
}

std::string rings(const Report& report) {
  const RunRecord& run = report.run;
  return list(kSettingCount * RONDO_RING_COUNT, [&](size_t at) {
    const size_t setting = at % kSettingCount;
    const size_t ring = at / kSettingCount;
    return object({{"setting", json_string(setting_name(setting))},
                   {"ring", number(ring)},
                   {"capacity", number(run.capacity[setting][ring])},
                   {"peak", number(run.peak[setting][ring])},
                   {"blockedNs", number(run.blocked_ns[setting][ring])},
                   {"advised", number(report.advice.sizes()[setting][ring])},
                   {"times", column(run.samples[setting][ring], &Sample::time_ns)},
                   {"values", column(run.samples[setting][ring], &Sample::used)}});
  });
}

std::string advice(const Advice& advice) {
  const Member forms[] = {
      {"JSON", advice.as_json()}, {"Shell", advice.as_variables()}, {"C", advice.as_c()}};
  const auto form = [&](size_t at) {
    return object(
        {{"name", json_string(forms[at].first)}, {"text", json_string(forms[at].second)}});
  };
  return object({{"basis", json_string(advice.basis())},
                 {"warnings", strings(advice.warnings())},
                 {"forms", list(std::size(forms), form)}});
}

}  // namespace

std::string page_data(const Report& report) {
  const RunRecord& run = report.run;
  const Verdict verdict = judge(run, report.analysis);
  return object({{"version", "1"},
                 {"callable", json_string(run.callable.empty() ? run.hid : run.callable)},
                 {"facts", facts(report)},
                 {"notes", strings(report.notes)},
                 {"verdict", json_string(verdict.title)},
                 {"reason", json_string(verdict.reason)},
                 {"taskCount", number(run.task_count)},
                 {"durationNs", number(run.duration_ns)},
                 {"busyNs", number(report.analysis.busy_ns)},
                 {"criticalNs", number(report.analysis.bound_ns[kByPath])},
                 {"bounds", bounds(report)},
                 {"kernels", kernels(report)},
                 {"taskKernels", task_kernels(report)},
                 {"deferred", deferred(run)},
                 {"cores", lanes(run, false)},
                 {"copies", lanes(run, true)},
                 {"orchestration", orchestration(report)},
                 {"activities", activities()},
                 {"edges", object({{"from", column(run.edges, &Edge::from)},
                                   {"to", column(run.edges, &Edge::to)},
                                   {"cause", column(run.edges, &Edge::cause)}})},
                 {"causes", strings(run.causes)},
                 {"path", column(report.analysis.path, std::identity())},
                 {"rings", rings(report)},
                 {"advice", advice(report.advice)}});
}

}  // namespace rondo::cli
