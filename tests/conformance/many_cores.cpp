// What keeps cores off each other's cache lines must never keep a ready task from an idle core.
#include "support/harness.h"

using namespace harness;

TEST_CASE("tasks that are left to searching cores still reach every core", "[onboard]") {
  constexpr int kCores = 20;
  const uint32_t cubes = GENERATE(1, 2, 20);
  const int32_t priority = GENERATE(0, 1);
  Chip chip({.cores = kCores, .flags = RONDO_WORKER_NO_INLINE, .cubes = cubes});
  for (const int earlier : {0, 3, 300}) {
    Meeting meeting(kCores - 1);
    CHECK_OK(chip.run([&](Orch& orch) {
      // These leave some cores searching, and others asleep.
      for (int task = 0; task < earlier; ++task) orch.submit();
      for (int task = 1; task < kCores; ++task)
        orch.submit({}, [&] { meeting.attend(); }, {.priority = priority});
      CHECK(eventually([&] { return meeting.met(); }));
    }));
  }
}

TEST_CASE("long tasks are shared at the end of a stream of tiny ones", "[onboard]") {
  constexpr int kCores = 3;
  Chip chip({.cores = kCores, .flags = RONDO_WORKER_NO_INLINE});
  Meeting meeting(kCores);
  int64_t x = 0;
  CHECK_OK(chip.run([&](Orch& orch) {
    for (int task = 0; task < 3000; ++task) orch.submit({inout(word(x))});
    for (int task = 0; task < kCores; ++task) orch.submit({in(word(x))}, [&] { meeting.attend(); });
  }));
  CHECK(meeting.met());
}

TEST_CASE("the blocks behind one that is held up go to other cores", "[onboard]") {
  constexpr uint32_t kBlocks = 101;
  const uint32_t held = GENERATE(0, 33, 67);
  std::vector<int> calls(kBlocks);
  std::atomic<uint32_t> ended = 0;
  bool others_ended = false;
  CHECK_OK(Chip({.cores = 3}).run([&](Orch& orch) {
    const auto block = [&](Call call) {
      ++calls.at(call->block_index);
      if (call->block_index == held)
        others_ended = eventually([&] { return ended == kBlocks - 1; });
      ++ended;
    };
    orch.submit({}, block, {.blocks = kBlocks});
  }));
  CHECK(others_ended);
  CHECK(calls == std::vector(kBlocks, 1));
}

TEST_CASE("a priority still counts after many plain tasks without one") {
  std::vector<int> order;
  int64_t x = 0;
  CHECK_OK(Chip(kQueuedCore).run([&](Orch& orch) {
    for (int round = 0; round < 3; ++round) {
      for (int task = 0; task < 100; ++task) orch.submit({inout(word(x))});
      for (const int priority : {-1, 0, 1})
        orch.submit({in(word(x))}, [&, priority] { order.push_back(priority); },
                    {.priority = priority});
    }
  }));
  CHECK(order == std::vector{1, 0, -1, 1, 0, -1, 1, 0, -1});
}

TEST_CASE("released tasks stay in their cube while it has idle cores", "[sim]") {
  const uint32_t home = GENERATE(1U, 2U, 3U);
  std::vector<uint32_t> cubes;
  int64_t x = 0;
  Chip chip({.cores = 16, .cubes = 4, .platform_options = R"({"default_cost_ns": 100000})"});
  CHECK_OK(chip.run([&](Orch& orch) {
    orch.submit({out(word(x))}, {}, {.targets = {home}});
    for (int task = 0; task < 4; ++task)
      orch.submit({in(word(x))}, [&](Call call) { cubes.push_back(call->cube); });
  }));
  CHECK(cubes == std::vector(4, home));
}
