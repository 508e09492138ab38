// Views that grow, shrink and lie over each other: their edges stay few, and none is lost or false.
#include "support/harness.h"
#include "support/random.h"
#include "support/traces.h"

using namespace harness;

namespace {

// Rows [top, bottom) and columns [left, right) of a matrix of words.
struct Box {
  int top, bottom, left, right;
  uint32_t access;

  bool conflicts(const Box& other) const {
    return ((access | other.access) & RONDO_OUT) != 0 && top < other.bottom && other.top < bottom &&
           left < other.right && other.left < right;
  }
};

using Task = std::vector<Box>;

Uses uses_of(const Task& task, int64_t* matrix, int pitch) {
  Uses uses;
  for (const Box& box : task) {
    uses.push_back({strided(matrix + box.top * pitch + box.left, RONDO_I64,
                            {box.bottom - box.top, box.right - box.left}, {pitch, 1}),
                    box.access});
  }
  return uses;
}

// Mostly reads of a growing prefix and writes just past it, with some of everything else.
std::vector<Task> random_tasks(Random& random, int rows, int columns) {
  const int disorder = random.one_of({0, 2, 10, 60});
  std::vector<Task> tasks;
  for (int length = 1; length < columns - 1; length += random.between(0, 1)) {
    const auto any_box = [&] {
      const int top = random.percent(60) ? 0 : random.between(0, rows - 1),
                left = random.between(0, columns - 1);
      return Box{top, random.percent(60) ? rows : random.between(top + 1, rows), left,
                 random.percent(50) ? columns : random.between(left + 1, columns),
                 random.percent(60) ? uint32_t{RONDO_INOUT} : uint32_t{RONDO_IN}};
    };
    const Box append{0, rows, length, length + 1, RONDO_OUT};
    if (random.percent(disorder)) tasks.push_back({any_box()});
    tasks.push_back({{0, rows, 0, length, RONDO_IN}});
    if (random.percent(disorder)) tasks.back().push_back(any_box());
    if (random.percent(50)) tasks.emplace_back();
    tasks.back().push_back(append);
  }
  tasks.push_back({{0, rows, random.between(0, columns - 1), columns, RONDO_OUT}});
  return tasks;
}

using Order = std::vector<std::vector<bool>>;  // [later][earlier]

void add_edge(Order& order, size_t earlier, size_t later) {
  order[later][earlier] = true;
  for (size_t task = 0; task < earlier; ++task) {
    if (order[earlier][task]) order[later][task] = true;
  }
}

Order serial_order(const std::vector<Task>& tasks) {
  Order order(tasks.size(), std::vector<bool>(tasks.size()));
  for (size_t later = 0; later < tasks.size(); ++later) {
    for (size_t earlier = later; earlier-- > 0;) {
      for (const Box& a : tasks[later]) {
        for (const Box& b : tasks[earlier]) {
          if (!order[later][earlier] && a.conflicts(b)) add_edge(order, earlier, later);
        }
      }
    }
  }
  return order;
}

}  // namespace

TEST_CASE("growing and overlaid views are ordered just where they conflict") {
  constexpr int kColumns = 60, kPitch = 64;
  const uint64_t seed = GENERATE(range<uint64_t>(1, 17));
  CAPTURE(seed);
  Random random(seed);
  const int rows = random.one_of({1, 4});
  const std::vector<Task> tasks = random_tasks(random, rows, kColumns);
  const Order expected = serial_order(tasks);
  std::vector<int64_t> matrix(rows * kPitch);

  // With later tasks first, the order in which they run shows any edge that is missing or false.
  std::vector<size_t> greedy, ran;
  std::vector<bool> is_done(tasks.size());
  while (greedy.size() < tasks.size()) {
    size_t task = tasks.size();
    const auto is_ready = [&] {
      for (size_t earlier = 0; earlier < task; ++earlier) {
        if (expected[task][earlier] && !is_done[earlier]) return false;
      }
      return !is_done[task];
    };
    do --task;
    while (!is_ready());
    is_done[task] = true;
    greedy.push_back(task);
  }

  Chip chip(kQueuedCore);
  const Script script = [&](Orch& orch) {
    // Below the priority of the nodes that a recording adds, which only pass edges on.
    auto priority = -static_cast<int32_t>(tasks.size()) - 1;
    for (const Task& task : tasks) {
      orch.submit(uses_of(task, matrix.data(), kPitch),
                  [&](Call call) { ran.push_back(call->task - 1); }, {.priority = ++priority});
    }
  };
  const Traces traces;
  Graph recorded(chip, kStatic, script), streamed(chip, {}, script);
  for (Graph* graph : {&recorded, &streamed, &streamed, &recorded}) {
    CHECK_OK(graph->run(
        {}, traces.config(RONDO_DIAGNOSTIC_DEPS, rings({.window = 1024, .pool = 1 << 16}))));
    CHECK(std::exchange(ran, {}) == greedy);
  }
  CHECK(recorded.orchestration_count() == 1);

  Order listed(tasks.size(), std::vector<bool>(tasks.size()));
  for (const std::string& edge : traces.lines("deps.json", "hazard"))
    add_edge(listed, number_after(edge, "\"from\":") - 1, number_after(edge, "\"to\":") - 1);
  CHECK((listed == expected));
}

TEST_CASE("writes to shrinking or growing views make a chain with few edges") {
  constexpr int kTasks = 4000;
  const int rows = GENERATE(1, 3);
  const bool shrinks = GENERATE(false, true);
  std::vector<int64_t> matrix(rows * (kTasks + 1));
  Chip chip(kQueuedCore);
  const Traces traces;
  const Outcome outcome =
      chip.run(traces.config(RONDO_DIAGNOSTIC_SWIMLANE, rings({.window = 4096})), [&](Orch& orch) {
        for (int task = 0; task < kTasks; ++task)
          orch.submit(uses_of({{0, rows, shrinks ? task : kTasks - 1 - task, kTasks, RONDO_INOUT}},
                              matrix.data(), kTasks + 1));
      });
  CHECK_OK(outcome);
  CHECK(outcome.stats.peak.ring_dep_pool[0] < kTasks);
  CHECK(traces.lines("swimlane.json", R"("ph":"f")").size() < 2 * kTasks);
}

TEST_CASE("a key-value cache is recorded and traced with few edges", "[onboard]") {
  constexpr int kTokens = 3500;
  const bool is_chained = GENERATE(false, true);
  std::vector<int64_t> cache(kTokens);
  int64_t state = 0;
  Chip chip({.cores = 1});
  Graph graph(
      chip, {.flags = RONDO_CALLABLE_STATIC_GRAPH, .cache_bytes = 8 << 20}, [&](Orch& orch) {
        for (int token = 0; token < kTokens; ++token) {
          orch.submit({out(word(cache[token])), in(word(state))});
          orch.submit({in(words(cache.data(), token + 1)),
                       {word(state), is_chained ? uint32_t{RONDO_INOUT} : uint32_t{RONDO_IN}}});
        }
      });
  const rondo_call_config small = rings({.window = 16});
  CHECK(graph.run({}, small).stats.recorded == 1);
  if (!is_chained) return;  // Then each read has an edge from every write before it.
  const Traces traces;
  CHECK(graph.run({}, traces.config(RONDO_DIAGNOSTIC_DEPS, small)).stats.replayed == 1);
  CHECK(traces.lines("deps.json", "hazard").size() < 4 * kTokens);
  CHECK(traces.lines("run.json", "incomplete").empty());
}
