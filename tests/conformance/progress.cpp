// Guarantee 5: ready tasks reach idle cores.
#include "support/harness.h"

using namespace harness;

namespace {

// Too long to run inline, and short enough for the submitting thread to help with.
void spin_for_a_microsecond() {
  using Clock = std::chrono::steady_clock;
  for (const auto end = Clock::now() + std::chrono::microseconds(1); Clock::now() < end;) {
  }
}

}  // namespace

TEST_CASE("independent tasks occupy every core, the caller's among them", "[onboard]") {
  const uint32_t cores = GENERATE(2, 8);
  const bool released_together = GENERATE(false, true);
  Chip chip({.cores = cores});
  nap_ms(5);  // Lets the cores fall asleep.
  Meeting meeting(static_cast<int>(cores));
  std::vector<std::thread::id> threads(cores);
  int64_t x = 0;
  CHECK_OK(chip.run([&](Orch& orch) {
    if (released_together) orch.submit({out(word(x))}, [] { nap_ms(5); });
    for (uint32_t i = 0; i < cores; ++i) {
      orch.submit({in(word(x))}, [&](Call call) {
        threads.at(call->core) = std::this_thread::get_id();
        meeting.attend();
      });
    }
  }));
  CHECK(meeting.met());
  CHECK(threads[0] == std::this_thread::get_id());
  CHECK(std::count(threads.begin(), threads.end(), std::thread::id()) == 0);
}

TEST_CASE("tasks run though the orchestration never calls in again", "[onboard]") {
  const int earlier = GENERATE(0, 3, 5000);
  const uint32_t flags = GENERATE(0U, uint32_t{RONDO_WORKER_NO_INLINE});
  std::atomic<bool> last_ran = false;
  int64_t x = 0;
  CHECK_OK(Chip({.flags = flags}).run([&](Orch& orch) {
    for (int i = 0; i < earlier; ++i) orch.submit({inout(word(x))});
    orch.submit({inout(word(x))}, [&] { last_ran = true; });
    CHECK(eventually(last_ran));
  }));
}

TEST_CASE("a completion releases dependants while the orchestration is away", "[onboard]") {
  std::atomic<bool> dependant_ran = false;
  int64_t x = 0;
  CHECK_OK(Chip().run([&](Orch& orch) {
    Gate gate = orch.hold({out(word(x))});
    orch.submit({in(word(x))}, [&] { dependant_ran = true; });
    CHECK(eventually([&] { return gate.reached(); }));
    nap_ms(5);
    gate.open();
    CHECK(eventually(dependant_ran));
  }));
}

TEST_CASE("a task does not stay queued behind a long one while a core is idle", "[onboard]") {
  constexpr int kShortTasks = 200;
  std::atomic<int> finished = 0;
  bool overtaken = false;
  CHECK_OK(Chip({.flags = RONDO_WORKER_NO_INLINE}).run([&](Orch& orch) {
    for (int i = 0; i < kShortTasks; ++i) {
      orch.submit({}, [&] { ++finished; });
      if (i != kShortTasks / 2) continue;
      orch.submit({}, [&] { overtaken = eventually([&] { return finished == kShortTasks; }); });
    }
  }));
  CHECK(overtaken);
}

TEST_CASE("cheap tasks that turn long run in parallel again", "[onboard]") {
  SlowWork slow;
  CHECK_OK(Chip().run([&](Orch& orch) {
    for (int i = 0; i < 20000; ++i) orch.submit();
    for (int i = 0; i < 500; ++i) orch.submit({}, [&] { slow.run(); });
  }));
  CHECK(slow.overlapped());
}

TEST_CASE("a backlog of short tasks that turn long does not hold the orchestration", "[onboard]") {
  constexpr int kLongTasks = 1000;
  std::atomic<bool> last_ran = false;
  int callers_naps = 0;
  std::array<int64_t, 2> chains{};  // One for each core.
  std::array<int64_t, 64> cells{};
  CHECK_OK(Chip().run([&](Orch& orch) {
    for (size_t i = 0; i < 6400; ++i) {
      int64_t& cell = cells.at(i % cells.size());
      orch.submit({inout(word(cell))}, [&cell] {
        spin_for_a_microsecond();
        ++cell;
      });
    }
    for (int i = 0; i < kLongTasks; ++i) {
      orch.submit({inout(word(chains.at(static_cast<size_t>(i % 2))))}, [&](Call call) {
        if (last_ran) return;
        if (call->core == 0) ++callers_naps;
        nap_ms(2);
      });
    }
    orch.submit({}, [&] { last_ran = true; });
  }));
  CHECK(callers_naps < kLongTasks / 4);
  CHECK(std::count(cells.begin(), cells.end(), 100) == 64);
}

TEST_CASE("priorities order a whole backlog of short tasks", "[onboard]") {
  constexpr int kTasks = 500;
  const Chip chip({.cores = 1});
  std::vector<int> order;
  Graph graph(chip, {}, [&](Orch& orch) {
    for (int i = 1; i <= kTasks; ++i)
      orch.submit({}, [&, i] { order.push_back(i); }, {.priority = i});
  });
  for (int run = 0; run < 3; ++run) {
    order.clear();
    CHECK_OK(graph.run());
    CHECK(order.size() == kTasks);
    CHECK(std::is_sorted(order.rbegin(), order.rend()));
  }
}

TEST_CASE("a replayed graph whose cheap kernels turn slow uses other cores in that run",
          "[onboard]") {
  const int first_slow = GENERATE(0, 1500);
  const Chip chip;
  SlowWork slow;
  bool turned = false;
  Graph graph(chip, kStatic, [&](Orch& orch) {
    for (int i = 0; i < 2000; ++i) {
      orch.submit({}, [&, i] {
        if (turned && i >= first_slow) slow.run();
      });
    }
  });
  for (int run = 0; run < 20; ++run) CHECK_OK(graph.run());
  turned = true;
  CHECK(graph.run().stats.replayed == 1);
  CHECK(slow.overlapped());
}
