// Commuting, reducing and releasing in recorded graphs, and in a run's diagnostics.
#include <bit>
#include <cmath>
#include <set>

#include "support/harness.h"
#include "support/traces.h"

using namespace harness;

namespace {

// A window of three blocks slides along, and each block is added to the argument.
void slide(Orch& orch, uint32_t access, int steps) {
  std::deque<rondo_tensor> window;
  for (int step = 0; step < steps; ++step) {
    const rondo_tensor& block = window.emplace_back(orch.alloc_words(64));
    orch.submit({out(block)}, [step](Call call) { std::fill_n(&at(tensor(call, 0)), 64, step); });
    orch.submit({in(window.front()), {orch.tensor(0), access}},
                [](Call call) { at(tensor(call, 1)) += at(tensor(call, 0), 63); });
    if (window.size() < 3) continue;
    rondo_release(orch, &window.front());
    window.pop_front();
  }
}

}  // namespace

TEST_CASE("a sliding window that commutes or reduces is replayed, on other addresses too") {
  const uint32_t access = GENERATE(as<uint32_t>{}, RONDO_COMMUTE, RONDO_INTO_SUM);
  TrackingAllocator allocator;
  Chip chip({.cores = 3, .allocator = allocator.hooks()});
  Graph graph(chip, kStatic, [&](Orch& orch) { slide(orch, access, 42); });
  int64_t sums[3][8] = {};
  for (int round = 0; round < 3; ++round) {
    const uint64_t requests = allocator.request_count();
    const Outcome outcome = graph.run({{inout(word(sums[round][0]))}}, rings({.heap = 1536}));
    CHECK_OK(outcome);
    CHECK(sums[round][0] == 39 * 40 / 2);
    CHECK(outcome.stats.task_count == 84);
    CHECK(outcome.stats.replayed == (round == 0 ? 0 : 1));
    if (round == 2) CHECK(allocator.request_count() == requests);
  }
}

TEST_CASE("a replay gives a reduction's bits, after its private memory has grown and moved") {
  Chip chip({.cores = 3});
  std::vector<double> large(1 << 16);
  const auto add = [](Orch& orch, double* data, int64_t count, double term) {
    orch.submit({into_sum(strided(data, RONDO_F64, {count}, {1}))},
                [term](Call call) { *static_cast<double*>(tensor(call, 0).data) += term; },
                {.blocks = 2});
  };
  Graph graph(chip, kStatic, [&](Orch& orch) {
    for (int task = 1; task <= 40; ++task)
      add(orch, large.data(), task < 20 ? 1 : 4096, 1.0 / task);
  });
  double expected = 0;
  for (int block = 2; block < 82; ++block) expected += 1.0 / std::floor(block / 2.0);
  for (int round = 0; round < 3; ++round) {
    large[0] = 0;
    const Outcome outcome = graph.run();
    CHECK_OK(outcome);
    CHECK(outcome.stats.replayed == (round == 0 ? 0 : 1));
    CHECK(std::bit_cast<uint64_t>(large[0]) == std::bit_cast<uint64_t>(expected));
    CHECK_OK(chip.run(
        [&](Orch& orch) { add(orch, large.data(), std::ssize(large) >> (2 - round), 0); }));
  }
}

TEST_CASE("the graph of a run has its own tasks, and no edge among those that commute or reduce") {
  const uint32_t access = GENERATE(as<uint32_t>{}, RONDO_COMMUTE, RONDO_INTO_MAX);
  int64_t value = 0;
  Chip chip;
  Graph graph(chip, kStatic, [&](Orch& orch) {
    orch.submit({out(word(value))});
    for (int task = 0; task < 2; ++task) orch.submit({{word(value), access}});
    orch.submit({in(word(value))});
  });
  const Traces traces;
  for (int round = 0; round < 2; ++round) {
    CHECK_OK(graph.run({}, traces.config(RONDO_DIAGNOSTIC_DEPS | RONDO_DIAGNOSTIC_SWIMLANE |
                                         RONDO_DIAGNOSTIC_ARGS)));
    std::set<std::string> edges;
    for (const std::string& line : traces.lines("deps.json", "hazard"))
      edges.insert(value_after(line, "\"from\":") + ">" + value_after(line, "\"to\":"));
    edges.erase("1>4");
    CHECK(edges == std::set<std::string>{"1>2", "1>3", "2>4", "3>4"});
    CHECK(traces.lines("swimlane.json", "fold").empty());
    CHECK_FALSE(traces.text("args/task3.arg0.after.npy").empty());
  }
}

TEST_CASE("with the advised rings, a window that slides and reduces does not block") {
  const uint32_t access = GENERATE(as<uint32_t>{}, RONDO_COMMUTE, RONDO_INTO_SUM);
  const bool waits = GENERATE(false, true);
  int64_t sum = 0;
  const Traces traces;
  const auto stalls = [&](const rondo_runtime_env& sizes) {
    Chip chip(kQueuedCore);
    Graph graph(chip, {}, [&](Orch& orch) {
      for (int round = 0; round < 10; ++round) {
        orch.scope([&] { slide(orch, access, 16); });
        if (waits) orch.wait(in(word(sum)));
      }
    });
    CHECK_OK(graph.run({{inout(word(sum))}},
                       traces.config(RONDO_DIAGNOSTIC_SCOPES, {.runtime_env = sizes})));
    return traces.ring_stalls();
  };
  REQUIRE(stalls(rings({4, 1536, 4}).runtime_env) > 0);
  rondo_runtime_env needed = traces.needed();
  CHECK(stalls(needed) == 0);
  needed.ring_heap[1] /= 2;
  if (!waits) CHECK(stalls(needed) > 0);
}
