// rondo_run_start, rondo_run_wait and rondo_run_release.
#include "support/harness.h"

using namespace harness;

TEST_CASE("a started run is pending until it ends, and its result can be read again", "[onboard]") {
  const Chip chip;
  Gate gate;
  std::thread::id orchestrator;
  Graph graph(chip, {}, [&](Orch& orch) {
    orchestrator = std::this_thread::get_id();
    orch.submit({}, gate.body());
  });
  Started run = graph.start();
  CHECK(eventually([&] { return gate.reached(); }));
  CHECK(orchestrator != std::this_thread::get_id());
  CHECK(run.wait(0).status == RONDO_PENDING);
  CHECK(run.wait(1000000).status == RONDO_PENDING);
  gate.open(3);
  for (const uint64_t patience_ns : {UINT64_MAX - 1, UINT64_MAX, uint64_t{0}}) {
    const Outcome outcome = run.wait(patience_ns);
    CHECK_STATUS(outcome, RONDO_KERNEL_FAILED);
    CHECK((outcome.error.user_code == 3 && outcome.stats.task_count == 1));
  }
}

TEST_CASE("runs start in the order of their calls, with the arguments that they were given") {
  const Chip chip({.cores = GENERATE(1U, 2U)});
  int64_t slots[10] = {};
  std::vector<uint64_t> order;
  Graph graph(chip, {}, [&](Orch& orch) {
    order.push_back(orch.scalar(0));
    orch.submit({out(orch.tensor(0))}, [](Call call) {
      at(tensor(call, 0)) = static_cast<int64_t>(call->run_scalars[0]);
    });
  });
  std::deque<Started> runs;
  for (uint64_t i = 0; i < 10; ++i) {
    uint64_t run_scalar = 100 + i;
    rondo_call_config config = rings();
    config.run_scalars = &run_scalar;
    config.run_scalar_count = 1;
    const Arguments arguments({out(word(slots[i]))}, {i});
    if (i == 4) CHECK_OK(graph.run(arguments, config));
    if (i != 4) runs.emplace_back(graph, arguments, config);
    run_scalar = 0;
  }
  CHECK_OK(runs.back().wait());
  CHECK(order == std::vector<uint64_t>{0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
  for (int i = 0; i < 10; ++i) CHECK(slots[i] == 100 + i);
}

TEST_CASE("on one core a run proceeds inside wait or release") {
  const Chip chip({.cores = 1});
  std::thread::id runner;
  Graph graph(chip, {},
              [&](Orch& orch) { orch.submit({}, [&] { runner = std::this_thread::get_id(); }); });
  Started first = graph.start();
  Started second = graph.start();
  CHECK(graph.orchestration_count() == 0);
  CHECK_OK(first.wait(0));
  CHECK(runner == std::this_thread::get_id());
  second.release();
  CHECK(graph.orchestration_count() == 2);
}

TEST_CASE("a token or timeout ends a queued run without touching the others", "[onboard]") {
  const Chip chip;
  Gate gate;
  Graph blocker(chip, {}, [&](Orch& orch) { orch.submit({}, gate.body()); });
  Graph graph(chip, {}, [](Orch& orch) { orch.submit(); });
  const Token token;
  rondo_call_config impatient = rings();
  impatient.timeout_ms = 5;

  Started running = blocker.start();
  Started cancelled = graph.start({}, token.config());
  Started timed_out = graph.start({}, impatient);
  Started survivor = graph.start();
  {
    const std::jthread canceller([&] {
      nap_ms(2);
      token.trigger();
    });
    CHECK_STATUS(graph.run({}, token.config()), RONDO_CANCELLED);
  }
  CHECK_STATUS(cancelled.wait(), RONDO_CANCELLED);
  CHECK_STATUS(timed_out.wait(), RONDO_TIMED_OUT);
  const Outcome blocking = graph.run({}, impatient);
  CHECK_STATUS(blocking, RONDO_TIMED_OUT);
  CHECK(blocking.stats.host_wall_ns >= 5000000);
  CHECK(survivor.wait(0).status == RONDO_PENDING);

  gate.open();
  CHECK_OK(running.wait());
  CHECK_OK(survivor.wait());
  CHECK(graph.orchestration_count() == 1);
}

TEST_CASE("a failed run does not touch the one queued behind it") {
  const Chip chip;
  Graph graph(chip, {}, [](Orch& orch) {
    orch.submit({}, [code = static_cast<int32_t>(orch.scalar(0))] { return code; });
  });
  Started failing = graph.start({{}, {7}});
  Started next = graph.start({{}, {0}});
  CHECK_OK(next.wait());
  CHECK(failing.wait().error.user_code == 7);
}

TEST_CASE("a run released from inside an earlier run of its worker goes on") {
  Chip chip({.cores = GENERATE(1U, 2U)});
  std::atomic<Started*> later = nullptr;
  Graph releaser(chip, {}, [&](Orch&) {
    if (eventually([&] { return later != nullptr; })) later.load()->release();
  });
  Graph graph(chip, {}, [](Orch&) {});
  Started first = releaser.start();
  Started second = graph.start();
  later = &second;
  CHECK_OK(first.wait());
  chip.destroy();
  CHECK(graph.orchestration_count() == 1);
}

TEST_CASE("several threads may wait for one run") {
  const Chip chip({.cores = GENERATE(1U, 2U)});
  Graph graph(chip, {}, [](Orch& orch) { orch.submit({}, [] { nap_ms(3); }); });
  Started run = graph.start();
  rondo_status seen_by_other = RONDO_PENDING;
  std::thread other([&] { seen_by_other = run.wait().status; });
  CHECK_OK(run.wait());
  other.join();
  CHECK(seen_by_other == RONDO_OK);
  CHECK(graph.orchestration_count() == 1);
}
