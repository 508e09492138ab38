#include "replay/lane_planner.h"

#include <numeric>

namespace rondo {
namespace {

using Kind = LaneStep::Kind;

constexpr size_t kMostSteps = size_t{1} << 30;
constexpr uint32_t kNoNeed = UINT32_MAX;

class Planner {
 public:
  Planner(const Graph& graph, uint32_t lane_count, const Allocator& allocator)
      : graph_(graph),
        lane_count_(lane_count),
        allocator_(allocator),
        needs_(allocator),
        steps_(allocator) {}

  bool plan(bool must_pay, LanePlan& out) {
    if (graph_.has_plans || lane_count_ < 2 || lane_count_ > tuning::kMostLanes ||
        !sort_by_level(must_pay) || !lanes_.create(allocator_, lane_count_) ||
        !awaited_.create(allocator_, uint64_t{lane_count_} * lane_count_) ||
        !steps_.reserve(size_t{graph_.task_count} + graph_.task_count / 4)) {
      return false;
    }
    for (uint32_t level = 0; level < level_count_; ++level) deal(tasks_at(level));
    for (uint32_t level = 0; level < level_count_; ++level) write_level(tasks_at(level));
    write_ends();
    return is_whole_ && (!must_pay || pays()) && gather(out);
  }

 private:
  struct Place {
    uint32_t level;
    uint32_t lane;
    uint32_t first_need;
  };

  // What one task must await of one other lane.
  struct Need {
    uint64_t met_ns;
    uint32_t lane;
    uint32_t levels;
    uint32_t next;
  };

  struct Tally {
    uint64_t clock_ns;  // As predicted.
    uint32_t step_count;
  };

  struct OwnedStep {
    LaneStep step;
    uint32_t owner;
  };

  [[nodiscard]] uint64_t cost_of(TaskIndex task) const {
    const KernelProfile* profile = graph_.tasks.launches[task].kernel->profile;
    return profile == nullptr ? 1 : std::max<uint32_t>(profile->typical_ns, 1);
  }

  [[nodiscard]] std::span<const TaskIndex> tasks_at(uint32_t level) const {
    return {by_level_.data() + level_begin_[level], by_level_.data() + level_begin_[level + 1]};
  }

  uint32_t& awaited(uint32_t by, uint32_t lane) { return awaited_[by * lane_count_ + lane]; }

  bool sort_by_level(bool must_pay) {
    if (!places_.reserve(allocator_, graph_.task_count)) return false;
    std::fill(places_.begin(), places_.end(), Place{0, 0, kNoNeed});
    for (TaskIndex task = 0; task < graph_.task_count; ++task) {
      const uint32_t next_level = places_[task].level + 1;
      level_count_ = std::max(level_count_, next_level);
      graph_.tasks.states[task].for_each_recorded_successor([&](Successor successor) {
        uint32_t& level = places_[successor.task()].level;
        level = std::max(level, next_level);
      });
    }
    if ((must_pay && uint64_t{level_count_} * lane_count_ > graph_.task_count) ||
        !level_begin_.create(allocator_, level_count_ + 1) ||
        !by_level_.reserve(allocator_, graph_.task_count)) {
      return false;
    }
    for (const Place& place : places_) ++level_begin_[place.level];
    std::partial_sum(level_begin_.begin(), level_begin_.end(), level_begin_.begin());
    for (TaskIndex task = graph_.task_count; task-- > 0;)
      by_level_[--level_begin_[places_[task].level]] = task;
    return true;
  }

  void deal(std::span<const TaskIndex> level) {
    uint64_t total = 0;
    for (const TaskIndex task : level) total += cost_of(task);
    uint64_t before = 0;
    uint32_t lane = 0;
    for (const TaskIndex task : level) {
      const uint64_t middle = before + cost_of(task) / 2;
      while (middle * lane_count_ >= (lane + 1) * total) ++lane;
      places_[task].lane = lane;
      before += cost_of(task);
    }
    work_ns_ += total;
  }

  void write_level(std::span<const TaskIndex> level) {
    while (!level.empty()) {
      const uint32_t lane = places_[level[0]].lane;
      size_t count = 1;
      while (count < level.size() && places_[level[count]].lane == lane) ++count;
      write_piece(lane, level.first(count));
      level = level.subspan(count);
    }
  }

  void write_piece(uint32_t lane, std::span<const TaskIndex> piece) {
    for (const TaskIndex task : piece) {
      uint32_t& need = places_[task].first_need;
      while (need != kNoNeed && awaited(lane, needs_[need].lane) >= needs_[need].levels)
        need = needs_[need].next;
      if (need == kNoNeed) write_run(lane, task);
    }
    for (const TaskIndex task : piece) {
      if (places_[task].first_need == kNoNeed) continue;
      for (uint32_t need = places_[task].first_need; need != kNoNeed; need = needs_[need].next)
        write_await(lane, needs_[need]);
      write_run(lane, task);
    }
    const uint32_t levels = places_[piece[0]].level + 1;
    bool is_needed = false;
    for (const TaskIndex task : piece) {
      graph_.tasks.states[task].for_each_recorded_successor([&](Successor successor) {
        Place& place = places_[successor.task()];
        if (place.lane == lane) return;
        is_needed = true;
        add_need(place,
                 {lanes_[lane].clock_ns + tuning::kLaneHandOverNs, lane, levels, place.first_need});
      });
    }
    if (is_needed) write(lane, Kind::kPublish, levels, lane);
  }

  void add_need(Place& place, Need need) {
    if (need.next != kNoNeed && needs_[need.next].lane == need.lane) {
      Need& older = needs_[need.next];
      need.next = older.next;
      older = need;
    } else if (needs_.push(need)) {
      place.first_need = static_cast<uint32_t>(needs_.size() - 1);
    } else {
      is_whole_ = false;
    }
  }

  void write_ends() {
    for (uint32_t lane = 0; lane < lane_count_; ++lane) {
      write(lane, Kind::kPublish, level_count_, lane);
      for (uint32_t other = 0; other < lane_count_; ++other) {
        if (other != lane) write(lane, Kind::kAwait, level_count_, other);
      }
    }
  }

  void write_run(uint32_t lane, TaskIndex task) {
    lanes_[lane].clock_ns += cost_of(task);
    write(lane, Kind::kRun, task, lane);
  }

  void write_await(uint32_t lane, const Need& need) {
    if (awaited(lane, need.lane) >= need.levels) return;
    awaited(lane, need.lane) = need.levels;
    lanes_[lane].clock_ns = std::max(lanes_[lane].clock_ns, need.met_ns);
    write(lane, Kind::kAwait, need.levels, need.lane);
  }

  void write(uint32_t owner, Kind kind, uint32_t value, uint32_t lane) {
    // Relaxed: a recorded count never changes.
    const bool is_sink = kind == Kind::kRun && graph_.tasks.states[value].successor_count.load(
                                                   std::memory_order_relaxed) == 0;
    ++lanes_[owner].step_count;
    is_whole_ = is_whole_ && steps_.size() < kMostSteps &&
                steps_.push({{value, static_cast<uint16_t>(lane), kind, is_sink}, owner});
  }

  // A step that runs no task may cost a cache miss. Half of what lanes save is left for bad luck.
  [[nodiscard]] bool pays() const {
    uint64_t end_ns = 0;
    for (const Tally& lane : lanes_) end_ns = std::max(end_ns, lane.clock_ns);
    const uint64_t meetings = steps_.size() - graph_.task_count;
    const uint64_t waste_ns =
        end_ns * lane_count_ - work_ns_ + meetings * tuning::kLaneHandOverNs / 4;
    return waste_ns <= tuning::kNsSavedByLanes * graph_.task_count / 2;
  }

  bool gather(LanePlan& out) const {
    if (!out.steps.reserve(allocator_, steps_.size()) ||
        !out.first_step.reserve(allocator_, lane_count_ + 1) ||
        !out.step_of_task.reserve(allocator_, graph_.task_count)) {
      return false;
    }
    out.patience_ns = tuning::kNsSavedByLanes * graph_.task_count / lane_count_;
    uint32_t end = 0;
    for (uint32_t lane = 0; lane < lane_count_; ++lane)
      out.first_step[lane] = end += lanes_[lane].step_count;
    out.first_step[lane_count_] = end;
    for (size_t index = steps_.size(); index-- > 0;) {
      const auto [step, owner] = steps_[index];
      const uint32_t at = --out.first_step[owner];
      out.steps[at] = step;
      if (step.kind == Kind::kRun) out.step_of_task[step.value] = at;
    }
    return true;
  }

  const Graph& graph_;
  uint32_t lane_count_;
  Allocator allocator_;

  Array<Place> places_;
  Array<TaskIndex> by_level_;
  Array<uint32_t> level_begin_;
  uint32_t level_count_ = 0;
  uint64_t work_ns_ = 0;

  Array<Tally> lanes_;
  Array<uint32_t> awaited_;  // The levels that each lane has awaited of each other, so far.
  Vector<Need> needs_;
  Vector<OwnedStep> steps_;
  bool is_whole_ = true;
};

}  // namespace

LanePlan plan_lanes(const Graph& graph, uint64_t typical_task_ns, uint32_t lane_count,
                    const Allocator& allocator) {
  LanePlan plan;
  const bool suits = graph.task_count >= tuning::kFewestTasksALane * lane_count &&
                     typical_task_ns > tuning::kShortestLaneTaskNs &&
                     typical_task_ns <= tuning::kLongestLaneTaskNs;
  if (!suits || !Planner(graph, lane_count, allocator).plan(true, plan)) return {};
  return plan;
}

LanePlan force_lanes(const Graph& graph, uint32_t lane_count, const Allocator& allocator) {
  LanePlan plan;
  if (!Planner(graph, lane_count, allocator).plan(false, plan)) return {};
  return plan;
}

}  // namespace rondo
