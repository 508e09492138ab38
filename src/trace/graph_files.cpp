// The files that show tasks and edges: swimlane.json, deps.json and deps.dot.
#include "base/json_source.h"
#include "trace/span_log.h"
#include "trace/writers.h"

namespace rondo::trace {
namespace {

std::string name_of(Stream stream) {
  std::string name = "device " + std::to_string(stream.device);
  if (stream.computes()) return name.append(", stream ").append(std::to_string(stream.number));
  return name.append(stream.number == platform::kInboundStream ? ", copies in" : ", copies out");
}

// `"task":7,"bytes":64,"from_space":0,"to_space":1`
void write_copy(File& file, const DeviceWork& copy) {
  file << R"("task":)" << copy.task << R"(,"bytes":)" << copy.bytes << R"(,"from_space":)"
       << copy.from_space << R"(,"to_space":)" << copy.to_space;
}

// By task: the stream that it ran on, or null.
std::vector<const Stream*> streams_of_tasks(const FinishedRun& run, const TaskGraph& graph) {
  std::vector<const Stream*> streams(graph.tasks.size());
  for (const Lane& lane : run.records.lanes) {
    if (!lane.stream) continue;
    for (const Slice& slice : lane.slices) streams[slice.task - 1] = &*lane.stream;
  }
  return streams;
}

class Swimlane {
 public:
  Swimlane(const FinishedRun& run, Folder& folder)
      : run_(run),
        file_(folder, "swimlane.json", &run.limit),
        orchestration_lane_(run.lane_count()) {
    for (const Kernel& kernel : run.kernels()) kernel_names_.push_back(quoted(kernel.name));
  }

  void write(const TaskGraph& graph) {
    file_ << R"({"format":"rondo-swimlane","version":1,"displayTimeUnit":"ns","traceEvents":[)";
    write_names();
    write_orchestration();
    write_tasks(graph);
    write_copies();
    write_arrows(graph);
    write_counters();
    file_ << "\n]}\n";
  }

 private:
  // Where a task's arrows come in and go out.
  struct Anchor {
    const Slice* slice = nullptr;
    uint32_t core = 0;
  };

  File& event(std::string_view phase, uint32_t lane) {
    return file_ << std::exchange(separator_, ",\n") << R"({"ph":")" << phase << R"(","pid":)"
                 << process_ << R"(,"tid":)" << lane + 1;
  }

  File& event(std::string_view phase, uint32_t lane, std::string_view category,
              std::string_view quoted_name, Ticks time) {
    event(phase, lane) << R"(,"cat":")" << category << R"(","name":)" << quoted_name << R"(,"ts":)";
    return microseconds(run_.ns(time));
  }

  File& slice(uint32_t lane, std::string_view category, std::string_view quoted_name,
              Interval time) {
    event("X", lane, category, quoted_name, time.begin) << R"(,"dur":)";
    return microseconds(run_.ns(time));
  }

  File& microseconds(uint64_t ns) {
    const auto digit = [&](uint64_t place) { return static_cast<char>('0' + ns / place % 10); };
    const char decimals[] = {'.', digit(100), digit(10), digit(1)};
    return file_ << ns / 1000 << std::string_view(decimals, sizeof decimals);
  }

  void write_names() {
    constexpr std::string_view kKinds[] = {"", " (matrix)", " (vector)"};
    event("M", 0) << R"(,"name":"process_name","args":{"name":)"
                  << quoted(run_.invocation.callable->name()) << "}}";
    for (uint32_t core = 0; core < run_.chip.core_count; ++core) {
      event("M", core) << R"(,"name":"thread_name","args":{"name":"core )" << core
                       << kKinds[run_.chip.cores[core].kind] << R"("}})";
    }
    for (uint32_t lane = run_.chip.core_count; lane < run_.lane_count(); ++lane) {
      const std::optional<Stream>& stream = run_.records.lanes[lane].stream;
      event("M", lane) << R"(,"name":"thread_name","args":{"name":")"
                       << (stream ? name_of(*stream)
                                  : "child " + std::to_string(lane - run_.chip.core_count))
                       << R"("}})";
    }
    event("M", orchestration_lane_) << R"(,"name":"thread_name","args":{"name":"orchestration"}})";
  }

  void write_orchestration() {
    if (!run_.records.has_begun || run_.records.replayed != nullptr) return;
    slice(orchestration_lane_, "orch", R"("orchestration")", {0, run_.records.orchestration_end})
        << "}";
    for (const Stall& stall : run_.records.stalls) {
      slice(orchestration_lane_, "blocked",
            quoted(kResourceNames[static_cast<size_t>(stall.resource)]), stall.time)
          << R"(,"args":{"ring":)" << stall.ring << "}}";
    }
  }

  void write_tasks(const TaskGraph& graph) {
    for (uint32_t core = 0; core < run_.lane_count(); ++core) {
      for (const Slice& block : run_.records.lanes[core].slices) {
        slice(core, "task", kernel_names_[block.kernel], block.time)
            << R"(,"args":{"task":)" << block.task << R"(,"kernel":)" << block.kernel
            << R"(,"block":)" << block.block << R"(,"member":)" << block.member;
        if (const uint32_t next = graph.tasks[block.task - 1].finished_by; next != TaskGraph::kNone)
          file_ << R"(,"awaited_before":)" << next + 1;
        file_ << "}}";
      }
    }
    for (const Deferral& deferral : find_deferrals(run_.records)) {
      for (const auto& [phase, time] :
           {std::pair{"b", deferral.time.begin}, std::pair{"e", deferral.time.end}}) {
        event(phase, deferral.core, "deferred", kernel_names_[deferral.slice->kernel], time)
            << R"(,"id":)" << deferral.slice->task << R"(,"args":{"task":)" << deferral.slice->task
            << "}}";
      }
    }
  }

  void write_copies() {
    for (uint32_t lane = run_.chip.core_count; lane < run_.lane_count(); ++lane) {
      for (const Copy& copy : run_.records.lanes[lane].copies) {
        write_copy(slice(lane, "copy", R"("copy")", copy.time) << R"(,"args":{)", *copy.work);
        file_ << "}}";
      }
    }
  }

  void write_arrows(const TaskGraph& graph) {
    std::vector<std::string> hazards;
    for (const std::string_view name : kHazardNames) hazards.push_back(quoted(name));
    std::vector<Anchor> firsts(graph.tasks.size()), lasts(graph.tasks.size());
    for (uint32_t core = 0; core < run_.lane_count(); ++core) {
      for (const Slice& block : run_.records.lanes[core].slices) {
        Anchor &first = firsts[block.task - 1], &last = lasts[block.task - 1];
        if (first.slice == nullptr || block.time.begin < first.slice->time.begin)
          first = {&block, core};
        if (last.slice == nullptr || block.time.end > last.slice->time.end) last = {&block, core};
      }
    }
    uint64_t id = 0;
    for (const TaskGraph::Edge& edge : graph.edges) {
      const Anchor from = lasts[edge.from], to = firsts[edge.to];
      if (from.slice == nullptr || to.slice == nullptr) continue;
      const std::string_view name = hazards[static_cast<size_t>(edge.hazard)];
      event("s", from.core, "dep", name, from.slice->time.begin)
          << R"(,"id":)" << ++id << R"(,"args":{"from":)" << edge.from + 1 << R"(,"to":)"
          << edge.to + 1 << "}}";
      event("f", to.core, "dep", name, to.slice->time.begin)
          << R"(,"id":)" << id << R"(,"bp":"e"})";
    }
  }

  void write_counters() {
    for (const RingSample& sample : run_.records.samples) {
      std::string name = "\"";
      name.append(kRingFields[sample.field].name).append("[");
      name.append(std::to_string(sample.ring)).append("]\"");
      event("C", orchestration_lane_, "ring", name, sample.time)
          << R"(,"args":{"used":)" << sample.used << "}}";
    }
  }

  const FinishedRun& run_;
  File file_;
  const std::string process_ = std::to_string(system_process_id());
  uint32_t orchestration_lane_;
  std::vector<std::string> kernel_names_;
  std::string_view separator_ = "\n";
};

// For the inside of a quoted label, where Graphviz reads escapes and entities.
std::string dot_text(std::string_view name) {
  std::string out;
  for (std::string_view text = shortened(name); !text.empty();) {
    const size_t length = json::utf8_length(text);
    if (text[0] == '"' || text[0] == '\\') out += '\\';
    if (length == 0 || static_cast<unsigned char>(text[0]) < ' ') {
      out += "\uFFFD";
    } else {
      out += text[0] == '&' ? "&amp;" : text.substr(0, length);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return out;
}

void write_dot(const FinishedRun& run, const TaskGraph& graph,
               std::span<const Stream* const> streams, Folder& folder) {
  std::vector<std::string> names;
  for (const Kernel& kernel : run.kernels()) names.push_back(dot_text(kernel.name));
  File file(folder, "deps.dot", &run.limit);
  file << "// format: rondo-deps, version: 1\ndigraph deps {\nlabel=\""
       << dot_text(run.invocation.callable->name()) << "\";\nnode [shape=box];\n";
  for (size_t task = 0; task < graph.tasks.size(); ++task) {
    file << task + 1 << " [label=\"" << task + 1 << ": " << names[graph.tasks[task].kernel];
    if (streams[task] != nullptr) file << "\\n" << name_of(*streams[task]);
    file << "\"];\n";
  }
  uint64_t copies = 0;
  for (const DeviceWork& work : run.records.device_work) {
    if (work.kernel != nullptr) continue;
    file << "copy" << ++copies << " [shape=ellipse,label=\"" << work.bytes << " bytes\\nspace "
         << work.from_space << " to " << work.to_space << "\"];\n";
    if (work.task != 0) file << "copy" << copies << " -> " << work.task << " [style=dashed];\n";
  }
  for (const TaskGraph::Edge& edge : graph.edges) {
    file << edge.from + 1 << " -> " << edge.to + 1 << " [label=\"" << name_of(edge.hazard);
    if (edge.hazard != TaskGraph::Hazard::kExplicit) file << " arg " << edge.arg;
    file << "\"];\n";
  }
  file << "}\n";
}

}  // namespace

std::vector<Deferral> find_deferrals(const Records& records) {
  std::vector<Deferral> deferrals;
  for (uint32_t core = 0; core < records.lanes.size(); ++core) {
    for (const Slice& slice : records.lanes[core].slices) {
      if (slice.deferred) deferrals.push_back({{slice.time.end, slice.time.end}, &slice, core});
    }
  }
  const auto task_of = [](const Deferral& deferral) { return deferral.slice->task; };
  std::ranges::sort(deferrals, {}, [&](const Deferral& deferral) {
    return std::pair(task_of(deferral), deferral.time.begin);
  });
  deferrals.erase(
      std::unique(deferrals.begin(), deferrals.end(),
                  [&](const Deferral& a, const Deferral& b) { return task_of(a) == task_of(b); }),
      deferrals.end());
  for (const Completion& completion : records.completions) {
    const auto found = std::ranges::lower_bound(deferrals, completion.task, {}, task_of);
    if (found != deferrals.end() && task_of(*found) == completion.task)
      found->time.end = std::max(found->time.end, completion.time);
  }
  return deferrals;
}

void write_swimlane(const FinishedRun& run, const TaskGraph& graph, Folder& folder) {
  Swimlane(run, folder).write(graph);
}

void write_deps(const FinishedRun& run, const TaskGraph& graph, Folder& folder) {
  File file(folder, "deps.json", &run.limit);
  file << R"({"format":"rondo-deps","version":1,)";
  write_kernel_names(run, file);
  if (graph.first_without_edges != TaskGraph::kNone)
    file << R"(,"edges_end_before":)" << graph.first_without_edges + 1;
  file << R"(,"tasks":[)";
  const std::vector<const Stream*> streams = streams_of_tasks(run, graph);
  for (size_t index = 0; index < graph.tasks.size(); ++index) {
    const TaskGraph::Task& task = graph.tasks[index];
    file << (index == 0 ? "\n" : ",\n") << R"({"id":)" << index + 1 << R"(,"kernel":)"
         << task.kernel << R"(,"scope":)" << task.scope << R"(,"ring":)" << graph.ring_of(index)
         << R"(,"blocks":)" << task.blocks << R"(,"members":)" << task.members;
    if (const Stream* stream = streams[index])
      file << R"(,"device":)" << stream->device << R"(,"stream":)" << stream->number;
    file << "}";
  }
  file << "\n"
       << R"(],"edges":[)";
  std::string_view separator = "\n";
  for (const TaskGraph::Edge& edge : graph.edges) {
    file << std::exchange(separator, ",\n") << R"({"from":)" << edge.from + 1 << R"(,"to":)"
         << edge.to + 1 << R"(,"hazard":")" << name_of(edge.hazard);
    if (edge.hazard == TaskGraph::Hazard::kExplicit) {
      file << R"(","arg":null,"from_arg":null})";
    } else {
      file << R"(","arg":)" << edge.arg << R"(,"from_arg":)" << edge.from_arg << "}";
    }
  }
  separator = "\n],\"copies\":[\n";
  for (const DeviceWork& work : run.records.device_work) {
    if (work.kernel != nullptr) continue;
    write_copy(file << std::exchange(separator, ",\n") << "{", work);
    file << "}";
  }
  file << "\n]}\n";
  write_dot(run, graph, streams, folder);
}

}  // namespace rondo::trace
