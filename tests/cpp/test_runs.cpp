// Failure, cancellation and lifetimes.
#include <optional>

#include "fixtures.h"

namespace {

struct Numbered {
  int number;
};

int number_thrown_by(const std::function<void()>& body) {
  try {
    body();
  } catch (const Numbered& thrown) {
    return thrown.number;
  }
  return -1;
}

}  // namespace

TEST_CASE("a lambda's exception resurfaces as itself, and the worker goes on") {
  const Worker worker = chip(GENERATE(1, 2));
  const Callable throwing =
      worker.bind(one_task([](Call&) { throw std::overflow_error("too big"); }));
  CHECK_THROWS_AS(throwing.run(), std::overflow_error);

  Program program;
  program.orchestration([](Orch& orch, const Args&) {
    const Scope scope(orch);
    throw Numbered{4};
  });
  CHECK(number_thrown_by([&] { worker.bind(program).run(); }) == 4);

  Ints values{1};
  worker.bind(one_task(increment)).run({inout(Tensor(values))});
  CHECK(values[0] == 2);
}

TEST_CASE("each of many queued runs gets its own exception") {
  const Worker worker = chip();
  const Callable callable =
      worker.bind(one_task([](Call& call) { throw Numbered{call.run_scalar<int>(0)}; }));
  std::vector<Run> runs;
  runs.reserve(20);
  for (uint64_t i = 0; i < 20; ++i) runs.push_back(callable.start({}, {.run_scalars = {i}}));
  for (int i = 0; i < 40; ++i)
    CHECK(number_thrown_by([&] { runs[i * 7 % 20].wait(); }) == i * 7 % 20);
}

TEST_CASE("an exception is not kept once its run is gone") {
  const auto payload = std::make_shared<int>();
  const Worker worker = chip();
  const Callable callable =
      worker.bind(one_task([&](Call&) { throw std::shared_ptr<int>(payload); }));
  CHECK_THROWS_AS(callable.run(), std::shared_ptr<int>);
  callable.start();
  CHECK(payload.use_count() == 1);
}

TEST_CASE("codes and refusals arrive with the runtime's message") {
  const Worker worker = chip();
  const Error error = error_of(
      [&] { worker.bind(one_task([](Call& call) { return call.fail(3, "singular"); })).run(); });
  CHECK_THAT(error.what(), contains("task 1 (kernel 'only') failed with code 3: singular"));
  CHECK(error.user_code() == 3);
  CHECK(error.task() == 1);
  CHECK(error.stats().task_count == 1);

  bool went_on = false;
  Program greedy;
  greedy.orchestration([&](Orch& orch, const Args&) {
    const Scope scope(orch);
    orch.alloc<float>({int64_t{1} << 40});
    went_on = true;
  });
  check_throws(RONDO_HEAP_EXHAUSTED, "ring_heap[1]", [&] { worker.bind(greedy).run(); });
  CHECK_FALSE(went_on);

  greedy.orchestration([](Orch& orch, const Args&) { return orch.fail(2, "no rows"); });
  check_throws(RONDO_ORCHESTRATION_FAILED, "code 2: no rows", [&] { worker.bind(greedy).run(); });
  check_throws(RONDO_INVALID_ARGUMENT, "tensor 0 was asked for, of 0",
               [&] { worker.bind(one_task(increment)).run(); });
  check_throws(RONDO_INVALID_ARGUMENT, "core_count", [] { chip(1 << 20); });
  check_throws(RONDO_INVALID_STATE, "not bound", [] { Callable().run(); });
}

TEST_CASE("a run ends by its handle, its token or its timeout") {
  const Worker worker = chip();
  const Callable endless = worker.bind(one_task(until_cancelled));
  Run run = endless.start();
  if (platform_name() == "onboard") CHECK_FALSE(run.wait_for(1ms));
  run.cancel();
  CHECK(run.wait_for(std::chrono::hours::max()));
  check_throws(RONDO_CANCELLED, "cancelled", [&] { run.wait(); });

  const CancelToken token;
  const std::jthread canceller([token] { token.cancel(); });
  check_throws(RONDO_CANCELLED, "cancelled", [&] { endless.run({}, {.cancel = token}); });
  check_throws(RONDO_TIMED_OUT, "timeout_ms = 2", [&] { endless.run({}, {.timeout = 2ms}); });
}

TEST_CASE("a wait from inside a run is refused, and can be made again outside") {
  const Worker worker = chip(1);
  std::optional<Run> later;
  Run first = worker.bind(one_task([&](Call&) { later->wait(); })).start();
  later = worker.bind(one_task([](Call&) {})).start();
  check_throws(RONDO_INVALID_STATE, "from inside a run", [&] { first.wait(); });
  CHECK(later->wait().task_count == 1);
}

TEST_CASE("worker, program, callable, buffer and run go in any order") {
  std::array<int, 5> order{0, 1, 2, 3, 4};
  do {
    Ints values{0};
    const auto captured = std::make_shared<int>(5);
    std::optional<Worker> worker = chip();
    std::optional<Program> program =
        one_task([captured, move_only = std::make_unique<int>(2)](Call& call) {
          call.tensor(0).at<int32_t>({0}) = *captured + *move_only;
        });
    std::optional<Callable> callable = worker->bind(*program);
    std::optional<Buffer> buffer = worker->malloc<float>({4});
    std::optional<Run> run = callable->start({inout(Tensor(values))});
    const std::function<void()> drops[] = {[&] { worker.reset(); }, [&] { program.reset(); },
                                           [&] { callable.reset(); }, [&] { buffer.reset(); },
                                           [&] { run.reset(); }};
    for (const int next : order) drops[next]();
    REQUIRE(values[0] == 7);
    REQUIRE(captured.use_count() == 1);
  } while (std::next_permutation(order.begin(), order.end()));

  const Callable orphan = chip().bind(one_task(increment));
  check_throws(RONDO_INVALID_STATE, "destroyed", [&] { orphan.run(); });
}
