// Guarantee 3, and where ring sizes come from.
#include "support/harness.h"

using namespace harness;

namespace {

using Sizes = std::vector<uint64_t>;

Sizes list(const uint64_t (&entries)[RONDO_RING_COUNT]) { return {entries, std::end(entries)}; }

class Variable {
 public:
  Variable(const char* name, const char* text) : name_(name) { setenv(name, text, 1); }
  ~Variable() { unsetenv(name_); }

 private:
  const char* name_;
};

rondo_runtime_env resolved(const Chip& chip, const rondo_call_config* config = nullptr) {
  rondo_runtime_env sizes{};
  CHECK(rondo_worker_resolve_rings(chip, config, &sizes, nullptr) == RONDO_OK);
  return sizes;
}

}  // namespace

TEST_CASE("each ring size comes from the call, else the environment, else the platform") {
  const rondo_runtime_env defaults = resolved(Chip());
  const Variable windows("PTO2_RING_TASK_WINDOW", "16,16,0,16");
  const Variable pools("PTO2_RING_DEP_POOL", "100");
  Chip chip;
  const Variable too_late("PTO2_RING_HEAP", "4096");

  rondo_call_config config = rings();
  config.runtime_env.ring_task_window[1] = 32;
  config.runtime_env.ring_task_window[3] = 256;
  config.runtime_env.ring_dep_pool[0] = 5;
  const Outcome outcome = chip.run(config, [](Orch&) {});
  CHECK_OK(outcome);
  for (const rondo_runtime_env& sizes : {outcome.stats.resolved, resolved(chip, &config)}) {
    CHECK(list(sizes.ring_task_window) == Sizes{16, 32, defaults.ring_task_window[2], 256});
    CHECK(list(sizes.ring_dep_pool) == Sizes{5, 100, 100, 100});
    CHECK(list(sizes.ring_heap) == list(defaults.ring_heap));
  }
  CHECK(list(config.runtime_env.ring_task_window) == Sizes{0, 32, 0, 256});
  CHECK(chip.run([](Orch&) {}).stats.resolved.ring_task_window[1] == 16);
}

TEST_CASE("a ring variable may have spaces and binary suffixes") {
  const std::pair<const char*, Sizes> cases[] = {
      {" 2048\n", Sizes(4, 2048)},
      {"3M", Sizes(4, 3 << 20)},
      {"1K, 2KiB ,\t1MiB,1500", {1024, 2048, 1 << 20, 1500}},
      {"1G,5GiB,4k,8 K", {1 << 30, uint64_t{5} << 30, 4096, 8192}}};
  for (const auto& [text, expected] : cases) {
    const Variable heap("PTO2_RING_HEAP", text);
    CHECK(list(resolved(Chip({.cores = 1})).ring_heap) == expected);
  }
}

TEST_CASE("a malformed ring variable fails the worker, naming the variable and its text") {
  const char* name =
      GENERATE(as<const char*>(), "PTO2_RING_TASK_WINDOW", "PTO2_RING_HEAP", "PTO2_RING_DEP_POOL");
  for (const char* text : {"lots", "4K,4K", "4K,4K,4K,4K,4K", "4K,,4K,4K", "-4096", "4096x", "1.5M",
                           "3", "40 96", "18446744073709555712", "17179869185G"}) {
    CAPTURE(name, text);
    const Variable variable(name, text);
    rondo_worker* worker = nullptr;
    rondo_error error{};
    CHECK(rondo_worker_create(nullptr, &worker, &error) == RONDO_INVALID_ARGUMENT);
    CHECK(worker == nullptr);
    CHECK_THAT(error.message, contains(name) && contains(text));
  }
}

TEST_CASE("a bad ring size fails the run before the orchestration, naming field, ring and value") {
  Chip chip;
  Graph graph(chip, {}, [](Orch&) {});
  const auto expect_refusal = [&](const rondo_runtime_env& sizes, const char* text) {
    rondo_call_config config = rings();
    config.runtime_env = sizes;
    const Outcome outcome = graph.run({}, config);
    CHECK(outcome.status == RONDO_INVALID_ARGUMENT);
    CHECK_THAT(outcome.message(), contains(text));
    rondo_runtime_env ignored;
    CHECK(rondo_worker_resolve_rings(chip, &config, &ignored, nullptr) == RONDO_INVALID_ARGUMENT);
    CHECK(rondo_prewarm(graph, &config, nullptr) == RONDO_INVALID_ARGUMENT);
  };
  expect_refusal({.ring_task_window = {0, 0, 48}},
                 "ring_task_window[2] = 48 is not a power of two");
  expect_refusal({.ring_task_window = {2}}, "ring_task_window[0] = 2");
  expect_refusal({.ring_task_window = {0, 1 << 27}}, "ring_task_window[1] = 134217728");
  expect_refusal({.ring_heap = {0, 0, 0, 1023}}, "ring_heap[3] = 1023");
  expect_refusal({.ring_dep_pool = {0, 3}}, "ring_dep_pool[1] = 3");
  expect_refusal({.ring_dep_pool = {1U << 31}}, "ring_dep_pool[0] = 2147483648");
  CHECK(graph.orchestration_count() == 0);
  CHECK_OK(graph.run());
}

TEST_CASE("a heap that no machine could give is a status") {
  Chip chip;
  const uint64_t heap = GENERATE(uint64_t{1} << 62, UINT64_MAX);
  CHECK_STATUS(chip.run(rings({.heap = heap}), [](Orch& orch) { orch.alloc_bytes(1); }),
               RONDO_OUT_OF_MEMORY);
  CHECK_OK(chip.run([](Orch& orch) { orch.alloc_bytes(1); }));
}

TEST_CASE("scope depth d uses ring min(d, 3)") {
  const int depth = GENERATE(0, 1, 2, 3, 4, RONDO_MAX_SCOPE_DEPTH);
  int64_t x = 0;
  const Outcome outcome = Chip(kQueuedCore).run([&](Orch& orch) {
    for (int i = 0; i < depth; ++i) rondo_scope_begin(orch, 0);
    orch.alloc_bytes(100);
    const Gate gate = orch.hold({out(word(x))});
    orch.submit({in(word(x))});
    orch.submit({in(word(x))});
  });
  CHECK_OK(outcome);
  const auto only_there = [&](uint64_t value) {
    Sizes sizes(RONDO_RING_COUNT);
    sizes[std::min(depth, 3)] = value;
    return sizes;
  };
  CHECK(list(outcome.stats.peak.ring_task_window) == only_there(3));
  CHECK(list(outcome.stats.peak.ring_heap) == only_there(128));
  CHECK(list(outcome.stats.peak.ring_dep_pool) == only_there(2));
}

TEST_CASE("the smallest rings carry a long scope with wide fan-in") {
  const uint32_t cores = GENERATE(1, 2, 4);
  const uint32_t flags = GENERATE(0U, uint32_t{RONDO_WORKER_NO_INLINE});
  constexpr int kRounds = 100;
  int64_t parts[40] = {};
  int64_t total = 0;
  const rondo_call_config smallest = rings({.window = 4, .heap = 1024, .pool = 4});
  const Outcome outcome = Chip({.cores = cores, .flags = flags}).run(smallest, [&](Orch& orch) {
    for (int round = 0; round < kRounds; ++round) {
      // Spread over the rings, more writers are unfinished than one pool has edges.
      for (int i = 0; i < 40; ++i) {
        if (i % 10 == 9) rondo_scope_begin(orch, 0);
        orch.submit({inout(word(parts[i]))}, [&, i] { ++parts[i]; });
      }
      for (int i = 0; i < 4; ++i) rondo_scope_end(orch);
      orch.submit({in(words(parts, 40)), inout(word(total))},
                  [&] { total += std::accumulate(parts, parts + 40, int64_t{0}); });
    }
  });
  CHECK_OK(outcome);
  CHECK(total == 40 * kRounds * (kRounds + 1) / 2);
  CHECK(outcome.stats.task_count == uint64_t{41} * kRounds);
  CHECK(outcome.stats.peak.ring_task_window[0] >= 1);
  for (int ring = 0; ring < RONDO_RING_COUNT; ++ring) {
    CHECK(outcome.stats.peak.ring_task_window[ring] <= 4);
    CHECK(outcome.stats.peak.ring_dep_pool[ring] <= 4);
  }
}

TEST_CASE("an unfinished task keeps only its own slot") {
  int finished = 0;
  CHECK_OK(Chip(kQueuedCore).run(rings({.window = 4, .pool = 4}), [&](Orch& orch) {
    const Gate gate = orch.hold({});
    for (int i = 0; i < 100; ++i) orch.submit({}, [&] { ++finished; });
    CHECK(finished >= 97);
  }));
}

TEST_CASE("one worker serves changing ring sizes") {
  Chip chip({.flags = RONDO_WORKER_NO_INLINE});
  int64_t x = 0;
  Graph graph(chip, {}, [&](Orch& orch) {
    for (int i = 0; i < 100; ++i) orch.submit({inout(word(x))}, [&] { ++x; });
  });
  for (const uint64_t window : {4, 1024, 8, 65536, 4}) {
    const Outcome outcome = graph.run({}, rings({.window = window, .pool = window}));
    CHECK_OK(outcome);
    CHECK(outcome.stats.peak.ring_task_window[0] <= window);
  }
  CHECK(x == 500);
}
