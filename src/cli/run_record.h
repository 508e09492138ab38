// What a run's diagnostics say about it. The formats are in doxygen/diagnostics.md.
#pragma once

#include <rondo/call_config.h>

#include <array>
#include <optional>
#include <vector>

#include "cli/text_reader.h"

namespace rondo::cli {

// What the orchestration can stand still for. The first kSettingCount have a size to set.
enum Resource : uint8_t { kTaskWindow, kHeap, kDepPool, kArguments, kWait, kResourceCount };
constexpr size_t kSettingCount = 3;
constexpr const char* kResourceNames[] = {"task_window", "heap", "dep_pool", "arguments", "wait"};

// Such as "ring_heap", and "ring_heap[1]".
std::string setting_name(size_t resource);
std::string setting_name(size_t resource, size_t ring);

template <class T, size_t kResources = kSettingCount>
using ByResourceAndRing = std::array<std::array<T, RONDO_RING_COUNT>, kResources>;
using RingSizes = ByResourceAndRing<uint64_t>;

// Null for a core that serves every kind.
const char* core_kind_name(uint32_t kind);

// A row of the timeline, which does one thing at a time.
struct Lane {
  enum Role : uint8_t { kCore, kChild, kStream, kCopies };
  Role role = kCore;
  uint32_t kind = 0;  // Lanes of one role and kind are alike.
  std::string name;
};

// The rondo_alloc call that failed a run.
struct Exhaustion {
  uint32_t ring;
  uint64_t bytes;  // What open scopes held, and what it asked for.
};

struct RunSummary {
  std::string level;
  std::string platform;
  std::string callable;
  std::string hid;
  std::string failure;     // Empty if the run succeeded.
  std::string incomplete;  // What the diagnostics ran short of: edges, memory or time. Else empty.
  std::optional<Exhaustion> exhaustion;
  uint64_t inv = 0;
  uint64_t written_unix_us = 0;
  uint64_t duration_ns = 0;
  uint64_t orch_ns = 0;
  uint64_t task_count = 0;
  bool replayed = false;
  bool modelled = false;
  std::vector<std::string> kernels;
  std::vector<Lane> lanes;
  RingSizes capacity{};
  RingSizes peak{};
  RingSizes needed{};
  ByResourceAndRing<uint64_t, kResourceCount> blocked_ns{};

  [[nodiscard]] uint64_t blocked_on_rings_ns() const;
};

// Times are below 2^53, which the page's numbers hold exactly.
struct Interval {
  uint64_t start_ns;
  uint64_t end_ns;

  [[nodiscard]] uint64_t length_ns() const { return end_ns - start_ns; }
};

struct Block : Interval {
  uint32_t task;
  uint32_t kernel;
};

// Of a view, to or from a device.
struct Copy : Interval {
  uint64_t bytes;
};

struct Stall : Interval {
  Resource resource;
  uint32_t ring;
};

struct Task : Interval {
  static constexpr uint32_t kUnknownKernel = UINT32_MAX;
  static constexpr uint32_t kNotAwaited = UINT32_MAX;
  uint32_t kernel = kUnknownKernel;
  // The first task to be submitted after a rondo_wait for this one. It may be one past the last.
  uint32_t awaited_before = kNotAwaited;
  bool ran = false;
  bool deferred = false;
};

struct Edge {
  uint32_t from;  // Below `to`.
  uint32_t to;
  uint32_t cause;  // An index into RunRecord::causes.
};

struct Sample {
  uint64_t time_ns;
  uint64_t used;
};

// A task is its id less one. Lists with times are in order of time, and edges in order of `to`.
struct RunRecord : RunSummary {
  bool has_timeline = false;
  std::vector<Task> tasks;
  std::vector<std::vector<Block>> blocks_by_lane;
  std::vector<std::vector<Copy>> copies_by_lane;
  std::vector<Stall> stalls;
  ByResourceAndRing<std::vector<Sample>> samples;
  std::vector<Edge> edges;
  std::vector<std::string> causes;
};

RunSummary read_summary(TextReader& run_json);

// Either file may be null. Without `deps`, the edges are the swimlane's arrows.
RunRecord read_record(const RunSummary& summary, TextReader* swimlane, TextReader* deps);

}  // namespace rondo::cli
