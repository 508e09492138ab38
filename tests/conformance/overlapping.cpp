// Runs of concurrent callables: when they overlap, in what order, and that each stays its own.
#include <cfenv>
#include <csignal>
#include <list>

#include "support/harness.h"
#include "support/random.h"

using namespace harness;

namespace {

constexpr GraphSetup kConcurrent{.flags = RONDO_CALLABLE_CONCURRENT};
constexpr uint64_t kBriefNs = 20'000'000;

// Its one task stays open, holding no core, until the gate is opened.
struct HeldGraph {
  explicit HeldGraph(Chip& chip, GraphSetup setup = kConcurrent)
      : graph(chip, setup, [this](Orch& orch) { orch.submit({}, gate.body()); }) {}

  [[nodiscard]] bool is_reached() const {
    return eventually([&] { return gate.reached(); });
  }

  Gate gate;
  Graph graph;
};

void triple_and_add(Orch& orch) {
  const auto addend = static_cast<int64_t>(orch.scalar(0));
  orch.submit({inout(orch.tensor(0))},
              [addend](Call call) { at(tensor(call, 0)) = at(tensor(call, 0)) * 3 + addend; });
}

}  // namespace

TEST_CASE("a concurrent run ends while another is held") {
  Chip chip({.cores = GENERATE(1U, 2U, 4U)});
  HeldGraph held(chip);
  Graph quick(chip, kConcurrent, triple_and_add);
  int64_t x = 1, y = 0;
  std::jthread caller([&] { held.graph.run({{inout(word(y))}}); });
  REQUIRE(held.is_reached());
  CHECK_OK(quick.run({{inout(word(x))}, {1}}));
  CHECK_OK(quick.start({{inout(word(x))}, {2}}).wait());
  CHECK(x == 14);
  held.gate.open();
}

TEST_CASE("a concurrent run ends while another's orchestration is held up") {
  Chip chip({.cores = GENERATE(1U, 2U)});
  std::atomic<bool> has_begun = false, may_end = false;
  Graph slow(chip, kConcurrent, [&](Orch& orch) {
    orch.submit({}, [] {});
    has_begun = true;
    eventually(may_end);
  });
  std::jthread caller([&] { slow.run(); });
  REQUIRE(eventually(has_begun));
  int64_t x = 1;
  CHECK_OK(Graph(chip, kConcurrent, triple_and_add).run({{inout(word(x))}, {1}}));
  CHECK(x == 4);
  may_end = true;
}

TEST_CASE("a concurrent run ends while another's kernel keeps a core", "[onboard]") {
  Chip chip({.cores = 2});
  std::atomic<bool> has_begun = false, may_end = false;
  Graph slow(chip, kConcurrent, [&](Orch& orch) {
    orch.submit({}, [&] {
      has_begun = true;
      eventually(may_end);
    });
  });
  Started run = slow.start();
  REQUIRE(eventually(has_begun));
  int64_t x = 1;
  CHECK_OK(Graph(chip, kConcurrent, triple_and_add).run({{inout(word(x))}, {1}}));
  CHECK(run.wait(0).status == RONDO_PENDING);
  may_end = true;
}

TEST_CASE("concurrent runs wait for each other exactly where their arguments conflict") {
  Chip chip;
  std::array<int64_t, 8> data{};
  const rondo_tensor even = strided(data.data(), RONDO_I64, {4}, {2});
  const rondo_tensor odd = strided(&data[1], RONDO_I64, {4}, {2});
  const rondo_tensor all = words(data.data(), 8);
  using Case = std::tuple<Use, Use, bool>;
  const auto [first, second, conflicts] =
      GENERATE_COPY(Case{out(even), out(odd), false}, Case{in(all), in(all), false},
                    Case{out(all), no_dep(all), false}, Case{out(even), in(all), true},
                    Case{in(all), out(odd), true}, Case{inout(odd), commute(all), true});
  HeldGraph held(chip);
  Graph other(chip, kConcurrent, [](Orch&) {});
  Started earlier = held.graph.start({{first}});
  REQUIRE(held.is_reached());
  Started later = other.start({{second}});
  CHECK(later.wait(conflicts ? kBriefNs : UINT64_MAX).status ==
        (conflicts ? RONDO_PENDING : RONDO_OK));
  held.gate.open();
  CHECK_OK(later.wait());
}

TEST_CASE(
    "random runs, concurrent or not, give the result of running in the order of their calls") {
  const uint64_t seed = GENERATE(range(1, 7));
  Random random(seed);
  Chip chip({.cores = 1 + static_cast<uint32_t>(seed % 3), .runs = seed % 2 == 0 ? 2U : 0U});
  const auto blend = [](Orch& orch) {
    for (int step = 0; step < 6; ++step) {
      orch.submit({in(orch.tensor(0)), inout(orch.tensor(1))}, [](Call call) {
        at(tensor(call, 1)) = (at(tensor(call, 1)) * 5 + at(tensor(call, 0)) + 1) % 1'000'003;
      });
    }
  };
  Graph graphs[] = {
      {chip, kConcurrent, blend},
      {chip, {.flags = RONDO_CALLABLE_CONCURRENT | RONDO_CALLABLE_STATIC_GRAPH}, blend},
      {chip, {}, blend}};
  std::array<int64_t, 6> data{}, expected{};
  std::list<Started> runs;
  for (int count = 0; count < 120; ++count) {
    const size_t from = random.between(0, 5), to = random.between(0, 5);
    for (int step = 0; step < 6; ++step)
      expected[to] = (expected[to] * 5 + expected[from] + 1) % 1'000'003;
    Graph& graph = graphs[random.between(0, 10) / 5];
    const Arguments arguments({in(word(data[from])), inout(word(data[to]))});
    if (random.percent(12)) {
      CHECK_OK(graph.run(arguments, rings({.window = 4})));
    } else {
      runs.emplace_back(graph, arguments, rings({.window = 4}));
    }
  }
  for (Started& run : runs) CHECK_OK(run.wait());
  CHECK(data == expected);
}

TEST_CASE("a run that is not concurrent has the worker to itself, and keeps its place") {
  Chip chip;
  HeldGraph first(chip), alone(chip, {});
  Graph last(chip, kConcurrent, [](Orch&) {});
  Started a = first.graph.start(), b = alone.graph.start(), c = last.start();
  REQUIRE(first.is_reached());
  CHECK(c.wait(kBriefNs).status == RONDO_PENDING);
  CHECK(!alone.gate.reached());
  first.gate.open();
  REQUIRE(alone.is_reached());
  CHECK(c.wait(kBriefNs).status == RONDO_PENDING);
  alone.gate.open();
  CHECK_OK(c.wait());
}

TEST_CASE("run_count bounds the runs in progress") {
  Chip chip({.runs = 2});
  HeldGraph held[] = {HeldGraph(chip), HeldGraph(chip), HeldGraph(chip)};
  Started a = held[0].graph.start(), b = held[1].graph.start(), c = held[2].graph.start();
  REQUIRE((held[0].is_reached() && held[1].is_reached()));
  nap_ms(20);
  CHECK(!held[2].gate.reached());
  held[1].gate.open();
  CHECK(held[2].is_reached());
  for (HeldGraph& one : held) one.gate.open();
  CHECK_THROWS_WITH(Chip({.runs = 1025}), contains("run_count 1025"));
}

TEST_CASE("no two running kernels share a core's number or scratch, whatever runs they are of") {
  const uint32_t cores = GENERATE(1U, 3U);
  Chip chip({.cores = cores});
  std::array<std::atomic<int>, 3> users{};
  std::atomic<int> clashes = 0, calls = 0;
  const Body body = [&](Call call) {
    clashes += call->core >= cores || users[call->core % cores]++ != 0 ? 1 : 0;
    auto& own = *static_cast<volatile uintptr_t*>(call->scratch);
    own = reinterpret_cast<uintptr_t>(&call);
    std::this_thread::yield();
    clashes += own != reinterpret_cast<uintptr_t>(&call) ? 1 : 0;
    --users[call->core % cores];
    ++calls;
  };
  Graph graph(chip, {.flags = RONDO_CALLABLE_CONCURRENT, .scratch_bytes = 8}, [&](Orch& orch) {
    for (uint32_t task = 0; task < 10; ++task) orch.submit({}, body, {.blocks = 1 + task % 2});
  });
  {
    std::vector<std::jthread> callers;
    while (callers.size() < 4) {
      callers.emplace_back([&] {
        for (int run = 0; run < 10; ++run) graph.run({}, rings({.window = 4}));
      });
    }
  }
  CHECK(clashes == 0);
  CHECK(calls == 600);
}

TEST_CASE("gangs of different runs never hold half the cores each") {
  const uint32_t blocks = GENERATE(2U, 3U);
  Chip chip({.cores = 3});
  std::atomic<uint32_t> passed = 0;
  Graph graph(chip, kConcurrent, [&](Orch& orch) {
    for (int task = 0; task < 3; ++task) {
      orch.submit({}, [&](Call call) { passed += rondo_kernel_barrier(call) == RONDO_OK ? 1 : 0; },
                  {.blocks = blocks, .flags = RONDO_TASK_SYNC_START});
    }
  });
  {
    std::list<Started> runs;
    while (runs.size() < 8) runs.emplace_back(graph, Arguments(), rings());
  }
  CHECK(passed == 24 * blocks);
}

TEST_CASE("one run's failure, timeout or cancel leaves the others alone") {
  Chip chip({.cores = GENERATE(1U, 2U)});
  int64_t x = 0;
  Gate gate;
  Graph bystander(chip, kConcurrent, [&](Orch& orch) {
    orch.submit({out(word(x))}, gate.body());
    orch.submit({inout(word(x))}, [&] { x = 7; });
  });
  Outcome outcome;
  std::jthread caller([&] { outcome = bystander.run(); });
  REQUIRE(eventually([&] { return gate.reached(); }));

  Graph failing(chip, kConcurrent, [](Orch& orch) { orch.submit({}, [] { return 3; }); });
  CHECK_STATUS(failing.run(), RONDO_KERNEL_FAILED);
  Token token;
  Graph endless(chip, kConcurrent, [&](Orch& orch) {
    while (orch.status() == RONDO_OK) orch.submit({}, [&] { token.trigger(); });
  });
  CHECK_STATUS(endless.run({}, token.config()), RONDO_CANCELLED);
  rondo_call_config timed = rings();
  timed.timeout_ms = 5;
  CHECK_STATUS(endless.run({}, timed), RONDO_TIMED_OUT);

  gate.open();
  caller.join();
  CHECK_OK(outcome);
  CHECK(x == 7);
}

TEST_CASE("a timeout ends a run whose cores other runs keep", "[onboard]") {
  Chip chip({.cores = 2, .cubes = 2});
  std::atomic<int> begun = 0;
  std::atomic<bool> may_end = false;
  Graph hog(chip, kConcurrent, [&](Orch& orch) {
    orch.submit({}, [&] { return ++begun != 0 && eventually(may_end) ? 0 : 1; }, {.blocks = 2});
  });
  Started run = hog.start();
  REQUIRE(eventually([&] { return begun == 2; }));
  rondo_call_config timed = rings();
  timed.timeout_ms = 10;
  const Outcome outcome = Graph(chip, kConcurrent, [](Orch& orch) {
                            orch.submit();
                            orch.submit({}, {}, {.targets = {1}});
                            orch.submit({}, {}, {.blocks = 2, .flags = RONDO_TASK_SYNC_START});
                          }).run({}, timed);
  may_end = true;
  CHECK_STATUS(outcome, RONDO_TIMED_OUT);
  CHECK_OK(run.wait());
}

TEST_CASE("a run's priority is added to those of its tasks") {
  Chip chip({.cores = 1});
  std::vector<int> order;
  std::array<Gate, 2> gates;
  std::array<std::jthread, 2> callers;
  Graph graph(chip, kConcurrent, [&](Orch& orch) {
    const auto run = static_cast<int>(orch.scalar(0));
    const rondo_task_id gate = orch.submit({}, gates[run].body());
    for (const int priority : {0, 4}) {
      orch.submit({}, [&, run, priority] { order.push_back(priority + 2 * run); },
                  {.after = {gate}, .priority = priority});
    }
  });
  for (const int run : {0, 1}) {
    callers[run] = std::jthread([&, run] {
      rondo_call_config config = rings();
      config.priority = 2 * run;
      graph.run({{}, {static_cast<uint64_t>(run)}}, config);
    });
  }
  REQUIRE(eventually([&] { return gates[0].reached() && gates[1].reached(); }));
  nap_ms(50);  // Until both callers wait.
  CHECK_OK(Graph(chip, kConcurrent, [&](Orch& orch) {
             orch.submit({},
                         [&] { std::ranges::for_each(gates, [](Gate& gate) { gate.open(); }); });
           }).run());
  callers = {};
  CHECK(order == std::vector{6, 4, 2, 0});
}

TEST_CASE("a run ends beside an endless one, even one that is more urgent") {
  Chip chip({.cores = GENERATE(1U, 2U)});
  rondo_call_config config = rings({.window = 64});
  config.priority = GENERATE(0, 9);
  std::atomic<bool> has_begun = false, may_end = false;
  Graph endless(chip, kConcurrent, [&](Orch& orch) {
    while (!may_end) {
      orch.submit({}, [&] {
        has_begun = true;
        nap_ms(1);
      });
    }
  });
  std::jthread caller([&] { endless.run({}, config); });
  REQUIRE(eventually(has_begun));
  int64_t x = 1;
  CHECK_OK(Graph(chip, kConcurrent, triple_and_add).run({{inout(word(x))}, {1}}));
  may_end = true;
}

TEST_CASE("one callable has several replays in progress") {
  Chip chip;
  std::array<Gate, 4> gates;
  Graph graph(chip, {.flags = RONDO_CALLABLE_CONCURRENT | RONDO_CALLABLE_STATIC_GRAPH},
              [&](Orch& orch) {
                const rondo_tensor own = orch.alloc_words(1);
                orch.submit({out(own)}, [&](Call call) {
                  at(tensor(call, 0)) = static_cast<int64_t>(call->run_scalars[0]) + 10;
                  return gates[call->run_scalars[0]].body()(call);
                });
                orch.submit({in(own), out(orch.tensor(0))},
                            [](Call call) { at(tensor(call, 1)) = at(tensor(call, 0)); });
              });
  std::array<int64_t, 4> results{};
  std::list<Started> runs;
  gates[0].open();
  for (uint64_t run = 0; run < gates.size(); ++run) {
    rondo_call_config config = rings();
    config.run_scalars = &run;
    config.run_scalar_count = 1;
    runs.emplace_back(graph, Arguments({out(word(results[run]))}), config);
    if (run == 0) CHECK(runs.back().wait().stats.recorded == 1);
    REQUIRE(eventually([&] { return gates[run].reached(); }));
  }
  for (Gate& gate : gates) gate.open();
  runs.pop_front();
  for (Started& run : runs) CHECK(run.wait().stats.replayed == 1);
  CHECK(results == std::array<int64_t, 4>{10, 11, 12, 13});
  CHECK(graph.orchestration_count() == 1);
}

TEST_CASE("each run's kernels have the rounding mode of its own caller") {
  Chip chip({.cores = 3});
  std::atomic<int> wrong = 0;
  Graph graph(chip, kConcurrent, [&](Orch& orch) {
    const auto mode = static_cast<int>(orch.scalar(0));
    for (int task = 0; task < 100; ++task)
      orch.submit({}, [&, mode] { wrong += std::fegetround() != mode ? 1 : 0; });
  });
  std::list<Started> runs;
  for (int round = 0; round < 4; ++round) {
    for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST}) {
      std::fesetround(mode);
      runs.emplace_back(graph, Arguments({}, {static_cast<uint64_t>(mode)}), rings());
    }
  }
  runs.clear();
  CHECK(wrong == 0);
}

#ifdef __linux__
TEST_CASE("each run's kernels have the signal mask of its own caller") {
  Chip chip({.cores = 3});
  std::atomic<int> wrong = 0;
  Graph graph(chip, kConcurrent, [&](Orch& orch) {
    const auto blocks = static_cast<int>(orch.scalar(0));
    for (int task = 0; task < 100; ++task) {
      orch.submit({}, [&, blocks] {
        sigset_t mask;
        pthread_sigmask(SIG_BLOCK, nullptr, &mask);
        wrong += sigismember(&mask, SIGUSR1) != blocks || sigismember(&mask, SIGUSR2) != 0 ? 1 : 0;
      });
    }
  });
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, SIGUSR1);
  std::list<Started> runs;
  for (uint64_t run = 1; run <= 16; ++run) {
    pthread_sigmask(run % 2 != 0 ? SIG_BLOCK : SIG_UNBLOCK, &one, nullptr);
    runs.emplace_back(graph, Arguments({}, {run % 2}), rings());
  }
  runs.clear();
  CHECK(wrong == 0);
}
#endif

TEST_CASE("prewarmed concurrent runs allocate nothing but their first records and threads") {
  TrackingAllocator allocator;
  Chip chip({.allocator = allocator.hooks(), .runs = 2});
  std::array<Gate, 4> gates;
  Graph graph(chip, kConcurrent,
              [&](Orch& orch) { orch.submit({}, gates[orch.scalar(0)].body()); });
  const rondo_call_config config = rings({.window = 16, .heap = 4096, .pool = 16});
  REQUIRE(rondo_prewarm(graph, &config, nullptr) == RONDO_OK);
  const auto run_two = [&](uint64_t first) {
    Started a = graph.start({{}, {first}}, config), b = graph.start({{}, {first + 1}}, config);
    eventually([&] { return gates[first].reached() && gates[first + 1].reached(); });
    gates[first].open();
    gates[first + 1].open();
  };
  run_two(0);
  const auto count = allocator.request_count();
  run_two(2);
  CHECK(allocator.request_count() == count);
}

TEST_CASE("a timeout ends a run that waits for another run's kernel to leave the only core") {
  Chip chip({.cores = 1});
  std::atomic<bool> has_begun = false, may_end = false, was_called = false;
  Graph slow(chip, kConcurrent, [&](Orch& orch) {
    orch.submit({}, [&] {
      has_begun = true;
      return eventually(may_end) ? 0 : 1;
    });
  });
  Graph timed(chip, kConcurrent, [&](Orch& orch) { orch.submit({}, [&] { was_called = true; }); });
  Outcome first;
  std::jthread other([&] { first = slow.run(); });
  CHECK(eventually(has_begun));
  rondo_call_config config = rings();
  config.timeout_ms = 30;
  CHECK_STATUS(timed.run({}, config), RONDO_TIMED_OUT);
  may_end = true;
  other.join();
  CHECK_OK(first);
  CHECK(!was_called);
}
