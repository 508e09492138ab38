// Guarantee 9: a replayed run does what a streamed one would.
#include "support/harness.h"
#include "support/random.h"

using namespace harness;

namespace {

// The first view's first element gains the second's.
void add_first(Call call) { at(tensor(call, 0)) += at(tensor(call, 1)); }

bool replayed(const Outcome& outcome) {
  CHECK_OK(outcome);
  return outcome.stats.replayed == 1 && outcome.stats.replay_miss == RONDO_MISS_NONE;
}

}  // namespace

TEST_CASE("a replay skips the orchestration, on new addresses and with new run values") {
  const Chip chip({.cores = GENERATE(1U, 2U)});
  Graph graph(chip, kStatic, [](Orch& orch) {
    for (int i = 0; i < 4; ++i) {
      orch.submit({out(element(orch.tensor(0), i))}, [](Call call) {
        at(tensor(call, 0)) = static_cast<int64_t>(call->task + call->run_scalars[0]) +
                              *static_cast<int64_t*>(call->run_data);
      });
    }
  });
  int64_t buffers[3][4] = {};
  for (uint64_t run = 0; run < 3; ++run) {
    const uint64_t tens = 10 * run;
    auto hundreds = static_cast<int64_t>(100 * run);
    rondo_call_config config = rings();
    config.run_scalars = &tens;
    config.run_scalar_count = 1;
    config.run_data = &hundreds;
    const Arguments reversed({out(strided(&buffers[run][3], RONDO_I64, {4}, {-1}))});
    const Outcome outcome =
        run == 2 ? graph.start(reversed, config).wait() : graph.run(reversed, config);
    CHECK(replayed(outcome) == (run > 0));
    CHECK(outcome.stats.recorded == (run == 0 ? 1U : 0U));
    CHECK(outcome.stats.task_count == 4);
    for (int i = 0; i < 4; ++i)
      CHECK(buffers[run][3 - i] == static_cast<int64_t>(110 * run) + i + 1);
  }
  CHECK(graph.orchestration_count() == 1);
}

TEST_CASE("a recording has the edges of tasks that had finished by then") {
  const Chip chip({.cores = 1});
  int64_t x = 0;
  int64_t y = 0;
  Gate gate;
  bool hold = false;
  int early = 0;
  bool released = false;
  Graph graph(chip, kStatic, [&](Orch& orch) {
    const rondo_task_id first = orch.submit(
        {out(word(x)), in(word(y))}, [&](Call call) { return hold ? gate.body()(call) : 0; });
    for (int i = 0; i < 1000; ++i) orch.submit();
    const Body dependant = [&] { early += hold && !released ? 1 : 0; };
    orch.submit({in(word(x))}, dependant, {.priority = 1});
    orch.submit({out(word(y))}, dependant, {.priority = 1});
    orch.submit({}, dependant, {.after = {first}, .priority = 1});
    orch.submit({},
                [&] {
                  released = hold;
                  if (hold) gate.open();
                },
                {.priority = -1});
  });
  const rondo_call_config config = rings({.window = 4});
  for (int run = 0; run < 5; ++run) CHECK_OK(graph.run({}, config));
  hold = true;
  CHECK(replayed(graph.run({}, config)));
  CHECK((released && early == 0));
}

TEST_CASE("a replay honours priorities") {
  const Chip chip(kQueuedCore);
  int64_t x = 0;
  int64_t chain = 0;
  std::string order;
  Graph graph(chip, kStatic, [&](Orch& orch) {
    orch.submit({out(word(x))});
    for (int i = 0; i < 3; ++i)
      orch.submit({in(word(x)), inout(word(chain))}, [&] { order += 'c'; });
    orch.submit({in(word(x))}, [&] { order += 'd'; }, {.priority = -1});
    orch.submit({in(word(x))}, [&] { order += 'b'; }, {.blocks = 2, .priority = 1});
    orch.submit({in(word(x))}, [&] { order += 'a'; }, {.priority = 2});
  });
  for (int run = 0; run < 5; ++run) {
    CHECK(replayed(graph.run()) == (run > 0));
    CHECK(std::exchange(order, "") == "abbcccd");
  }
}

TEST_CASE("a replay starts the longest chain first") {
  const Chip chip(kQueuedCore);
  int64_t chain = 0;
  std::string order;
  Graph graph(chip, kStatic, [&](Orch& orch) {
    orch.submit({}, [&] { order += 's'; });
    for (int i = 0; i < 5; ++i) orch.submit({inout(word(chain))}, [&] { order += 'c'; });
    orch.submit({}, [&] { order += 's'; });
  });
  CHECK_OK(graph.run());
  order.clear();
  CHECK(replayed(graph.run()));
  CHECK(order.front() == 'c');
}

TEST_CASE("captured memory replays at its own address, and an argument over it records anew") {
  const Chip chip(kQueuedCore);
  int64_t captured = 0;
  Graph graph(chip, kStatic, [&](Orch& orch) {
    orch.submit({inout(word(captured))}, [](Call call) { at(tensor(call, 0)) += 10; });
    orch.submit({inout(orch.tensor(0))}, [](Call call) { at(tensor(call, 0)) *= 2; },
                {.priority = 1});
  });
  int64_t x[3] = {1, 2, 3};
  CHECK_OK(graph.run({{inout(word(x[0]))}}));
  // Only the argument's first move shows that the other view was not made from it.
  CHECK(graph.run({{inout(word(x[1]))}}).stats.recorded == 1);
  CHECK(replayed(graph.run({{inout(word(x[2]))}})));
  CHECK((captured == 30 && x[0] == 2 && x[1] == 4 && x[2] == 6));

  CHECK(graph.run({{inout(word(captured))}}).stats.replay_miss == RONDO_MISS_ALIASING);
  CHECK(captured == 80);
  CHECK_OK(graph.run({{inout(word(captured))}}));
  CHECK(captured == 180);

  CHECK_OK(graph.run({{inout(word(x[0]))}}));
  CHECK((captured == 190 && x[0] == 4));
}

TEST_CASE("heap intermediates replay within the same budget, and reuse waits for every user") {
  const uint32_t cores = GENERATE(1, 3);
  const uint32_t reader_access = GENERATE(as<uint32_t>(), RONDO_IN, RONDO_IN | RONDO_NO_DEP);
  const Chip chip({.cores = cores, .flags = RONDO_WORKER_NO_INLINE});
  Graph graph(chip, kStatic, [&](Orch& orch) {
    for (int64_t i = 0; i < 30; ++i) {
      orch.scope([&] {
        const rondo_tensor block = orch.alloc_words(128);
        const rondo_task_id filled =
            orch.submit({out(block)}, [i](Call call) { at(tensor(call, 0)) = i; }, {.priority = 1});
        orch.submit({inout(element(orch.tensor(0), i)), {block, reader_access}}, add_first,
                    {.after = {filled}, .priority = -1});
      });
    }
  });
  std::vector<int64_t> expected(30);
  std::iota(expected.begin(), expected.end(), 0);
  // The larger heap moves the ring's memory under the recording.
  for (const uint64_t heap : {1024, 1024, 1 << 20, 1024}) {
    std::vector<int64_t> sums(30);
    const Outcome outcome = graph.run({{inout(words(sums.data(), 30))}}, rings({.heap = heap}));
    CHECK_OK(outcome);
    CHECK(sums == expected);
    CHECK(outcome.stats.peak.ring_heap[1] <= heap);
  }
  CHECK(graph.orchestration_count() == 1);
}

TEST_CASE("a replay fails as a streamed run does, and the recording survives") {
  const Chip chip({.cores = GENERATE(1U, 2U)});
  int64_t x = 0;
  Body trouble = [] {};
  Graph graph(chip, kStatic, [&](Orch& orch) {
    for (int i = 0; i < 500; ++i) orch.submit({inout(word(x))}, [&] { ++x; });
    orch.submit({inout(word(x))}, [&](Call call) { return trouble(call); });
    orch.submit({inout(word(x))}, [&] { ++x; });
  });
  const auto run_with = [&](const Body& body, const rondo_call_config& config) {
    trouble = [] {};
    for (int run = 0; run < 3; ++run) CHECK_OK(graph.run());
    trouble = body;
    x = 0;
    const Outcome outcome = graph.run({}, config);
    CHECK(x == 500);
    return outcome;
  };
  const Outcome failed =
      run_with([](Call call) { return rondo_kernel_fail(call, 6, "why"); }, rings());
  CHECK((failed.status == RONDO_KERNEL_FAILED && failed.stats.replayed == 1));
  CHECK((failed.error.task == 501 && failed.error.user_code == 6));
  CHECK_THAT(failed.message(), contains("body") && contains("why"));

  CHECK_STATUS(run_with([] { throw std::exception(); }, rings()), RONDO_KERNEL_FAILED);
  const Body failing_later = [](Call call) {
    rondo_completion* completion = nullptr;
    rondo_kernel_defer(call, &completion);
    rondo_complete(completion, 4);
  };
  CHECK(run_with(failing_later, rings()).error.user_code == 4);
  const Token token;
  CHECK_STATUS(run_with([&] { token.trigger(); }, token.config()), RONDO_CANCELLED);
  CHECK(graph.orchestration_count() == 1);
}

TEST_CASE("a wide graph of short tasks replays as it runs in turn", "[onboard]") {
  constexpr int kWidth = 64, kRows = 40;
  const Chip chip({.cores = GENERATE(2U, 3U)});
  using Rows = std::array<std::array<int64_t, kWidth>, 2>;
  Rows rows{}, expected{};
  const auto update = [](Rows& both, int row, int at) {
    const auto& above = both[row % 2];
    auto value = static_cast<uint64_t>(above[at] ^ (above[(at + 1) % kWidth] >> 1)) + at;
    for (int round = 0; round < 100; ++round) value = mix(value);
    both[1 - row % 2][at] = static_cast<int64_t>(value);
  };
  Graph graph(chip, kStatic, [&](Orch& orch) {
    for (int task = 0; task < kWidth * kRows; ++task) {
      const int row = task / kWidth, at = task % kWidth;
      auto& above = rows[row % 2];
      orch.submit({in(word(above[at])), in(word(above[(at + 1) % kWidth])),
                   out(word(rows[1 - row % 2][at]))},
                  [&, row, at] { update(rows, row, at); });
    }
  });
  for (int run = 0; run < 30; ++run) {
    CHECK_OK(graph.run());
    for (int task = 0; task < kWidth * kRows; ++task)
      update(expected, task / kWidth, task % kWidth);
    CHECK(rows == expected);
  }
  CHECK(graph.orchestration_count() == 1);
}

TEST_CASE("a replay times out", "[onboard]") {
  const Chip chip({.cores = GENERATE(1U, 2U)});
  int64_t x = 0;
  bool slow = false;
  Graph graph(chip, kStatic, [&](Orch& orch) {
    for (int i = 0; i < 2000; ++i) {
      orch.submit({inout(word(x))}, [&] {
        if (slow) nap_ms(1);
        ++x;
      });
    }
  });
  for (int run = 0; run < 5; ++run) CHECK_OK(graph.run());
  slow = true;
  x = 0;
  rondo_call_config config = rings();
  config.timeout_ms = 10;
  CHECK_STATUS(graph.run({}, config), RONDO_TIMED_OUT);
  CHECK(x < 2000);
}

TEST_CASE("verification names the first task that differs") {
  const Chip chip;
  int64_t x[2] = {};
  Member third{{in(word(x[0]))}};
  int task_count = 5;
  Graph graph(chip, {.flags = RONDO_CALLABLE_STATIC_GRAPH | RONDO_CALLABLE_VERIFY_GRAPH},
              [&](Orch& orch) {
                for (int i = 1; i <= task_count; ++i) {
                  if (i == 3) orch.submit(third.uses, {}, third.options);
                  if (i != 3) orch.submit({inout(orch.tensor(0))});
                }
              });
  int64_t arguments[2] = {};
  CHECK_OK(graph.run({{inout(word(arguments[0]))}}));
  CHECK(graph.run({{inout(word(arguments[1]))}}).stats.recorded == 1);  // Its first move.
  const Outcome kept = graph.run({{inout(word(arguments[0]))}});
  CHECK_OK(kept);
  CHECK((kept.stats.replay_miss == RONDO_MISS_VERIFYING && graph.orchestration_count() == 3));

  rondo_task_id differing = 3;
  const std::function<void()> changes[] = {
      [&] { third.uses = {in(word(x[1]))}; }, [&] { third.uses = {out(word(x[0]))}; },
      [&] { third.options.scalars = {1}; },   [&] { third.options.priority = 1; },
      [&] { third.options.blocks = 2; },      [&] { third.options.after = {1}; },
      [&] { differing = task_count--; },      [&] { differing = ++task_count; }};
  const int change = GENERATE(range(0, 8));
  CAPTURE(change);
  changes[change]();
  const Outcome broken = graph.run({{inout(word(arguments[1]))}});
  CHECK_STATUS(broken, RONDO_ORCHESTRATION_FAILED);
  CHECK(broken.error.task == differing);
  CHECK_THAT(broken.message(), contains("task " + std::to_string(differing)));
}
