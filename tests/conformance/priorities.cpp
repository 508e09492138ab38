// Tasks that become ready together start in the order of their priorities, whoever releases them.
#include "support/harness.h"

using namespace harness;

namespace {

// Many ties, in no order, with the most and the least urgent far from the ends.
int32_t priority_of(int task) {
  if (task == 150) return 9;
  if (task == 3) return -9;
  return task % 3 == 0 ? task % 5 - 2 : 0;
}

constexpr int kReleased = 200;

}  // namespace

TEST_CASE("tasks that another thread releases start most urgent first") {
  Chip chip(kQueuedCore);
  for (int round = 0; round < 30; ++round) {
    int64_t gate = 0;
    std::vector<int32_t> started;
    std::jthread outsider;
    CHECK_OK(chip.run([&](Orch& orch) {
      orch.submit({out(word(gate))}, [&](Call call) {
        rondo_completion* completion = nullptr;
        rondo_kernel_defer(call, &completion);
        outsider = std::jthread(rondo_complete, completion, 0);
      });
      for (int task = 0; task < kReleased; ++task) {
        orch.submit({in(word(gate))}, [&, task] { started.push_back(priority_of(task)); },
                    {.priority = priority_of(task)});
      }
    }));
    CHECK(started.size() == kReleased);
    REQUIRE(std::is_sorted(started.rbegin(), started.rend()));
  }
}

TEST_CASE("tasks that a core or a replay releases start most urgent first") {
  const bool are_roots = GENERATE(false, true);
  // Only core 1 may run them, and it is free while core 0 releases them.
  Chip chip({.cores = 2, .flags = RONDO_WORKER_NO_INLINE, .cubes = 2});
  int64_t gate = 0;
  std::vector<int32_t> started;
  Graph graph(chip, kStatic, [&](Orch& orch) {
    if (!are_roots) orch.submit({out(word(gate))}, {}, {.targets = {0}});
    for (int task = 0; task < kReleased; ++task) {
      orch.submit({in(word(gate))}, [&, task] { started.push_back(priority_of(task)); },
                  {.priority = priority_of(task), .targets = {1}});
    }
  });
  CHECK_OK(graph.run());
  for (int round = 0; round < 30; ++round) {
    started.clear();
    CHECK(graph.run().stats.replayed == 1);
    CHECK(started.size() == kReleased);
    REQUIRE(std::is_sorted(started.rbegin(), started.rend()));
  }
}

TEST_CASE("a chip of one core runs plain tasks as they are submitted", "[onboard]") {
  int ran = 0;
  CHECK_OK(Chip({.cores = 1}).run([&](Orch& orch) {
    orch.submit({}, [&] { ++ran; });
    CHECK(ran == 1);
  }));
}
