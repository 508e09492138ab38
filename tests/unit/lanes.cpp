// Plans of lanes, and replays in them. The graphs are built here, with made-up costs, since a
// recording gets lanes only if its kernels happen to be timed as short.
#include <memory>
#include <vector>

#include "replay/lane_planner.h"
#include "support/harness.h"
#include "support/outsider.h"
#include "support/random.h"

namespace {

using namespace harness;
using rondo::LanePlan;
using rondo::LaneStep;
using rondo::TaskIndex;
using Edges = std::vector<std::vector<TaskIndex>>;  // Each task's predecessors.

constexpr uint32_t kShortNs = 300;

Edges stencil(uint32_t width, uint32_t rows) {
  Edges edges(size_t{width} * rows);
  for (uint32_t task = width; task < edges.size(); ++task) {
    const uint32_t above = task - task % width - width;
    for (const uint32_t shift : {width - 1, 0U, 1U})
      edges[task].push_back(above + (task + shift) % width);
  }
  return edges;
}

// Rows of uneven width, with roots, sinks, joins, and edges that skip rows or cross them.
Edges random_rows(Random& random, uint32_t lanes) {
  Edges edges;
  size_t above = 0;
  size_t above_width = 0;
  for (int row = 0; row < 12; ++row) {
    const size_t first = edges.size();
    const size_t width = row == 5 ? 1 : size_t{lanes} * random.between(60, 120);
    for (size_t index = 0; index < width; ++index) {
      std::vector<TaskIndex>& before = edges.emplace_back();
      for (size_t task = above; task < first; ++task) {
        if (width == 1 || (task - above == index * above_width / width && random.percent(99)))
          before.push_back(static_cast<TaskIndex>(task));
      }
      if (above != 0 && random.percent(5)) before.push_back(random.between(0, int(above) - 1));
    }
    above = first;
    above_width = width;
  }
  return edges;
}

// A recorded graph on a chip of its own. Its kernel checks that each task runs once, in its turn.
class CheckedGraph {
 public:
  CheckedGraph(Edges edges, uint32_t cores, uint32_t task_ns = kShortNs)
      : edges_(std::move(edges)), states_(edges_.size()), launches_(edges_.size()) {
    auto options = sized<rondo_worker_options>();
    options.core_count = cores;
    rondo_error error;
    REQUIRE(rondo::platform::create_chip(options, allocator_, &chip_, &error) == RONDO_OK);
    REQUIRE(scheduler_.create(allocator_, *chip_, 64));
    REQUIRE(replayer_.create(allocator_));
    REQUIRE(rondo::platform::start_cores(*chip_, scheduler_.program(), &error) == RONDO_OK);
    kernel_.fn = [](Call call) {
      return static_cast<CheckedGraph*>(call->user_data)->run_task(call);
    };
    kernel_.user_data = this;
    kernel_.name = "checked";
    kernel_.scheduler = &scheduler_;
    kernel_.profile = &profile_;
    profile_.typical_ns = task_ns;
    link();
    graph.lanes = plan(allocator_);
    graph.lanes.patience_ns = UINT64_MAX;
  }
  CheckedGraph(const CheckedGraph&) = delete;
  ~CheckedGraph() {
    scheduler_.let_outsiders_leave();
    rondo::platform::stop_cores(*chip_);
    rondo::platform::destroy_chip(chip_);
  }

  [[nodiscard]] LanePlan plan(const rondo::Allocator& allocator) const {
    return rondo::plan_lanes(graph, profile_.typical_ns, scheduler_.chip_info().core_count,
                             allocator);
  }

  rondo_status replay(Body body = [] {}) {
    body_ = std::move(body);
    runs.assign(edges_.size(), 0);
    run_.begin({}, {});
    rondo::platform::begin_run(*chip_, nullptr);
    replayer_.replay_in_parallel(graph, run_, true);
    rondo::platform::end_run(*chip_);
    CHECK(too_early_ == 0);
    return run_.status();
  }
  [[nodiscard]] bool ran_each_once() const {
    return std::all_of(runs.begin(), runs.end(), [](int count) { return count == 1; });
  }
  [[nodiscard]] bool dissolved() const { return replayer_.lanes_dissolved(); }

  TrackingAllocator memory;
  rondo::Graph graph;
  std::vector<int> runs;  // Plain, so that ThreadSanitizer sees a missing order.

 private:
  int32_t run_task(Call call) {
    for (const TaskIndex earlier : edges_[call->task]) {
      if (runs[earlier] != 1) ++too_early_;
    }
    const int32_t code = body_(call);
    if (code == 0 && !rondo::ActiveCall::of(call).deferred) ++runs[call->task];
    return code;
  }

  void link() {
    std::vector<rondo::SuccessorCursor> cursors(edges_.size());
    for (TaskIndex task = 0; task < edges_.size(); ++task) {
      launches_[task] = {{}, &kernel_, task, nullptr, {}};
      const auto count = static_cast<uint32_t>(edges_[task].size());
      states_[task].pending = states_[task].predecessor_count = count;
      states_[task].set = &graph.tasks;
      if (count == 0) roots_.push_back(task);
      for (const TaskIndex earlier : edges_[task]) {
        cursors[earlier].append(states_[earlier], {task, count == 1},
                                [&] { return &chunks_.emplace_back(); });
        ++states_[earlier].successor_count;
      }
    }
    graph.task_count = static_cast<uint32_t>(edges_.size());
    graph.tasks = {states_.data(), launches_.data(), nullptr, graph.task_count};
    graph.roots = roots_;
    for (const auto& cursor : cursors) graph.sink_count += static_cast<uint32_t>(cursor.count == 0);
  }

  rondo::Allocator allocator_{*memory.hooks()};
  Edges edges_;
  std::vector<rondo::TaskSlotState> states_;
  std::vector<rondo::TaskLaunch> launches_;
  std::deque<rondo::SuccessorChunk> chunks_;
  std::vector<TaskIndex> roots_;
  rondo::KernelProfile profile_;
  rondo::Kernel kernel_{};
  Body body_;
  std::atomic<int> too_early_ = 0;
  rondo::platform::Chip* chip_ = nullptr;
  rondo::Scheduler scheduler_;
  rondo::Replayer replayer_{scheduler_};
  rondo::RunState run_;
};

// Follows a plan on one thread, letting a random lane run as far ahead as it can each time.
bool keeps_every_edge(const LanePlan& plan, const Edges& edges, uint32_t lanes, Random& random) {
  std::vector<int> runs(edges.size());
  std::vector<size_t> next(lanes);
  std::vector<uint32_t> published(lanes);
  size_t left = plan.steps.size();
  for (size_t turn = 0; left != 0 && turn < 1000 * size_t{lanes}; ++turn) {
    const uint32_t lane = random.between(0, lanes - 1);
    for (const LaneStep step : plan.steps_of(lane).subspan(next[lane])) {
      if (step.kind == LaneStep::Kind::kAwait && published[step.lane] < step.value) break;
      if (step.kind == LaneStep::Kind::kPublish) published[lane] = step.value;
      if (step.kind == LaneStep::Kind::kRun) {
        const auto has_run = [&](TaskIndex task) { return runs[task] == 1; };
        if (!std::all_of(edges[step.value].begin(), edges[step.value].end(), has_run)) return false;
        ++runs[step.value];
      }
      ++next[lane];
      --left;
    }
  }
  return left == 0 && runs == std::vector<int>(edges.size(), 1);
}

}  // namespace

TEST_CASE("a plan of lanes keeps every edge, whichever lane is ahead") {
  const uint32_t lanes = GENERATE(2U, 3U, 8U);
  Random random(lanes);
  for (int round = 0; round < 10; ++round) {
    const Edges edges = random_rows(random, lanes);
    const CheckedGraph replayer(edges, lanes);
    REQUIRE(!replayer.graph.lanes.empty());
    for (int order = 0; order < 5; ++order)
      CHECK(keeps_every_edge(replayer.graph.lanes, edges, lanes, random));
  }
}

TEST_CASE("a stencil's columns stay in their lanes, whose borders run last") {
  const CheckedGraph replayer(stencil(64, 8), 2);
  const LanePlan& plan = replayer.graph.lanes;
  REQUIRE(!plan.empty());
  for (TaskIndex task = 0; task < 512; ++task)
    CHECK(plan.steps[plan.step_of_task[task]].lane == task % 64 / 32);
  CHECK(plan.step_of_task[64] > plan.step_of_task[64 + 30]);
}

TEST_CASE("only wide graphs of short tasks get lanes") {
  CHECK(CheckedGraph(stencil(3, 200), 2).graph.lanes.empty());
  CHECK(CheckedGraph(stencil(64, 1), 2).graph.lanes.empty());
  CHECK(CheckedGraph(stencil(64, 8), 1).graph.lanes.empty());
  CHECK(CheckedGraph(stencil(64, 8), 2, 40).graph.lanes.empty());
  CHECK(CheckedGraph(stencil(64, 8), 2, 10'000).graph.lanes.empty());
}

TEST_CASE("a graph goes without lanes if any memory for them is refused") {
  Random random(1);
  const CheckedGraph replayer(random_rows(random, 2), 2);
  for (uint64_t request = 0;; ++request) {
    TrackingAllocator memory;
    memory.refuse(request, 1);
    const bool is_empty = replayer.plan(rondo::Allocator(*memory.hooks())).empty();
    CHECK(is_empty == (memory.refusal_count() != 0));
    CHECK(memory.balanced());
    if (memory.refusal_count() == 0) break;
  }
}

TEST_CASE("lanes run each task once and in turn, wherever they dissolve") {
  const uint32_t lanes = GENERATE(2U, 3U, 8U);
  Random random(lanes);
  CheckedGraph replayer(random_rows(random, lanes), lanes);
  REQUIRE(!replayer.graph.lanes.empty());
  for (int round = 0; round < 100; ++round) {
    replayer.graph.lanes.patience_ns = random.percent(30) ? UINT64_MAX : 1 << random.between(0, 18);
    CHECK(replayer.replay() == RONDO_OK);
    CHECK(replayer.ran_each_once());
  }
}

TEST_CASE("a deferred task dissolves the lanes, and holds back only its dependants") {
  Outsider outsider;
  CheckedGraph replayer(stencil(64, 8), 2);
  Random random(2);
  for (int round = 0; round < 50; ++round) {
    const uint64_t deferring = random.between(0, 509) & ~1;
    std::atomic<bool> neighbour_ran = false;
    CHECK(replayer.replay([&](Call call) {
      if (call->task == deferring + 1) neighbour_ran = true;
      if (call->task != deferring) return;
      rondo_completion* completion = nullptr;
      rondo_kernel_defer(call, &completion);
      outsider.post([&, completion] {
        replayer.runs[deferring] += static_cast<int>(eventually(neighbour_ran));
        rondo_complete(completion, 0);
      });
    }) == RONDO_OK);
    CHECK((replayer.dissolved() && replayer.ran_each_once()));
  }
}

TEST_CASE("a task does not stay in its lane behind one that has turned long") {
  const uint64_t first = GENERATE(2U, 64U * 3 + 40, 64U * 7 + 10);
  CheckedGraph replayer(stencil(64, 8), 2);
  Meeting meeting(2);
  CHECK(replayer.replay([&](Call call) {
    if (call->task == first || call->task == first + 1) meeting.attend();
  }) == RONDO_OK);
  CHECK((meeting.met() && replayer.dissolved() && replayer.ran_each_once()));
}

TEST_CASE("no dependant of a task that fails in a lane runs, and the next replay is whole") {
  CheckedGraph replayer(stencil(64, 8), 2);
  Random random(3);
  for (int round = 0; round < 50; ++round) {
    const uint64_t failing = random.between(0, 447);
    CHECK(replayer.replay([&](Call call) { return int32_t{call->task == failing}; }) ==
          RONDO_KERNEL_FAILED);
    CHECK(replayer.runs[failing + 64] == 0);
    CHECK(replayer.replay() == RONDO_OK);
    CHECK(replayer.ran_each_once());
  }
}
