// The allocator hook: no allocation in a warm run, and a status wherever one fails.
#include "support/harness.h"

using namespace harness;

namespace {

const rondo_call_config kRings = rings({.window = 64, .heap = 4096, .pool = 64});

// Uses most features, and adds `rounds` to its first argument.
void busy_script(Orch& orch, int64_t rounds) {
  const rondo_tensor& total = orch.tensor(0);
  for (int64_t round = 0; round < rounds; ++round) {
    orch.scope([&] {
      const rondo_tensor block = orch.alloc_words(2 + round % 50);
      if (orch.status() != RONDO_OK) return;
      const Body set = [](Call call) {
        if (call->block_index == 0) at(tensor(call, 0)) = 1;
      };
      const rondo_task_id first = orch.submit({out(block)}, set, {.blocks = 2, .priority = 1});
      orch.submit(Uses(round % 7 == 0 ? 40 : 1, in(block)), [](Call call) {
        rondo_completion* completion = nullptr;
        rondo_kernel_defer(call, &completion);
        rondo_complete(completion, 0);
      });
      const Body add = [](Call call) { at(tensor(call, 0)) += at(tensor(call, 1)); };
      orch.group({{{inout(total), in(element(block, 0))}, add, {.after = {first}}}});
    });
  }
}

enum class Mode { kStreamed, kRecorded, kAsync };

// A worker's whole life. Each call succeeds or runs out of memory; returns whether all succeeded.
bool live_once(TrackingAllocator& allocator, uint32_t cores, Mode mode) {
  bool all_succeeded = true;
  const auto attempt = [&](const std::function<void()>& calls) {
    try {
      calls();
    } catch (const std::runtime_error& refusal) {
      CHECK_THAT(refusal.what(), contains("RONDO_OUT_OF_MEMORY"));
      all_succeeded = false;
    }
  };
  attempt([&] {
    Chip chip({.cores = cores, .flags = RONDO_WORKER_NO_INLINE, .allocator = allocator.hooks()});
    const rondo_tensor total = chip.malloc_words(1);
    const uint32_t flags = mode == Mode::kRecorded ? RONDO_CALLABLE_STATIC_GRAPH : 0;
    Graph graph(chip, {.flags = flags, .scratch_bytes = 100},
                [](Orch& orch) { busy_script(orch, 20); });
    for (int run = 0; run < 3; ++run) {
      attempt([&] {
        const uint64_t refusals_before = allocator.refusal_count();
        at(total) = 0;
        const Arguments arguments({inout(total)});
        const Outcome outcome = mode == Mode::kAsync ? graph.start(arguments, kRings).wait()
                                                     : graph.run(arguments, kRings);
        CHECK((outcome.status == RONDO_OK || allocator.refusal_count() > refusals_before));
        if (outcome.status != RONDO_OK) throw std::runtime_error(rondo_status_name(outcome.status));
        CHECK(at(total) == 20);
      });
    }
  });
  return all_succeeded;
}

}  // namespace

TEST_CASE("a warm run allocates nothing, however large its graph") {
  const uint32_t cores = GENERATE(1, 2);
  const uint32_t flags = GENERATE(0U, uint32_t{RONDO_WORKER_NO_INLINE});
  TrackingAllocator allocator;
  {
    const Chip chip({.cores = cores, .flags = flags, .allocator = allocator.hooks()});
    Graph graph(chip, {.scratch_bytes = 100}, [](Orch& orch) { busy_script(orch, 2000); });
    REQUIRE(rondo_prewarm(graph, &kRings, nullptr) == RONDO_OK);
    CHECK(graph.orchestration_count() == 0);
    const uint64_t requests = allocator.request_count();
    CHECK(requests > 0);
    int64_t total = 0;
    CHECK_OK(graph.run({{inout(word(total))}}, kRings));
    CHECK_OK(graph.run({{inout(word(total))}}, kRings));
    CHECK(total == 4000);
    CHECK(allocator.request_count() == requests);
  }
  CHECK(allocator.balanced());
}

TEST_CASE("a warm run that polls and commutes allocates nothing") {
  TrackingAllocator allocator;
  const Chip chip({.flags = RONDO_WORKER_NO_INLINE, .allocator = allocator.hooks()});
  int64_t total = 0, rounds = 1;
  Graph graph(chip, {}, [&](Orch& orch) {
    for (int64_t round = 0; round < rounds; ++round) {
      orch.submit({commute(word(total))}, [&] { ++total; });
      orch.submit({}, [](Call call) {
        return rondo_kernel_poll(
            call, [](void*) -> rondo_status { return RONDO_OK; }, nullptr);
      });
    }
  });
  CHECK_OK(graph.run({}, kRings));
  const uint64_t requests = allocator.request_count();
  rounds = 500;
  CHECK_OK(graph.run({}, kRings));
  CHECK(total == 501);
  CHECK(allocator.request_count() == requests);
}

TEST_CASE("a replay allocates nothing") {
  TrackingAllocator allocator;
  const Chip chip({.allocator = allocator.hooks()});
  Graph graph(chip, kStatic, [](Orch& orch) { busy_script(orch, 200); });
  int64_t totals[3] = {};
  CHECK_OK(graph.run({{inout(word(totals[0]))}}, kRings));
  const uint64_t requests = allocator.request_count();
  for (int64_t& total : totals)
    CHECK(graph.run({{inout(word(total))}}, kRings).stats.replayed == 1);
  CHECK(totals[2] == 200);
  CHECK(allocator.request_count() == requests);
}

TEST_CASE("wherever an allocation fails there is a status and no leak") {
  const Mode mode = GENERATE(Mode::kStreamed, Mode::kRecorded, Mode::kAsync);
  const uint32_t cores = GENERATE(1, 2);
  const uint64_t refusals = GENERATE(uint64_t{1}, UINT64_MAX);
  int failures = 0;
  for (uint64_t first = 0;; ++first) {
    CAPTURE(mode, cores, refusals, first);
    TrackingAllocator allocator;
    allocator.refuse(first, refusals);
    const bool succeeded = live_once(allocator, cores, mode);
    REQUIRE(allocator.balanced());
    if (allocator.refusal_count() == 0) {
      CHECK(succeeded);
      break;
    }
    // A recording that cannot allocate is given up, and its run streams on.
    if (mode != Mode::kRecorded) CHECK_FALSE(succeeded);
    failures += succeeded ? 0 : 1;
  }
  CHECK(failures > 3);
}

TEST_CASE("an overlapping copy that cannot allocate leaves its target alone") {
  TrackingAllocator allocator;
  const Chip chip({.allocator = allocator.hooks()});
  std::vector<int64_t> x(10000);
  std::iota(x.begin(), x.end(), 0);
  const rondo_tensor forwards = words(x.data(), std::ssize(x));
  const rondo_tensor backwards = strided(&x.back(), RONDO_I64, {std::ssize(x)}, {-1});
  allocator.refuse(0, UINT64_MAX);
  CHECK(rondo_copy(chip, &forwards, &backwards, nullptr) == RONDO_OUT_OF_MEMORY);
  CHECK(std::is_sorted(x.begin(), x.end()));
}
