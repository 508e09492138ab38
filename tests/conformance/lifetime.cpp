// Guarantee 8: any thread may run, and clean up in any order.
#include "support/harness.h"

using namespace harness;

TEST_CASE("concurrent runs on one worker take turns") {
  const Chip chip({.cores = GENERATE(1U, 3U)});
  int64_t x = 0;
  Graph graph(chip, {}, [&](Orch& orch) {
    ++x;
    for (int i = 0; i < 9; ++i) orch.submit({inout(word(x))}, [&] { ++x; });
  });
  std::atomic<int> succeeded = 0;
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < 50; ++i) {
          const Outcome outcome = i % 3 == 0 ? graph.start().wait() : graph.run();
          if (outcome.status == RONDO_OK && outcome.stats.task_count == 9) ++succeeded;
        }
      });
    }
  }
  CHECK(succeeded == 200);
  CHECK(x == 2000);
}

TEST_CASE("workers run at the same time, and one's kernel may run another") {
  Chip first;
  Chip second;
  Meeting meeting(2);
  const Script attend = [&](Orch& orch) { orch.submit({}, [&] { meeting.attend(); }); };
  std::thread other([&] { second.run(attend); });
  CHECK_OK(first.run(attend));
  other.join();
  CHECK(meeting.met());

  bool ran = false;
  const Script inner = [&](Orch& orch) { orch.submit({}, [&] { ran = true; }); };
  CHECK_OK(
      first.run([&](Orch& orch) { orch.submit({}, [&] { return second.run(inner).status; }); }));
  CHECK(ran);
}

TEST_CASE("a worker refuses to be run or destroyed from inside its own run") {
  const bool async = GENERATE(false, true);
  const Chip chip;
  const Graph idle(chip, {}, [](Orch&) {});
  std::atomic<int> refusals = 0;
  const auto attempt = [&] {
    rondo_run* run = nullptr;
    for (const rondo_status status :
         {rondo_run_prepared(idle, nullptr, nullptr, nullptr, nullptr),
          rondo_run_start(idle, nullptr, nullptr, &run, nullptr),
          rondo_prewarm(idle, nullptr, nullptr), rondo_worker_destroy(chip)}) {
      if (status == RONDO_INVALID_STATE) ++refusals;
    }
  };
  Graph graph(chip, {}, [&](Orch& orch) {
    attempt();
    orch.submit({}, attempt, {.blocks = 2, .flags = RONDO_TASK_SYNC_START});
  });
  CHECK_OK(async ? graph.start().wait() : graph.run());
  CHECK(refusals == 12);
}

TEST_CASE("worker, callable, run and token may be given up in any order") {
  const uint32_t cores = GENERATE(1, 2);
  std::array order{0, 1, 2, 3};
  do {
    CAPTURE(cores, order);
    TrackingAllocator allocator;
    bool ran = false;
    Chip chip({.cores = cores, .allocator = allocator.hooks()});
    chip.malloc_words(8);
    Graph graph(chip, kStatic, [&](Orch& orch) { orch.submit({}, [&] { ran = true; }); });
    Token token;
    rondo_call_config config = rings({.window = 4, .heap = 1024, .pool = 4});
    config.cancel = token.config().cancel;
    Started run = graph.start({}, config);
    for (const int next : order) {
      if (next == 0) CHECK((chip.destroy() == RONDO_OK && ran));
      if (next == 1) graph.unbind();
      if (next == 2) run.release();
      if (next == 3) token.destroy();
    }
    CHECK(allocator.balanced());
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST_CASE("once the worker is gone, a callable is refused and a run still has its result") {
  Chip chip;
  Graph graph(chip, {}, [](Orch& orch) { orch.submit({}, [] { return 8; }); });
  Started run = graph.start();
  chip.destroy();
  CHECK(run.wait().error.user_code == 8);
  CHECK_STATUS(graph.run(), RONDO_INVALID_STATE);
  CHECK(rondo_prewarm(graph, nullptr, nullptr) == RONDO_INVALID_STATE);
  rondo_run* refused = nullptr;
  CHECK(rondo_run_start(graph, nullptr, nullptr, &refused, nullptr) == RONDO_INVALID_STATE);
}

TEST_CASE("destroy waits for another thread's run") {
  Chip chip;
  std::atomic<bool> started = false;
  bool finished = false;
  Graph graph(chip, {}, [&](Orch& orch) {
    started = true;
    orch.submit({}, [&] {
      nap_ms(5);
      finished = true;
    });
  });
  const std::jthread runner([&] { graph.run(); });
  REQUIRE(eventually(started));
  CHECK(chip.destroy() == RONDO_OK);
  CHECK(finished);
}

TEST_CASE("a desc is copied, and an unbind during a run releases once at its end") {
  struct State {
    rondo_callable* callable = nullptr;
    int releases = 0;
  } state;
  const Chip chip;
  char name[] = "original";
  auto kernel = sized<rondo_kernel_desc>();
  kernel.name = name;
  kernel.user_data = &state;
  kernel.fn = [](Call call) { return 100 + static_cast<State*>(call->user_data)->releases; };
  auto desc = sized<rondo_callable_desc>();
  desc.kernels = &kernel;
  desc.kernel_count = 1;
  desc.user_data = &state;
  desc.release = [](void* user_data) { ++static_cast<State*>(user_data)->releases; };
  desc.orchestration = [](rondo_orch* orch, const rondo_args*, void* user_data) {
    rondo_unbind_callable(static_cast<State*>(user_data)->callable);
    const auto task = sized<rondo_task>();
    rondo_submit(orch, &task, nullptr);
    return 0;
  };
  REQUIRE(rondo_bind_callable(chip, &desc, &state.callable, nullptr) == RONDO_OK);
  name[0] = 'X';
  kernel = {};
  desc = {};
  rondo_error error{};
  CHECK(rondo_run_prepared(state.callable, nullptr, nullptr, nullptr, &error) ==
        RONDO_KERNEL_FAILED);
  CHECK(error.user_code == 100);
  CHECK_THAT(error.message, contains("original"));
  CHECK(state.releases == 1);
}

TEST_CASE("a run from a kernel is refused on a thread that was lent the orch", "[onboard]") {
  Chip chip({.cores = 1});
  Graph inner(chip, {}, [](Orch&) {});
  rondo_status status = RONDO_OK;
  CHECK_OK(chip.run([&](Orch& orch) {
    std::thread([&] { orch.submit({}, [&] { status = inner.run().status; }); }).join();
  }));
  CHECK(status == RONDO_INVALID_STATE);
}
