// Which runs find a recording, and what stats say about those that do not.
#include "support/harness.h"

using namespace harness;

namespace {

uint32_t miss(const Outcome& outcome) {
  CHECK_OK(outcome);
  CHECK((outcome.stats.replayed == 1) == (outcome.stats.replay_miss == RONDO_MISS_NONE));
  return outcome.stats.replay_miss;
}

void touch_arguments(Orch& orch) {
  for (uint32_t i = 0; i < orch.args().tensor_count; ++i) {
    orch.submit({in(*orch.args().tensors[i].tensor)});
  }
}

// As many tasks as its first scalar says.
void counted_tasks(Orch& orch) {
  for (uint64_t i = 0; i < orch.scalar(0); ++i) orch.submit({}, {}, {.scalars = {i}});
}

}  // namespace

TEST_CASE("scalars, geometry and access each make another key") {
  const Chip chip;
  Graph graph(chip, kStatic, touch_arguments);
  int64_t x[16] = {};
  const Arguments keys[] = {{{in(words(x, 4))}, {1}},
                            {{in(words(x, 4))}, {2}},
                            {{in(words(x, 4))}, {1, 0}},
                            {{in(words(x, 5))}, {1}},
                            {{inout(words(x, 4))}, {1}},
                            {{in(strided(x, RONDO_F64, {4}, {1}))}, {1}},
                            {{in(strided(x, RONDO_I64, {4}, {2}))}, {1}},
                            {{in(strided(x, RONDO_I64, {4, 1}, {1, 1}))}, {1}},
                            {{}, {1}}};
  for (const Arguments& key : keys) CHECK(miss(graph.run(key)) == RONDO_MISS_NEW_KEY);
  for (const Arguments& key : keys) CHECK(miss(graph.run(key)) == RONDO_MISS_NONE);

  rondo_tensor padded = words(x + 1, 4);
  padded.shape[3] = padded.strides[3] = 9;
  CHECK(miss(graph.run({{in(padded)}, {1}})) == RONDO_MISS_NONE);
}

TEST_CASE("a recording does not let a read-only argument be written") {
  const Chip chip;
  Graph graph(chip, kStatic, [](Orch& orch) { orch.submit({out(orch.tensor(0))}); });
  int64_t x = 0;
  rondo_tensor view = word(x);
  graph.run({{in(view)}});
  view.flags = RONDO_TENSOR_READ_ONLY;
  CHECK_STATUS(graph.run({{in(view)}}), RONDO_INVALID_ARGUMENT);
}

TEST_CASE("arguments that overlap differently get another recording") {
  const Chip chip;
  Graph graph(chip, kStatic, touch_arguments);
  int64_t x[32] = {};
  const auto run_at = [&](int first, int second) {
    return miss(graph.run({{inout(words(x + first, 4)), in(words(x + second, 4))}}));
  };
  CHECK(run_at(0, 4) == RONDO_MISS_NEW_KEY);
  CHECK(run_at(20, 7) == RONDO_MISS_NONE);
  CHECK(run_at(0, 0) == RONDO_MISS_ALIASING);
  CHECK(run_at(0, 1) == RONDO_MISS_ALIASING);
  CHECK(run_at(1, 0) == RONDO_MISS_ALIASING);
  CHECK(run_at(10, 11) == RONDO_MISS_NONE);
  CHECK(run_at(9, 9) == RONDO_MISS_NONE);
  CHECK(run_at(0, 9) == RONDO_MISS_NONE);
}

TEST_CASE("rondo_free drops the recordings that captured its memory, and no others") {
  Chip chip;
  rondo_tensor weights = chip.malloc_words(4);
  Graph graph(chip, kStatic, [&](Orch& orch) { orch.submit({in(weights), out(orch.tensor(0))}); });
  const rondo_tensor argument = chip.malloc_words(1), moved = chip.malloc_words(1);
  CHECK(miss(graph.run({{out(argument)}})) == RONDO_MISS_NEW_KEY);
  REQUIRE(rondo_free(chip, &argument, nullptr) == RONDO_OK);
  CHECK_STATUS(graph.run({{out(argument)}}), RONDO_STALE_TENSOR);
  CHECK(miss(graph.run({{out(moved)}})) == RONDO_MISS_ALIASING);  // Its first move.
  const Arguments other({out(chip.malloc_words(1))});
  CHECK(miss(graph.run(other)) == RONDO_MISS_NONE);

  REQUIRE(rondo_free(chip, &weights, nullptr) == RONDO_OK);
  weights = chip.malloc_words(4);
  CHECK(miss(graph.run(other)) == RONDO_MISS_FREED);
  CHECK(miss(graph.run(other)) == RONDO_MISS_NONE);
  REQUIRE(rondo_free(chip, &weights, nullptr) == RONDO_OK);
  CHECK_STATUS(graph.run(other), RONDO_STALE_TENSOR);
}

TEST_CASE("a failed or cancelled run leaves no recording") {
  const Chip chip;
  const Token token;
  Body trouble = [] { return 1; };
  Graph graph(chip, kStatic, [&](Orch& orch) {
    const rondo_task_id first = orch.submit({}, trouble);
    orch.submit({}, {}, {.after = {first}});
  });
  const Outcome failed = graph.run();
  CHECK((failed.status == RONDO_KERNEL_FAILED && failed.stats.recorded == 0));
  trouble = [&] { token.trigger(); };
  CHECK_STATUS(graph.run({}, token.config()), RONDO_CANCELLED);
  CHECK(miss(graph.run()) == RONDO_MISS_NEW_KEY);
  CHECK(miss(graph.run()) == RONDO_MISS_NONE);
}

TEST_CASE("an orchestration that touches data itself is run every time") {
  const Chip chip;
  int64_t x = 0;
  Graph waits(chip, kStatic, [&](Orch& orch) {
    orch.submit({inout(word(x))}, [&] { ++x; });
    orch.wait(in(word(x)));
  });
  Graph fills(chip, kStatic, [&](Orch& orch) {
    const rondo_tensor table = orch.alloc_words(1);
    at(table) = 10;
    orch.submit({in(table), inout(word(x))}, [&](Call call) { x += at(tensor(call, 0)); });
  });
  for (int run = 0; run < 2; ++run) {
    CHECK(miss(waits.run()) == RONDO_MISS_WAITED);
    CHECK(miss(fills.run()) == RONDO_MISS_FILLED);
  }
  CHECK(x == 22);
}

TEST_CASE("a recording obeys the heap rule of each run") {
  const Chip chip;
  Graph graph(chip, kStatic, [](Orch& orch) { orch.submit({out(orch.alloc_bytes(2048))}); });
  CHECK_OK(graph.run({}, rings({.heap = 4096})));
  const Outcome refused = graph.run({}, rings({.heap = 1024}));
  CHECK_STATUS(refused, RONDO_HEAP_EXHAUSTED);
  CHECK(refused.stats.replay_miss == RONDO_MISS_HEAP);
  CHECK_OK(graph.run({}, rings({.heap = 2048})));
}

TEST_CASE("the cache keeps its stated number of entries, dropping the least recently used") {
  const uint32_t setting = GENERATE(0, 2);
  const uint64_t entries = setting == 0 ? 16 : setting;
  const Chip chip;
  Graph graph(chip, {.flags = RONDO_CALLABLE_STATIC_GRAPH, .cache_entries = setting},
              counted_tasks);
  const auto hit = [&](uint64_t key) { return miss(graph.run({{}, {key}})) == RONDO_MISS_NONE; };
  for (uint64_t key = 0; key < entries; ++key) CHECK_FALSE(hit(key));
  CHECK(hit(0));
  CHECK_FALSE(hit(entries));
  for (uint64_t key = 0; key <= entries; ++key) CHECK((key == 1 || hit(key)));
  CHECK_FALSE(hit(1));
}

TEST_CASE("the cache keeps to its bytes, and a graph too large for it streams") {
  constexpr uint64_t kBytes = 256 << 10;
  TrackingAllocator allocator;
  const Chip chip({.allocator = allocator.hooks()});
  Graph graph(chip,
              {.flags = RONDO_CALLABLE_STATIC_GRAPH, .cache_bytes = kBytes, .cache_entries = 1000},
              counted_tasks);
  const rondo_call_config config = rings({.window = 64, .heap = 1024, .pool = 64});
  const auto run = [&](uint64_t tasks) { return graph.run({{}, {tasks}}, config); };
  CHECK_OK(run(100));
  const uint64_t baseline = allocator.live_bytes();
  for (uint64_t tasks = 101; tasks <= 300; ++tasks) CHECK(run(tasks).stats.recorded == 1);
  CHECK(allocator.live_bytes() <= baseline + kBytes);
  CHECK(miss(run(300)) == RONDO_MISS_NONE);
  CHECK(miss(run(100)) == RONDO_MISS_NEW_KEY);

  for (int repeat = 0; repeat < 2; ++repeat) {
    const Outcome large = run(100000);
    CHECK(miss(large) == RONDO_MISS_TOO_LARGE);
    CHECK((large.stats.task_count == 100000 && large.stats.recorded == 0));
  }
  CHECK(allocator.peak_bytes() <= baseline + 8 * kBytes);
  CHECK(miss(run(300)) == RONDO_MISS_NONE);
}

TEST_CASE("even the first replay of a large graph allocates nothing, wherever its arguments are") {
  constexpr int kTasks = 5000;
  TrackingAllocator allocator;
  const Chip chip({.allocator = allocator.hooks()});
  Graph graph(chip, kStatic, [](Orch& orch) {
    for (int i = 0; i < kTasks / 2; ++i) {
      orch.scope([&] {
        const rondo_tensor step = orch.alloc_words(1);
        orch.submit({in(orch.tensor(0)), out(step)},
                    [](Call call) { at(tensor(call, 1)) = at(tensor(call, 0)) + 1; });
        orch.submit({in(step), out(orch.tensor(0))},
                    [](Call call) { at(tensor(call, 1)) = at(tensor(call, 0)); });
      });
    }
  });
  int64_t x[4] = {};
  const rondo_call_config config = rings({.heap = 4096});
  const auto run = [&](int index) {
    const uint32_t why = miss(graph.run({{inout(word(x[index]))}}, config));
    CHECK(x[index] == kTasks / 2);
    return why;
  };
  CHECK(run(0) == RONDO_MISS_NEW_KEY);
  const uint64_t requests = allocator.request_count();
  CHECK(run(1) == RONDO_MISS_NONE);
  CHECK(run(2) == RONDO_MISS_NONE);
  CHECK(allocator.request_count() == requests);
}

TEST_CASE("an argument that lay on captured memory in the first run does not take it along") {
  Chip chip;
  int64_t captured = 0;
  int64_t other = 0;
  const auto increment = [](Call call) { ++at(tensor(call, 0)); };
  Graph graph(chip, kStatic, [&](Orch& orch) {
    orch.submit({inout(orch.tensor(0))}, increment);
    orch.submit({inout(word(captured))}, increment);
  });
  CHECK_OK(graph.run({{inout(word(captured))}}));
  CHECK(graph.run({{inout(word(other))}}).stats.replay_miss == RONDO_MISS_ALIASING);
  CHECK(captured == 3);
  CHECK(other == 1);
}

TEST_CASE("only the orchestration's own stores keep heap memory from replaying") {
  Chip chip;
  for (const bool stores : {false, true}) {
    Graph graph(chip, kStatic, [&](Orch& orch) {
      orch.scope(
          [&] {
            const rondo_tensor block = orch.alloc_words(4);
            if (stores) at(block, 3) = 0;
            orch.submit({inout(block)}, [](Call call) { at(tensor(call, 0)) = 1; });
          },
          RONDO_SCOPE_MANUAL);
    });
    CHECK_OK(graph.run());
    CHECK(graph.run().stats.replay_miss == (stores ? RONDO_MISS_FILLED : RONDO_MISS_NONE));
  }
}

TEST_CASE("an argument that begins where the used heap ends moves like any other") {
  Chip chip;
  rondo_tensor block{};
  Graph graph(chip, kStatic, [&](Orch& orch) {
    block = orch.alloc_words(8);
    orch.submit({out(orch.tensor(0))}, [](Call call) { at(tensor(call, 0)) = 3; });
  });
  int64_t first = 0;
  int64_t second = 0;
  CHECK_OK(graph.run({{inout(word(first))}}));
  // The reserved heap stands in for memory mapped right behind it; another access is another key.
  CHECK_OK(graph.run({{out(word(at(block, 8)))}}));
  CHECK(graph.run({{out(word(second))}}).stats.replayed == 1);
  CHECK(second == 3);
}
