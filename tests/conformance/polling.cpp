// Tasks that stay open until a test of their own says that they are over.
#include "support/harness.h"

using namespace harness;

namespace {

using Test = std::function<rondo_status()>;

rondo_status poll(Call call, Test& test) {
  return rondo_kernel_poll(
      call, [](void* own) { return (*static_cast<Test*>(own))(); }, &test);
}

}  // namespace

TEST_CASE("a polled task holds its dependants and no core, streamed or replayed") {
  Chip chip({.cores = GENERATE(1U, 3U), .flags = GENERATE(0U, uint32_t{RONDO_WORKER_NO_INLINE})});
  const uint32_t flags = GENERATE(0, RONDO_CALLABLE_CONCURRENT) | RONDO_CALLABLE_STATIC_GRAPH;
  int64_t x = 0;
  std::atomic<bool> other_has_run = false;
  int left = 0;
  Test test = [&] {
    if (!other_has_run || --left != 0) return RONDO_PENDING;
    x += 1;
    return RONDO_OK;
  };
  Graph graph(chip, {.flags = flags}, [&](Orch& orch) {
    orch.submit({inout(word(x))}, [&](Call call) {
      const rondo_status status = poll(call, test);
      left = 40;  // No test is called before the kernel has returned.
      return status;
    });
    orch.submit({inout(word(x))}, [&] { x *= 3; });
    orch.submit({}, [&] { other_has_run = true; });
  });
  for (const uint32_t replayed : {0, 1}) {
    other_has_run = false;
    const Outcome outcome = graph.run();
    CHECK_OK(outcome);
    CHECK(outcome.stats.replayed == replayed);
    CHECK(left == 0);
  }
  CHECK(x == 12);
}

TEST_CASE("tests go on while the orchestration is away", "[onboard]") {
  std::atomic<bool> has_followed = false;
  int left = 200;
  Test test = [&] { return --left == 0 ? RONDO_OK : RONDO_PENDING; };
  CHECK_OK(Chip({.flags = RONDO_WORKER_NO_INLINE}).run([&](Orch& orch) {
    const rondo_task_id polled = orch.submit({}, [&](Call call) { return poll(call, test); });
    orch.submit({}, [&] { has_followed = true; }, {.after = {polled}});
    left += eventually(has_followed) ? 0 : 1000;
  }));
  CHECK(left == 0);
}

// As Python's lock is held by a kernel that polls, and wanted by a test.
TEST_CASE("a kernel can begin to poll while another task's test is held up", "[onboard]") {
  std::atomic<bool> is_testing = false, has_begun = false;
  bool was_let_go = false;
  Test held_up = [&] {
    is_testing = true;
    was_let_go = eventually(has_begun);
    return RONDO_OK;
  };
  Test over = [] { return RONDO_OK; };
  CHECK_OK(Chip({.cores = 3, .flags = RONDO_WORKER_NO_INLINE}).run([&](Orch& orch) {
    orch.submit({}, [&](Call call) { return poll(call, held_up); });
    CHECK(eventually(is_testing));
    orch.submit({}, [&](Call call) {
      const rondo_status status = poll(call, over);
      has_begun = true;
      return status;
    });
    CHECK(eventually(has_begun));
  }));
  CHECK(was_let_go);
}

TEST_CASE("a worker's tests never overlap, and each block may have one") {
  Chip chip({.cores = 4});
  std::atomic<int> inside = 0, overlaps = 0;
  std::vector<int> left(64, 20);
  std::vector<Test> tests;
  tests.reserve(std::size(left));
  for (int& own : left) {
    tests.emplace_back([&] {
      overlaps += inside++;
      const bool is_over = --own == 0;
      --inside;
      return is_over ? RONDO_OK : RONDO_PENDING;
    });
  }
  Graph graph(chip, {.flags = RONDO_CALLABLE_CONCURRENT}, [&](Orch& orch) {
    const uint64_t first = orch.scalar(0);
    orch.submit({}, [&, first](Call call) { return poll(call, tests[first + call->block_index]); },
                {.blocks = 32});
  });
  Started a = graph.start({{}, {0}}), b = graph.start({{}, {32}});
  CHECK_OK(a.wait());
  CHECK_OK(b.wait());
  CHECK(overlaps == 0);
  CHECK(std::ranges::count(left, 0) == 64);
}

TEST_CASE("the test of a kernel on the caller is called on that thread") {
  Chip chip({.cores = 3});
  int left = 50, strangers = 0;
  Test test = [&, caller = std::this_thread::get_id()] {
    strangers += std::this_thread::get_id() != caller ? 1 : 0;
    return --left == 0 ? RONDO_OK : RONDO_PENDING;
  };
  Graph graph(chip,
              {.flags = GENERATE(0U, uint32_t{RONDO_CALLABLE_CONCURRENT}),
               .kernel_flags = RONDO_KERNEL_ON_CALLER},
              [&](Orch& orch) { orch.submit({}, [&](Call call) { return poll(call, test); }); });
  CHECK_OK(graph.run());
  CHECK(left == 0);
  CHECK(strangers == 0);
}

TEST_CASE("a kernel can wait for a task of its own that polls") {
  Chip chip({.cores = GENERATE(1U, 2U)});
  int left = 30;
  int64_t x = 0, seen = 0;
  Test test = [&] { return (x = 30 - --left) == 30 ? RONDO_OK : RONDO_PENDING; };
  const Body child = [&](Call call) { return poll(call, test); };
  Graph graph(chip, {.flags = GENERATE(0U, uint32_t{RONDO_CALLABLE_CONCURRENT})}, [&](Orch& orch) {
    orch.submit({out(word(x))}, [&](Call call) {
      rondo_orch* handle = nullptr;
      rondo_kernel_orch(call, &handle);
      std::deque<Body> bodies;
      Orch own(handle, &call->args, bodies);
      own.submit({out(word(x))}, child);
      own.wait(in(word(x)));
      seen = x;
    });
  });
  CHECK_OK(graph.run());
  CHECK(seen == 30);
}

TEST_CASE("a test that fails or throws fails the run, and its dependants never start") {
  const bool throws = GENERATE(false, true);
  Test test = [&]() -> rondo_status { return throws ? throw std::runtime_error("lost") : 42; };
  int64_t x = 0;
  const Outcome outcome = Chip().run([&](Orch& orch) {
    orch.submit({out(word(x))}, [&](Call call) { return poll(call, test); });
    orch.submit({inout(word(x))}, [&] { x = 99; });
  });
  CHECK_STATUS(outcome, RONDO_KERNEL_FAILED);
  CHECK(outcome.error.user_code == (throws ? RONDO_KERNEL_FAILED : 42));
  CHECK(outcome.error.task == 1);
  CHECK(x != 99);
}

TEST_CASE("a block polls or defers once, and needs a test") {
  Test test = [] { return RONDO_OK; };
  std::vector<rondo_status> answers;
  CHECK_OK(Chip().run([&](Orch& orch) {
    orch.submit({}, [&](Call call) {
      rondo_completion* completion = nullptr;
      answers = {rondo_kernel_poll(call, nullptr, nullptr), poll(nullptr, test), poll(call, test),
                 poll(call, test), rondo_kernel_defer(call, &completion)};
    });
  }));
  CHECK(answers == std::vector<rondo_status>{RONDO_INVALID_ARGUMENT, RONDO_INVALID_ARGUMENT,
                                             RONDO_OK, RONDO_INVALID_STATE, RONDO_INVALID_STATE});
}
