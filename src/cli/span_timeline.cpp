#include "cli/span_timeline.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <map>
#include <queue>
#include <set>
#include <tuple>

#include "cli/text.h"

namespace rondo::cli {
namespace {

// Modelled time has an origin of its own, so each run's is moved to where that run really began.
void anchor_modelled_time(std::vector<Span>& spans) {
  struct Origins {
    uint64_t real = UINT64_MAX;
    uint64_t modelled = UINT64_MAX;
  };
  std::map<std::pair<uint64_t, uint64_t>, Origins> by_run;
  uint64_t first_real = UINT64_MAX;
  for (const Span& span : spans) {
    Origins& origins = by_run[{span.pid, span.inv}];
    uint64_t& origin = span.modelled ? origins.modelled : origins.real;
    origin = std::min(origin, span.start_ns);
    first_real = std::min(first_real, origins.real);
  }
  if (first_real == UINT64_MAX) return;
  for (Span& span : spans) {
    if (!span.modelled) continue;
    const Origins& origins = by_run[{span.pid, span.inv}];
    const uint64_t anchor = origins.real == UINT64_MAX ? first_real : origins.real;
    const uint64_t offset = span.start_ns - origins.modelled;
    span.start_ns = offset + std::min(anchor, UINT64_MAX - span.duration_ns - offset);
  }
}

// Slices on a track must nest, so a thread gets more tracks for spans that merely overlap.
class Lanes {
 public:
  // Spans come in order of start, outer ones first.
  size_t place(const Span& span) {
    while (!open_.empty() && open_.back()->end_ns() <= span.start_ns) open_.pop_back();
    if (open_.empty() ||
        (span.end_ns() <= open_.back()->end_ns() && span.depth > open_.back()->depth)) {
      open_.push_back(&span);
      return 0;
    }
    size_t lane = extra_ends_.size() + 1;
    if (!extra_ends_.empty() && extra_ends_.top().first <= span.start_ns) {
      lane = extra_ends_.top().second;
      extra_ends_.pop();
    }
    extra_ends_.emplace(span.end_ns(), lane);
    return lane;
  }

 private:
  using EndAndLane = std::pair<uint64_t, size_t>;
  std::vector<const Span*> open_;
  std::priority_queue<EndAndLane, std::vector<EndAndLane>, std::greater<>> extra_ends_;
};

std::string microseconds(uint64_t ns) {
  char text[32];
  (void)std::snprintf(text, sizeof text, "%" PRIu64 ".%03" PRIu64, ns / 1000, ns % 1000);
  return text;
}

std::string thread_name(const Span& span) {
  std::string name = "thread " + std::to_string(span.tid);
  for (const char* key : {"core", "child"}) {
    const std::string_view index = span.level() == "ext" ? "" : span.attribute(key);
    if (!index.empty()) name.assign(key).append(" ").append(index);
  }
  return span.modelled ? name + ", modelled" : name;
}

std::string arguments_of(const Span& span) {
  char ids[96];
  (void)std::snprintf(ids, sizeof ids, R"({"inv":%)" PRIu64 R"(,"hid":"%)" PRIx64 "\"", span.inv,
                      span.hid);
  std::string text = ids;
  std::set<std::string> keys{"inv", "hid"};
  for (const auto& [key, value] : span.attributes) {
    const auto [shown, is_new] = keys.insert(printable(key));
    if (!is_new) continue;
    text.append(",").append(json_string(*shown)).append(":").append(json_string(value));
  }
  return text + "}";
}

class EventWriter {
 public:
  explicit EventWriter(const std::function<void(std::string_view)>& write) : write_(write) {}

  void add(const char* phase, std::string_view name, uint64_t pid, uint64_t track,
           const std::string& rest) {
    write_(std::string(std::exchange(separator_, ",\n")) + R"({"ph":")" + phase + R"(","name":)" +
           json_string(name) + R"(,"pid":)" + std::to_string(pid) + R"(,"tid":)" +
           std::to_string(track) + "," + rest + "}");
  }

  void label(const char* what, uint64_t pid, uint64_t track, const std::string& name) {
    add("M", what, pid, track, R"("args":{"name":)" + json_string(name) + "}");
  }

 private:
  const std::function<void(std::string_view)>& write_;
  const char* separator_ = "";
};

// Each process is named after the highest level that it serves, and sorted by it.
void label_processes(const std::vector<Span>& spans, EventWriter& events) {
  constexpr std::string_view kLevels[] = {"pod", "host", "chip", "process"};
  std::map<uint64_t, ptrdiff_t> ranks;
  for (const Span& span : spans) {
    const ptrdiff_t rank = std::find(kLevels, std::end(kLevels) - 1, span.level()) - kLevels;
    ptrdiff_t& highest = ranks.try_emplace(span.pid, rank).first->second;
    highest = std::min(highest, rank);
  }
  for (const auto& [pid, rank] : ranks) {
    events.label("process_name", pid, 0, std::string(kLevels[rank]));
    events.add("M", "process_sort_index", pid, 0,
               R"("args":{"sort_index":)" + std::to_string(rank) + "}");
  }
}

}  // namespace

void write_timeline(std::vector<Span> spans, const std::function<void(std::string_view)>& write) {
  anchor_modelled_time(spans);
  std::ranges::stable_sort(spans, {}, [](const Span& span) {
    return std::tuple(span.start_ns, ~span.duration_ns, span.depth);
  });
  const uint64_t origin_ns = spans.empty() ? 0 : spans.front().start_ns;
  write(R"({"displayTimeUnit":"ns","otherData":{"version":1,"origin_ns":")" +
        std::to_string(origin_ns) + "\"},\"traceEvents\":[\n");
  EventWriter events(write);
  label_processes(spans, events);

  struct Thread {
    Lanes lanes;
    std::vector<uint64_t> tracks;
  };
  std::map<std::pair<uint64_t, std::string>, Thread> threads;
  uint64_t last_track = uint64_t{1}
                        << 22;  // Above any pid, which a viewer takes for a main thread.
  for (const Span& span : spans) {
    Thread& thread = threads[{span.pid, thread_name(span)}];
    const size_t lane = thread.lanes.place(span);
    if (lane == thread.tracks.size()) {
      thread.tracks.push_back(++last_track);
      events.label("thread_name", span.pid, last_track,
                   thread_name(span) + (lane == 0 ? "" : " +" + std::to_string(lane)));
    }
    events.add("X", span.name, span.pid, thread.tracks[lane],
               R"("cat":)" + json_string(span.level()) + R"(,"ts":)" +
                   microseconds(span.start_ns - origin_ns) + R"(,"dur":)" +
                   microseconds(span.duration_ns) + R"(,"args":)" + arguments_of(span));
  }
  write("\n]}\n");
}

}  // namespace rondo::cli
