// Concurrent runs that are started from inside other runs of the same worker.
#include <list>
#include <optional>

#include "support/harness.h"

using namespace harness;

namespace {

constexpr GraphSetup kConcurrent{.flags = RONDO_CALLABLE_CONCURRENT};

// Adds one to each element of its argument, a task for each.
void add_ones(Orch& orch) {
  for (int64_t index = 0; index < orch.tensor(0).shape[0]; ++index)
    orch.submit({inout(element(orch.tensor(0), index))}, [](Call call) { ++at(tensor(call, 0)); });
}

}  // namespace

TEST_CASE("every kernel can call a library that uses the same worker, with all its room taken") {
  Chip chip({.cores = GENERATE(1U, 2U, 4U), .runs = 1});
  const GraphSetup outer = GENERATE(GraphSetup{}, kConcurrent);
  const bool starts = GENERATE(false, true);
  Graph library(chip, kConcurrent, add_ones);
  std::array<int64_t, 48> data{};
  Graph graph(chip, outer, [&](Orch& orch) {
    for (size_t part = 0; part < data.size(); part += 6) {
      orch.submit({inout(words(&data[part], 6))}, [&](Call call) {
        const Arguments arguments({inout(tensor(call, 0))});
        const rondo_call_config config = rings({.window = 4});
        return (starts ? library.start(arguments, config).wait() : library.run(arguments, config))
            .status;
      });
    }
  });
  CHECK_OK(graph.run({{inout(words(data.data(), 48))}}));
  CHECK(std::ranges::count(data, 1) == 48);
}

TEST_CASE("inner runs that conflict take turns, and go ahead of runs that wait for the outer one") {
  Chip chip({.cores = GENERATE(1U, 3U)});
  int64_t total = 0;
  Graph library(chip, kConcurrent, [](Orch& orch) {
    orch.submit({inout(orch.tensor(0))}, [](Call call) {
      const int64_t before = at(tensor(call, 0));
      std::this_thread::yield();
      at(tensor(call, 0)) = before + 1;
    });
  });
  Graph outer(chip, kConcurrent, [&](Orch& orch) {
    for (int task = 0; task < 12; ++task)
      orch.submit({no_dep(word(total))},
                  [&] { return library.run({{inout(word(total))}}).status; });
  });
  Graph doubler(chip, GENERATE(GraphSetup{}, kConcurrent),
                [&](Orch& orch) { orch.submit({inout(word(total))}, [&] { total *= 2; }); });
  Started first = outer.start({{inout(word(total))}});
  CHECK_OK(doubler.run({{inout(word(total))}}));
  CHECK_OK(first.wait());
  CHECK(total == 24);
}

TEST_CASE("a callable can run itself from its kernel, which keeps its scratch") {
  Chip chip({.cores = GENERATE(1U, 2U), .runs = 1});
  const rondo_call_config small = rings({.window = 4, .heap = 4096, .pool = 4});
  std::optional<Graph> graph;
  graph.emplace(chip, GraphSetup{.flags = RONDO_CALLABLE_CONCURRENT, .scratch_bytes = 8},
                [&](Orch& orch) {
                  const uint64_t depth = orch.scalar(0);
                  orch.submit({inout(orch.tensor(0))}, [&, depth](Call call) {
                    auto& kept = *static_cast<uint64_t*>(call->scratch);
                    kept = depth;
                    if (depth != 0) graph->run({{inout(tensor(call, 0))}, {depth - 1}}, small);
                    at(tensor(call, 0)) += static_cast<int64_t>(kept);
                  });
                });
  int64_t total = 0;
  CHECK_OK(graph->run({{inout(word(total))}, {20}}, small));
  CHECK(total == 210);
}

TEST_CASE("an inner run takes the outer run's heap views, and its failure is only a status") {
  Chip chip;
  Graph library(chip, kConcurrent, add_ones);
  Graph failing(chip, kConcurrent, [](Orch& orch) { orch.submit({}, [] { return 4; }); });
  Graph alone(chip, {}, [](Orch&) {});
  int64_t result = 0;
  Outcome failed, refused;
  CHECK_OK(chip.run([&](Orch& orch) {
    orch.scope([&] {
      orch.submit({out(orch.alloc_words(2)), out(word(result))}, [&](Call call) {
        const rondo_tensor& own = tensor(call, 0);
        at(own, 0) = at(own, 1) = 5;
        failed = failing.run();
        refused = alone.run();
        const rondo_status status = library.run({{inout(own)}}).status;
        result = at(own, 0) + at(own, 1);
        return status;
      });
    });
  }));
  CHECK(result == 12);
  CHECK(failed.error.user_code == 4);
  CHECK_STATUS(refused, RONDO_INVALID_STATE);
}

TEST_CASE("a run from an orchestration follows the tasks before it, in every run of a graph") {
  Chip chip({.cores = GENERATE(1U, 2U), .flags = RONDO_WORKER_NO_INLINE});
  Graph library(chip, kConcurrent, add_ones);
  Graph graph(chip, kStatic, [&](Orch& orch) {
    orch.submit({inout(orch.tensor(0))}, [](Call call) { at(tensor(call, 0)) *= 10; });
    library.run({{inout(orch.tensor(0))}});
  });
  int64_t x = 1;
  for (int run = 0; run < 2; ++run) CHECK_OK(graph.run({{inout(word(x))}}));
  CHECK(x == 111);
}

TEST_CASE("a kernel can start a run, and have its end complete the task") {
  Chip chip({.cores = GENERATE(1U, 2U), .runs = 1});
  Graph library(chip, kConcurrent, add_ones);
  std::array<int64_t, 6> data{};
  std::array<std::optional<Started>, 6> inner;
  Graph graph(chip, GENERATE(GraphSetup{}, kConcurrent), [&](Orch& orch) {
    for (size_t index = 0; index < data.size(); ++index) {
      orch.submit({inout(word(data[index]))}, [&, index](Call call) {
        rondo_completion* completion = nullptr;
        rondo_kernel_defer(call, &completion);
        rondo_call_config config = rings();
        config.run_data = completion;
        config.on_done = [](void* own, rondo_status how) {
          rondo_complete(static_cast<rondo_completion*>(own), how);
        };
        inner[index].emplace(library, Arguments({inout(tensor(call, 0))}), config);
      });
      orch.submit({inout(word(data[index]))}, [](Call call) { at(tensor(call, 0)) *= 7; });
    }
  });
  CHECK_OK(graph.run({{inout(words(data.data(), 6))}}));
  CHECK(std::ranges::count(data, 7) == 6);
}

TEST_CASE("a started inner run may outlive the outer one, and later runs still follow it") {
  Chip chip;
  Gate gate;
  int64_t x = 1;
  Graph held(chip, kConcurrent, [&](Orch& orch) {
    orch.submit({inout(word(x))}, gate.body());
    orch.submit({inout(word(x))}, [&] { x += 1; });
  });
  std::optional<Started> inner;
  CHECK_OK(chip.run([&](Orch& orch) {
    orch.submit({}, [&] { inner.emplace(held, Arguments({inout(word(x))}), rings()); });
  }));
  Graph doubler(chip, GENERATE(GraphSetup{}, kConcurrent),
                [&](Orch& orch) { orch.submit({inout(word(x))}, [&] { x *= 2; }); });
  Started later = doubler.start({{inout(word(x))}});
  CHECK(later.wait(20'000'000).status == RONDO_PENDING);
  gate.open();
  CHECK_OK(later.wait());
  CHECK(x == 4);
}

TEST_CASE("inner runs end though the cubes that they name are held by their callers", "[onboard]") {
  Chip chip({.cores = 3, .cubes = 3});
  std::atomic<int> calls = 0;
  Graph library(chip, kConcurrent, [&](Orch& orch) {
    for (uint32_t cube = 0; cube < 3; ++cube)
      orch.submit({}, [&] { ++calls; }, {.targets = {cube}});
  });
  Meeting meeting(3);
  CHECK_OK(chip.run([&](Orch& orch) {
    orch.submit({},
                [&] {
                  meeting.attend();
                  return library.run().status;
                },
                {.blocks = 3, .flags = RONDO_TASK_SYNC_START});
  }));
  CHECK(calls == 9);
}

TEST_CASE("an inner gang runs on the cores that are free, or is refused", "[onboard]") {
  Chip chip({.cores = 3, .cubes = 3});
  Graph library(chip, kConcurrent, [](Orch& orch) {
    orch.submit({}, [](Call call) { return rondo_kernel_barrier(call); },
                {.blocks = static_cast<uint32_t>(orch.scalar(0)), .flags = RONDO_TASK_SYNC_START});
  });
  Outcome fits, too_large;
  CHECK_OK(chip.run([&](Orch& orch) {
    const Body body = [&] {
      fits = library.run({{}, {2}});
      too_large = library.run({{}, {3}});
    };
    orch.submit({}, body, {.targets = {1}});
  }));
  CHECK_OK(fits);
  CHECK_STATUS(too_large, RONDO_INVALID_STATE);
  CHECK_THAT(too_large.message(), contains("started from a kernel"));
}

TEST_CASE("kernels of two runs that each wait for a task on the other's core both end",
          "[onboard]") {
  Chip chip({.cores = 3, .cubes = 3});
  const bool is_gang = GENERATE(false, true);
  Meeting meeting(2);
  std::atomic<int> calls = 0;
  const Body child = [&] { ++calls; };
  Graph graph(chip, kConcurrent, [&](Orch& orch) {
    const auto cube = static_cast<uint32_t>(orch.scalar(0));
    const Body parent = [&, cube](Call call) {
      meeting.attend();
      rondo_orch* handle = nullptr;
      rondo_kernel_orch(call, &handle);
      std::deque<Body> bodies;
      Orch own(handle, &call->args, bodies);
      int64_t x = 0;
      own.submit({out(word(x))}, child,
                 is_gang
                     ? TaskOptions{.blocks = 2, .flags = RONDO_TASK_SYNC_START, .targets = {1, 2}}
                     : TaskOptions{.targets = {3 - cube}});
      own.wait(in(word(x)));
    };
    orch.submit({}, parent, {.targets = {cube}});
  });
  Started a = graph.start({{}, {1}}), b = graph.start({{}, {2}});
  const Outcome first = a.wait(), second = b.wait();
  if (is_gang) {
    CHECK_THAT(first.message() + second.message(), contains("cannot get its cores"));
  } else {
    CHECK_OK(first);
    CHECK_OK(second);
    CHECK(calls == 2);
  }
}

TEST_CASE("an inner gang goes ahead of one that needs its caller's core", "[onboard]") {
  Chip chip({.cores = 3, .cubes = 3});
  Graph pair(chip, kConcurrent, [](Orch& orch) {
    orch.submit({}, {}, {.blocks = 2, .flags = RONDO_TASK_SYNC_START, .targets = {1, 2}});
  });
  std::atomic<bool> has_begun = false;
  Graph outer(chip, kConcurrent, [&](Orch& orch) {
    const Body body = [&] {
      has_begun = true;
      nap_ms(50);  // Until the other gang waits.
      return pair.run().status;
    };
    orch.submit({}, body, {.targets = {1}});
  });
  Started run = outer.start();
  REQUIRE(eventually(has_begun));
  CHECK_OK(pair.run());
  CHECK_OK(run.wait());
}

TEST_CASE("of two inner runs that each wait for the other's outer run, one is refused") {
  Chip chip;
  Graph library(chip, kConcurrent, [](Orch&) {});
  std::array<int64_t, 2> data{};
  std::array<Outcome, 2> inner;
  Meeting meeting(2);
  Graph outer(chip, kConcurrent, [&](Orch& orch) {
    const uint64_t own = orch.scalar(0);
    meeting.attend();
    orch.submit({}, [&, own] { inner[own] = library.run({{inout(word(data[1 - own]))}}); });
  });
  Started a = outer.start({{inout(word(data[0]))}, {0}});
  Started b = outer.start({{inout(word(data[1]))}, {1}});
  CHECK_OK(a.wait());
  CHECK_OK(b.wait());
  CHECK_THAT(inner[0].message() + inner[1].message(), contains("conflict"));
}

TEST_CASE("an inner run keeps core 0 though a task of the outer run becomes ready meanwhile") {
  Chip chip({.cores = GENERATE(1U, 4U)});
  constexpr GraphSetup kOnCaller{.flags = RONDO_CALLABLE_CONCURRENT,
                                 .kernel_flags = RONDO_KERNEL_ON_CALLER};
  const bool starts = GENERATE(false, true);
  int64_t x = 0, y = 0;
  rondo_completion* completion = nullptr;
  Graph library(chip, kOnCaller, [&](Orch& orch) {
    for (int task = 0; task < 3; ++task) {
      orch.submit({inout(word(y))}, [&] {
        if (++y == 1) std::jthread([&] { rondo_complete(completion, 0); }).join();
        nap_ms(20);  // Longer than a run keeps the core from its equals.
      });
    }
  });
  Graph outer(chip, kOnCaller, [&](Orch& orch) {
    orch.submit({inout(word(x))}, [&](Call call) { rondo_kernel_defer(call, &completion); },
                {.priority = 1});
    orch.submit({inout(word(x))}, [&] { ++x; });
    orch.submit({}, [&] { return (starts ? library.start().wait() : library.run()).status; });
  });
  CHECK_OK(outer.run());
  CHECK(x == 1);
  CHECK(y == 3);
}

TEST_CASE("what an inner run starts comes before that run's later siblings") {
  Chip chip({.cores = GENERATE(1U, 3U)});
  int64_t digits = 0;
  std::array<std::optional<Started>, 6> runs;
  std::optional<Graph> graph;
  const auto start = [&](uint64_t digit) {
    runs[digit].emplace(*graph, Arguments({inout(word(digits))}, {digit}), rings());
  };
  graph.emplace(chip, kConcurrent, [&](Orch& orch) {
    orch.submit({inout(word(digits))}, [&, digit = orch.scalar(0)] {
      digits = digits * 10 + static_cast<int64_t>(digit);
      if (digit == 1) start(2), start(4);
      if (digit == 2) start(3);
    });
  });
  Graph outer(chip, kConcurrent, [&](Orch& orch) { orch.submit({}, [&] { start(1), start(5); }); });
  CHECK_OK(outer.run({{inout(word(digits))}}));
  CHECK(rondo_worker_wait(chip, UINT64_MAX, nullptr) == RONDO_OK);
  CHECK(digits == 12345);
}

// At a cubic cost this would outlast the suite's limit.
TEST_CASE("thousands of started runs can be queued, inside a run or outside") {
  constexpr size_t kCount = 3000;
  Chip chip({.cores = GENERATE(1U, 2U), .runs = 2});
  const bool is_inside = GENERATE(false, true);
  const size_t width = GENERATE(size_t{1}, size_t{kCount});
  std::vector<int64_t> data(width);
  Graph library(chip, kConcurrent, [](Orch& orch) { ++at(orch.tensor(0)); });
  std::list<Started> runs;
  const auto start_all = [&] {
    for (size_t index = 0; index < kCount; ++index)
      runs.emplace_back(library, Arguments({inout(word(data[index % width]))}), rings());
    return runs.back().wait().status;
  };
  CHECK((is_inside ? chip.run([&](Orch& orch) { orch.submit({}, start_all); }).status
                   : start_all()) == RONDO_OK);
  runs.clear();
  CHECK(data == std::vector<int64_t>(width, static_cast<int64_t>(kCount / width)));
}

TEST_CASE("a timeout or cancel ends the runs inside, and is the outer run's own status") {
  Chip chip({.cores = GENERATE(1U, 2U)});
  const bool starts = GENERATE(false, true), times_out = GENERATE(false, true);
  Token token;
  rondo_call_config config = token.config();
  config.timeout_ms = times_out ? 30 : 0;
  Graph endless(chip, kConcurrent, [&](Orch& orch) {
    orch.submit({}, [&](Call call) {
      if (!times_out) token.trigger();
      while (rondo_kernel_cancelled(call) == 0) nap_ms(1);
    });
  });
  const auto calling = [&](Graph& inner) {
    return [&inner, starts](Orch& orch) {
      orch.submit(
          {}, [&inner, starts] { return (starts ? inner.start().wait() : inner.run()).status; });
    };
  };
  Graph middle(chip, kConcurrent, calling(endless));
  Graph outer(chip, GENERATE(GraphSetup{}, kConcurrent), calling(middle));
  CHECK_STATUS(outer.run({}, config), times_out ? RONDO_TIMED_OUT : RONDO_CANCELLED);
}

TEST_CASE("an inner run that outlives the outer one is free of its token") {
  Chip chip;
  Gate gate;
  Token token;
  Graph held(chip, kConcurrent, [&](Orch& orch) { orch.submit({}, gate.body()); });
  std::optional<Started> inner;
  Graph outer(chip, GENERATE(GraphSetup{}, kConcurrent), [&](Orch& orch) {
    orch.submit({}, [&] { inner.emplace(held, Arguments(), rings()); });
  });
  CHECK_OK(outer.run({}, token.config()));
  token.trigger();
  token.destroy();
  gate.open();
  CHECK_OK(inner->wait());
}

TEST_CASE("a model refuses a kernel's handle in the orchestration of its inner run", "[sim]") {
  Chip chip({.cores = GENERATE(1U, 3U)});
  int64_t x = 0;
  std::deque<Body> bodies;
  std::optional<Orch> own;
  Graph library(chip, kConcurrent, [&](Orch& /*orch*/) {
    own->submit({out(word(x))}, [&] { x = 1; });
    own->wait(in(word(x)));
  });
  Graph graph(chip, GENERATE(GraphSetup{}, kConcurrent), [&](Orch& orch) {
    orch.submit({out(word(x))}, [&](Call call) {
      rondo_orch* handle = nullptr;
      rondo_kernel_orch(call, &handle);
      own.emplace(handle, &call->args, bodies);
      library.run();
    });
  });
  CHECK_THAT(graph.run().message(), contains("a kernel's handle was used by another"));
  CHECK(x == 0);
}
