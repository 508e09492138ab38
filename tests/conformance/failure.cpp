// Guarantee 6: failure, cancellation and timeouts are ordinary results.
#include <csignal>

#include "support/harness.h"

using namespace harness;

namespace {

void expect_as_good_as_new(Chip& chip) {
  int64_t x = 0;
  const Outcome outcome = chip.run(rings({.window = 4, .heap = 1024, .pool = 4}), [&](Orch& orch) {
    orch.alloc_bytes(1024);
    for (int i = 0; i < 20; ++i) orch.submit({inout(word(x))}, [&] { ++x; });
  });
  CHECK_OK(outcome);
  CHECK(outcome.stats.task_count == 20);
  CHECK(x == 20);
}

Body until_cancelled(std::atomic<bool>& started, bool& noticed) {
  return [&](Call call) {
    started = true;
    noticed = eventually([=] { return rondo_kernel_cancelled(call) == 1; });
  };
}

}  // namespace

TEST_CASE("a failed kernel is reported with task, name, code and text, and no dependant runs") {
  const uint32_t cores = GENERATE(1, 2, 8);
  const uint32_t flags = GENERATE(0U, uint32_t{RONDO_WORKER_NO_INLINE});
  const int before = GENERATE(0, 2000);
  Chip chip({.cores = cores, .flags = flags});
  int64_t x = 0;
  const Outcome outcome = chip.run(rings({.window = 8, .pool = 4}), [&](Orch& orch) {
    for (int i = 0; i < before; ++i) orch.submit({inout(word(x))}, [&] { ++x; });
    orch.submit({inout(word(x))}, [](Call call) {
      std::string text = "singular matrix";
      const int32_t code = rondo_kernel_fail(call, -3, text.c_str());
      text.assign(text.size(), 'x');
      return code;
    });
    for (int i = 0; i < 100; ++i) orch.submit({inout(word(x))}, [&] { ++x; });
    CHECK(orch.status() == RONDO_KERNEL_FAILED);
  });
  CHECK((outcome.status == RONDO_KERNEL_FAILED && outcome.error.status == RONDO_KERNEL_FAILED));
  CHECK(outcome.error.user_code == -3);
  CHECK(outcome.error.task == before + 1U);
  CHECK_THAT(outcome.message(), contains("body") && contains("singular matrix"));
  CHECK(outcome.stats.task_count > static_cast<uint64_t>(before));
  CHECK(x == before);
  expect_as_good_as_new(chip);
}

TEST_CASE("the first failure is the one reported, and stops unrelated tasks from starting") {
  int started = 0;
  const Outcome outcome = Chip(kQueuedCore).run([&](Orch& orch) {
    for (int i = 0; i < 10; ++i) orch.submit({}, [&] { return ++started; }, {.blocks = 3});
    orch.settle();
    rondo_orch_fail(orch, 77, "later");
  });
  CHECK_STATUS(outcome, RONDO_KERNEL_FAILED);
  CHECK(outcome.error.user_code == 1);
  CHECK(started == 1);
}

TEST_CASE("a failing run tells its running kernels, and waits for them", "[onboard]") {
  std::atomic<bool> started = false;
  bool noticed = false;
  const Outcome outcome = Chip().run([&](Orch& orch) {
    orch.submit({}, until_cancelled(started, noticed));
    CHECK(eventually(started));
    orch.submit({}, [] { return 5; });
  });
  CHECK_STATUS(outcome, RONDO_KERNEL_FAILED);
  CHECK(noticed);
}

TEST_CASE("a failing run waits for its deferred tasks") {
  std::thread outsider;
  bool noticed = false;
  const Outcome outcome = Chip({.cores = 1}).run([&](Orch& orch) {
    orch.submit({}, [&](Call call) {
      rondo_completion* completion = nullptr;
      rondo_kernel_defer(call, &completion);
      outsider = std::thread([&, completion] {
        const bool told = eventually([=] { return rondo_completion_cancelled(completion) == 1; });
        nap_ms(5);
        noticed = told;
        rondo_complete(completion, 0);
      });
      return 4;
    });
  });
  CHECK(noticed);
  outsider.join();
  CHECK_STATUS(outcome, RONDO_KERNEL_FAILED);
}

TEST_CASE("a completion's code fails the run") {
  int64_t x = 0;
  const Outcome outcome = Chip(kQueuedCore).run([&](Orch& orch) {
    Gate gate = orch.hold({out(word(x))});
    orch.submit({inout(word(x))}, [&] { ++x; });
    orch.settle();
    gate.open(9);
  });
  CHECK_STATUS(outcome, RONDO_KERNEL_FAILED);
  CHECK((outcome.error.user_code == 9 && outcome.error.task == 1 && x == 0));
  CHECK_THAT(outcome.message(), contains("body"));
}

TEST_CASE("an orchestration fails by its return value or by rondo_orch_fail") {
  Chip chip;
  const Outcome failed = chip.run([](Orch& orch) {
    CHECK(rondo_orch_fail(orch, 0, "not a failure") == 0);
    orch.submit();
    CHECK(orch.status() == RONDO_OK);
    CHECK(rondo_orch_fail(orch, 6, "100%s wrong") == 6);
    orch.submit();
    CHECK(orch.status() == RONDO_ORCHESTRATION_FAILED);
  });
  CHECK(failed.status == RONDO_ORCHESTRATION_FAILED);
  CHECK((failed.error.user_code == 6 && failed.stats.task_count == 1));
  CHECK_THAT(failed.message(), contains("100%s wrong"));

  auto desc = sized<rondo_callable_desc>();
  desc.orchestration = [](rondo_orch*, const rondo_args*, void*) { return 13; };
  rondo_callable* callable = nullptr;
  rondo_error error{};
  REQUIRE(rondo_bind_callable(chip, &desc, &callable, nullptr) == RONDO_OK);
  CHECK(rondo_run_prepared(callable, nullptr, nullptr, nullptr, &error) ==
        RONDO_ORCHESTRATION_FAILED);
  CHECK(error.user_code == 13);
  rondo_unbind_callable(callable);
  expect_as_good_as_new(chip);
}

TEST_CASE("no exception crosses the surface") {
  Chip chip({.cores = GENERATE(1U, 2U)});
  const auto in_kernel = [&](const Body& body) {
    return chip.run([&](Orch& orch) { orch.submit({}, body); });
  };
  const Outcome kernel = in_kernel([] { throw std::runtime_error("from a kernel"); });
  CHECK((kernel.status == RONDO_KERNEL_FAILED && kernel.error.task == 1));
  CHECK_THAT(kernel.message(), contains("from a kernel"));
  CHECK_STATUS(in_kernel([] { throw 1; }), RONDO_KERNEL_FAILED);

  const Outcome orchestration = chip.run([](Orch& orch) {
    orch.scope([&] {
      orch.submit({out(orch.alloc_words(4))});
      throw std::runtime_error("from an orchestration");
    });
  });
  CHECK(orchestration.status == RONDO_ORCHESTRATION_FAILED);
  CHECK_THAT(orchestration.message(), contains("from an orchestration"));
  expect_as_good_as_new(chip);
}

TEST_CASE("a long message is cut between characters, and success resets the error") {
  Chip chip;
  std::string text(GENERATE(0, 1, 2), '.');
  for (int i = 0; i < 400; ++i) text += "\xE2\x82\xAC";
  Outcome outcome = chip.run([&](Orch& orch) {
    orch.submit({}, [&](Call call) { return rondo_kernel_fail(call, 1, text.c_str()); });
  });
  const std::string message = outcome.message();
  CHECK(message.size() < sizeof outcome.error.message);
  CHECK_THAT(message, contains("\xE2\x82\xAC"));
  CHECK(std::count(message.begin(), message.end(), '\xE2') ==
        std::count(message.begin(), message.end(), '\xAC'));

  const Graph graph(chip, {}, [](Orch&) {});
  CHECK(rondo_run_prepared(graph, nullptr, nullptr, nullptr, &outcome.error) == RONDO_OK);
  CHECK((outcome.error.status == RONDO_OK && outcome.error.user_code == 0));
  CHECK((outcome.error.task == 0 && outcome.message().empty()));
}

TEST_CASE("a token cancels the running run, and those to come") {
  Chip chip({.cores = GENERATE(1U, 2U)});
  const Token token;
  CHECK_OK(chip.run(token.config(), [](Orch& orch) { orch.submit(); }));

  std::atomic<bool> started = false;
  bool noticed = false;
  int64_t x = 0;
  Graph graph(chip, {}, [&](Orch& orch) {
    orch.submit({out(word(x))}, until_cancelled(started, noticed));
    orch.submit({inout(word(x))}, [&] { ++x; });
  });
  const std::jthread canceller([&] {
    eventually(started);
    token.trigger();
  });
  CHECK_STATUS(graph.run({}, token.config()), RONDO_CANCELLED);
  CHECK((noticed && x == 0));
  CHECK_STATUS(graph.run({}, token.config()), RONDO_CANCELLED);
  CHECK(graph.orchestration_count() == 1);
  expect_as_good_as_new(chip);
}

TEST_CASE("a token may be triggered in a signal handler, and given up during the run") {
  static std::atomic<rondo_cancel_token*> armed;
  Token token;
  armed = token.config().cancel;
  const auto previous = std::signal(SIGTERM, [](int) { rondo_cancel_token_trigger(armed); });
  const Outcome outcome = Chip().run(token.config(), [&](Orch& orch) {
    CHECK(std::raise(SIGTERM) == 0);
    token.destroy();
    while (orch.status() == RONDO_OK) orch.submit();
  });
  CHECK(std::signal(SIGTERM, previous) != SIG_ERR);
  CHECK_STATUS(outcome, RONDO_CANCELLED);
}

TEST_CASE("a timeout ends a run wherever it is", "[onboard]") {
  Chip chip({.cores = GENERATE(1U, 2U)});
  rondo_call_config config = rings();
  config.timeout_ms = 20;

  std::atomic<bool> started = false;
  bool noticed = false;
  CHECK_STATUS(
      chip.run(config, [&](Orch& orch) { orch.submit({}, until_cancelled(started, noticed)); }),
      RONDO_TIMED_OUT);
  CHECK(noticed == started);

  const Script endless = [](Orch& orch) {
    while (orch.status() == RONDO_OK) orch.submit();
  };
  CHECK_STATUS(chip.run(config, endless), RONDO_TIMED_OUT);

  int64_t x = 0;
  std::jthread outsider;
  const Script waiting = [&](Orch& orch) {
    orch.submit({out(word(x))}, [&](Call call) {
      rondo_completion* completion = nullptr;
      rondo_kernel_defer(call, &completion);
      outsider = std::jthread([completion] {
        eventually([=] { return rondo_completion_cancelled(completion) == 1; });
        rondo_complete(completion, 0);
      });
    });
    CHECK(orch.wait(in(word(x))) == RONDO_TIMED_OUT);
  };
  CHECK_STATUS(chip.run(config, waiting), RONDO_TIMED_OUT);

  config.timeout_ms = UINT64_MAX;
  CHECK_OK(chip.run(config, [](Orch& orch) { orch.submit({}, [] { nap_ms(2); }); }));
  expect_as_good_as_new(chip);
}
