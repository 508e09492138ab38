#include "cli/run_record.h"

#include <rondo/rondo.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "cli/json_document.h"
#include "cli/json_records.h"

namespace rondo::cli {
namespace {

using json::Value;

constexpr uint64_t kMostTasks = 4'000'000;  // A browser cannot hold the page for many more.
constexpr uint64_t kLatestNs = uint64_t{1} << 52;

std::string_view text_of(const Value& object, const char* key) {
  return read<const char*>(require(object, key));
}

uint64_t number_of(const Value& object, const char* key, uint64_t low = 0,
                   uint64_t high = UINT64_MAX) {
  const Value& member = require(object, key);
  const auto number = read<uint64_t>(member);
  if (number < low || number > high) {
    refuse(member, std::string(key) + " is " + std::to_string(number) + ", which is out of range");
  }
  return number;
}

// An index into `count` things, which the file numbers from `first`.
uint32_t index_of(const Value& object, const char* key, size_t count, uint64_t first = 0) {
  if (count == 0) refuse(object, std::string("run.json leaves no room for this ") + key);
  return static_cast<uint32_t>(number_of(object, key, first, first + count - 1) - first);
}

uint64_t microseconds_as_ns(const Value& event, const char* key) {
  const double ns = std::round(read<double>(require(event, key)) * 1e3);
  if (ns < 0 || ns >= static_cast<double>(kLatestNs)) {
    refuse(event, std::string(key) + " is out of range");
  }
  return static_cast<uint64_t>(ns);
}

template <size_t kResources>
void read_by_ring(const Value& object, const std::string& prefix,
                  ByResourceAndRing<uint64_t, kResources>& out) {
  for (size_t resource = 0; resource < kResources; ++resource) {
    const Value& list = require(object, (prefix + kResourceNames[resource]).c_str());
    const auto items = read_list(list, RONDO_RING_COUNT);
    if (items.size() != RONDO_RING_COUNT) refuse(list, std::string(list.key) + " needs 4 entries");
    std::ranges::transform(items, out[resource].begin(), read<uint64_t>);
  }
}

// The number that follows `lead` in a message.
std::optional<uint64_t> number_after(std::string_view message, std::string_view lead) {
  const size_t at = message.rfind(lead);
  if (at == std::string_view::npos) return std::nullopt;
  uint64_t number = 0;
  const char* end = message.data() + message.size();
  if (std::from_chars(message.data() + at + lead.size(), end, number).ec != std::errc()) return {};
  return number;
}

// The run's calls leave out the one that was refused, so only its message tells of it. A task that
// fails with this status had a run of its own, with other rings.
std::optional<Exhaustion> read_exhaustion(const Value& root) {
  constexpr uint64_t kLargest = uint64_t{1} << 60;
  if (text_of(root, "status") != "RONDO_HEAP_EXHAUSTED" || number_of(root, "failed_task") != 0) {
    return std::nullopt;
  }
  const std::string_view message = text_of(root, "message");
  const auto asked = number_after(message.substr(0, message.find(" bytes were asked")), " ");
  const auto held = number_after(message, "open scopes hold ");
  const auto ring = number_after(message, "ring_heap[");
  if (!asked || !held || !ring || *ring >= RONDO_RING_COUNT) return std::nullopt;
  return Exhaustion{static_cast<uint32_t>(*ring),
                    std::min(*asked, kLargest) + std::min(*held, kLargest)};
}

Lane read_lane(const Value& item, size_t index) {
  if (const Value* child = item.find("child")) {
    return {Lane::kChild, 0, "child " + std::to_string(read<uint32_t>(*child))};
  }
  if (const Value* device = item.find("device")) {
    const std::string name = "device " + std::to_string(read<uint32_t>(*device)) + ", ";
    if (item.find("copy") != nullptr) {
      return {Lane::kCopies, 0,
              name + (text_of(item, "copy") == "to" ? "copies in" : "copies out")};
    }
    return {Lane::kStream, 0, name + "stream " + std::to_string(number_of(item, "stream"))};
  }
  Lane lane{Lane::kCore, read<uint32_t>(require(item, "kind")), "core " + std::to_string(index)};
  if (const char* kind = core_kind_name(lane.kind)) lane.name.append(", ").append(kind);
  return lane;
}

void read_summary_fields(const Value& root, RunSummary& run) {
  run.level = text_of(root, "level");
  run.platform = text_of(root, "platform");
  run.callable = text_of(root, "callable");
  run.hid = text_of(root, "hid");
  if (const std::string_view status = text_of(root, "status"); status != "RONDO_OK") {
    run.failure.append(status).append(": ").append(text_of(root, "message"));
  }
  if (root.find("incomplete") != nullptr) run.incomplete = text_of(root, "incomplete");
  run.exhaustion = read_exhaustion(root);
  run.inv = number_of(root, "inv");
  run.written_unix_us = number_of(root, "written_unix_us");
  run.duration_ns = number_of(root, "device_wall_ns", 0, kLatestNs);
  run.orch_ns = number_of(root, "orch_ns", 0, kLatestNs);
  run.task_count = number_of(root, "task_count");
  run.replayed = read<bool>(require(root, "replayed"));
  run.modelled = text_of(root, "clock") == "modelled";
  read_by_ring(require(root, "capacity"), "ring_", run.capacity);
  read_by_ring(require(root, "peak"), "ring_", run.peak);
  read_by_ring(require(root, "needed"), "ring_", run.needed);
  read_by_ring(require(root, "blocked_ns"), "", run.blocked_ns);
}

class RecordBuilder {
 public:
  explicit RecordBuilder(RunRecord& run) : run_(run) {}

  void add_event(const Value& event, bool wants_arrows) {
    const std::string_view phase = text_of(event, "ph");
    const Value* category_member = event.find("cat");
    const std::string_view category = category_member == nullptr ? "" : category_member->text;
    if (phase == "X" && category == "task") add_block(event);
    if (phase == "X" && category == "copy") add_copy(event);
    if (phase == "X" && category == "blocked") add_stall(event);
    if (phase == "e" && category == "deferred") end_deferral(event);
    if (phase == "C" && category == "ring") add_sample(event);
    if (phase == "s" && category == "dep" && wants_arrows) {
      add_edge(require(event, "args"), std::string(text_of(event, "name")));
    }
  }

  void add_dependency(std::string_view list, const Value& item) {
    if (list == "tasks") run_.tasks[task_of(item, "id")].kernel = kernel_of(item);
    if (list != "edges") return;
    std::string cause(text_of(item, "hazard"));
    if (const Value* arg = item.find("arg"); arg != nullptr && arg->kind != json::Kind::kNull) {
      cause.append(" on arg ").append(std::to_string(read<uint32_t>(*arg)));
    }
    add_edge(item, cause);
  }

  void sort() {
    for (auto& blocks : run_.blocks_by_lane) std::ranges::sort(blocks, {}, &Block::start_ns);
    for (auto& copies : run_.copies_by_lane) std::ranges::sort(copies, {}, &Copy::start_ns);
    std::ranges::sort(run_.stalls, {}, &Stall::start_ns);
    std::ranges::sort(run_.edges, {}, &Edge::to);
    for (auto& by_ring : run_.samples) {
      for (auto& samples : by_ring) std::ranges::stable_sort(samples, {}, &Sample::time_ns);
    }
  }

 private:
  uint32_t task_of(const Value& object, const char* key) const {
    return index_of(object, key, run_.tasks.size(), 1);
  }
  [[nodiscard]] uint32_t kernel_of(const Value& object) const {
    return index_of(object, "kernel", run_.kernels.size());
  }
  [[nodiscard]] uint32_t lane_of(const Value& event) const {
    return index_of(event, "tid", run_.lanes.size(), 1);
  }

  Interval interval_of(const Value& event) {
    const uint64_t start_ns = microseconds_as_ns(event, "ts");
    const uint64_t end_ns = start_ns + microseconds_as_ns(event, "dur");
    run_.duration_ns = std::max(run_.duration_ns, end_ns);
    return {start_ns, end_ns};
  }

  void add_block(const Value& event) {
    const Value& args = require(event, "args");
    const Block block{interval_of(event), task_of(args, "task"), kernel_of(args)};
    run_.blocks_by_lane[lane_of(event)].push_back(block);
    Task& task = run_.tasks[block.task];
    if (!task.ran || block.start_ns < task.start_ns) {
      task.start_ns = block.start_ns;
      task.kernel = block.kernel;
    }
    task.end_ns = std::max(task.end_ns, block.end_ns);
    task.ran = true;
    if (args.find("awaited_before") != nullptr) {
      task.awaited_before = static_cast<uint32_t>(
          number_of(args, "awaited_before", block.task + 2, run_.tasks.size() + 1) - 1);
    }
  }

  void add_copy(const Value& event) {
    const Copy copy{interval_of(event), number_of(require(event, "args"), "bytes")};
    run_.copies_by_lane[lane_of(event)].push_back(copy);
  }

  void end_deferral(const Value& event) {
    Task& task = run_.tasks[task_of(require(event, "args"), "task")];
    task.end_ns = std::max(task.end_ns, microseconds_as_ns(event, "ts"));
    task.deferred = true;
    run_.duration_ns = std::max(run_.duration_ns, task.end_ns);
  }

  void add_stall(const Value& event) {
    const auto resource =
        std::ranges::find(kResourceNames, text_of(event, "name")) - kResourceNames;
    if (resource == kResourceCount) return;
    run_.stalls.push_back({interval_of(event), static_cast<Resource>(resource),
                           index_of(require(event, "args"), "ring", RONDO_RING_COUNT)});
  }

  void add_sample(const Value& event) {
    const std::string_view name = text_of(event, "name");
    for (size_t resource = 0; resource < kSettingCount; ++resource) {
      for (size_t ring = 0; ring < RONDO_RING_COUNT; ++ring) {
        if (name != setting_name(resource, ring)) continue;
        return run_.samples[resource][ring].push_back(
            {microseconds_as_ns(event, "ts"), number_of(require(event, "args"), "used")});
      }
    }
  }

  void add_edge(const Value& ends, const std::string& cause) {
    const uint32_t from = task_of(ends, "from");
    const uint32_t to = task_of(ends, "to");
    if (from >= to) refuse(ends, "an edge must lead to a later task");
    const auto [entry, is_new] = cause_by_text_.try_emplace(cause, run_.causes.size());
    if (is_new) run_.causes.push_back(cause);
    run_.edges.push_back({from, to, entry->second});
  }

  RunRecord& run_;
  std::map<std::string, uint32_t> cause_by_text_;
};

// For a swimlane that does not say which tasks were awaited. Each wait is taken to be for all that
// had finished by its end, and to come just after the last task that had started.
void infer_awaited_tasks(RunRecord& run) {
  const auto is_known = [](const Task& task) { return task.awaited_before != Task::kNotAwaited; };
  if (std::ranges::any_of(run.tasks, is_known)) return;
  std::vector<uint64_t> wait_ends;
  for (const Stall& stall : run.stalls) {
    if (stall.resource == kWait) wait_ends.push_back(stall.end_ns);
  }
  std::ranges::sort(wait_ends);
  const auto wait_after = [&](uint64_t ns) {
    return static_cast<size_t>(std::ranges::lower_bound(wait_ends, ns) - wait_ends.begin());
  };
  std::vector<uint32_t> next_task(wait_ends.size() + 1);
  for (uint32_t task = 0; task < run.tasks.size(); ++task) {
    if (run.tasks[task].ran) next_task[wait_after(run.tasks[task].start_ns + 1)] = task + 1;
  }
  for (size_t wait = 1; wait < next_task.size(); ++wait) {
    next_task[wait] = std::max(next_task[wait], next_task[wait - 1]);
  }
  for (Task& task : run.tasks) {
    const size_t wait = wait_after(std::max(task.end_ns, task.start_ns + 1));
    if (task.ran && wait < wait_ends.size()) task.awaited_before = next_task[wait];
  }
}

}  // namespace

const char* core_kind_name(uint32_t kind) {
  if (kind == RONDO_CORE_MATRIX) return "matrix";
  return kind == RONDO_CORE_VECTOR ? "vector" : nullptr;
}

uint64_t RunSummary::blocked_on_rings_ns() const {
  uint64_t total = 0;
  for (size_t resource = 0; resource < kWait; ++resource) {
    for (const uint64_t ns : blocked_ns[resource]) total += ns;
  }
  return total;
}

std::string setting_name(size_t resource) {
  return std::string("ring_") + kResourceNames[resource];
}

std::string setting_name(size_t resource, size_t ring) {
  return setting_name(resource) + "[" + std::to_string(ring) + "]";
}

RunSummary read_summary(TextReader& run_json) {
  RunSummary run;
  const auto read_item = [&](std::string_view list, const Value& item) {
    if (list == "kernels") run.kernels.emplace_back(read<const char*>(item));
    if (list == "cores") run.lanes.push_back(read_lane(item, run.lanes.size()));
  };
  const auto read_rest = [&](const Value& root) { read_summary_fields(root, run); };
  read_records(run_json, {"rondo-run", read_item, read_rest, {}});
  return run;
}

RunRecord read_record(const RunSummary& summary, TextReader* swimlane, TextReader* deps) {
  RunRecord run;
  static_cast<RunSummary&>(run) = summary;
  if (swimlane == nullptr) return run;
  if (run.task_count > kMostTasks) {
    refuse(swimlane->name() + ": the run has " + std::to_string(run.task_count) +
           " tasks, and a timeline holds " + std::to_string(kMostTasks) +
           "; remove this file to get the rest of the report");
  }
  run.has_timeline = true;
  run.tasks.resize(run.task_count);
  run.blocks_by_lane.resize(run.lanes.size());
  run.copies_by_lane.resize(run.lanes.size());
  RecordBuilder builder(run);
  if (deps != nullptr) {
    const auto add = [&](auto list, const Value& item) { builder.add_dependency(list, item); };
    read_records(*deps, {"rondo-deps", add, {}, {}});
  }
  const auto add = [&](std::string_view list, const Value& item) {
    if (list == "traceEvents") builder.add_event(item, deps == nullptr);
  };
  read_records(*swimlane,
               {"rondo-swimlane", add, {}, deps == nullptr ? R"("ph":"f")" : R"("cat":"dep")"});
  builder.sort();
  infer_awaited_tasks(run);
  return run;
}

}  // namespace rondo::cli
