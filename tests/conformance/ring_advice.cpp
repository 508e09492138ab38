// `needed` in run.json: with it a rerun does not block, and with less it does.
#include <optional>

#include "support/harness.h"
#include "support/program_runner.h"
#include "support/traces.h"

using namespace harness;

namespace {

struct Advised {
  // Takes advice from a run in `tight` rings, which must block, and checks that it cures that.
  Advised(RingSizes tight, Script given) : script(std::move(given)) {
    REQUIRE(stalls(rings(tight).runtime_env) > 0);
    needed = traces.needed();
    CHECK(stalls(needed) == 0);
    CHECK(stalls(needed, {.cores = 3}) == 0);
  }

  uint64_t stalls(const rondo_runtime_env& sizes, ChipSetup setup = kQueuedCore) const {
    CHECK_OK(
        Chip(setup).run(traces.config(RONDO_DIAGNOSTIC_SCOPES, {.runtime_env = sizes}), script));
    return traces.ring_stalls();
  }

  Script script;
  Traces traces;
  rondo_runtime_env needed{};
};

void chain_in_scope(Orch& orch, int64_t& value, int64_t heap_bytes) {
  orch.scope([&] {
    const rondo_tensor block = orch.alloc_bytes(heap_bytes);
    orch.submit({out(block)});
    orch.submit({in(block), inout(word(value))});
  });
}

}  // namespace

TEST_CASE("each advised size is the smallest that does not block") {
  int64_t value = 0;
  const Advised advised({4, 1024, 4}, [&](Orch& orch) {
    for (int round = 0; round < 20; ++round) chain_in_scope(orch, value, 1024);
  });
  CHECK(advised.needed.ring_task_window[1] == 64);
  CHECK(advised.needed.ring_dep_pool[1] == 39);
  CHECK(advised.needed.ring_heap[1] == 19 * 1024);
  CHECK(advised.needed.ring_task_window[0] == 4);

  rondo_runtime_env less[] = {advised.needed, advised.needed, advised.needed};
  less[0].ring_task_window[1] /= 2;
  --less[1].ring_dep_pool[1];
  --less[2].ring_heap[1];
  for (const rondo_runtime_env& sizes : less) CHECK(advised.stalls(sizes) > 0);
}

TEST_CASE("what a wait has seen finish needs no room") {
  int64_t value = 0;
  const int64_t bytes = GENERATE(1024, 100 << 10);
  const Advised advised({4, static_cast<uint64_t>(bytes), 4}, [&](Orch& orch) {
    for (int step = 0; step < 100; ++step) {
      for (int round = 0; round < 3; ++round) chain_in_scope(orch, value, bytes);
      orch.wait(in(word(value)));
    }
  });
  CHECK(advised.needed.ring_task_window[1] == 8);
  CHECK(advised.needed.ring_dep_pool[1] == 5);
  CHECK(advised.needed.ring_heap[1] <= static_cast<uint64_t>(12 * bytes));
}

TEST_CASE("a task that is still releasing its successors when a wait returns needs no room") {
  constexpr int kReaders = 16000;  // The wait is for the first, so the others outlast it.
  int64_t value = 0, result = 0;
  const Script script = [&](Orch& orch) {
    std::optional<Gate> gate;
    orch.scope([&] { gate.emplace(orch.hold({out(word(value))})); });
    orch.settle();
    orch.submit({in(word(value)), out(word(result))});
    for (int reader = 0; reader < kReaders; ++reader) orch.submit({in(word(value))});
    const std::jthread opener([&] { gate->open(); });
    orch.wait(in(word(result)));
    orch.scope([&] {
      for (int task = 0; task < 4; ++task) orch.submit();
    });
  };
  const Traces traces;
  Chip chip(kQueuedCore);
  auto config = traces.config(RONDO_DIAGNOSTIC_SCOPES, rings({1 << 14, 0, 1 << 14}));
  for (int round = 0; round < 6; ++round) {
    CHECK_OK(chip.run(config, script));
    CHECK(traces.ring_stalls() == 0);
    config.runtime_env = traces.needed();
    CHECK(config.runtime_env.ring_task_window[1] == 4);
  }
}

TEST_CASE("wide tasks are advised a window with room for their arguments") {
  int64_t values[200] = {};
  Uses uses;
  for (int64_t& value : values) uses.push_back(in(word(value)));
  const Advised advised({.window = 16}, [&](Orch& orch) {
    for (int task = 0; task < 16; ++task) orch.submit(uses);
  });
  CHECK(advised.needed.ring_task_window[0] == 256);
}

TEST_CASE("a refused allocation is advised the heap that it lacked") {
  const Traces traces;
  const auto config = traces.config(RONDO_DIAGNOSTIC_SCOPES, rings({.heap = 1024}));
  const auto script = [](Orch& orch) {
    orch.alloc_bytes(1000);
    orch.alloc_bytes(5000);
  };
  CHECK_STATUS(Chip().run(config, script), RONDO_HEAP_EXHAUSTED);
  CHECK(traces.needed().ring_heap[0] == 6024);
}

TEST_CASE("random programs do not block in the rings that a blocked run advised") {
  const Traces traces;
  Chip roomy({.cores = 2}), slowest(kQueuedCore);
  uint64_t first_stalls = 0;
  for (uint64_t seed = 1; seed <= 40; ++seed) {
    CAPTURE(seed);
    const Program program = generate_program(seed, {.step_count = 300,
                                                    .buffer_bytes = 256,
                                                    .cores = 1,
                                                    .cubes = 1,
                                                    .repeat_percent = 60,
                                                    .gang_permille = 10,
                                                    .waits = seed % 2 == 0});
    auto config =
        traces.config(RONDO_DIAGNOSTIC_DEPS | RONDO_DIAGNOSTIC_SWIMLANE, rings({4, 0, 4}));
    for (int ring = 0; ring < RONDO_RING_COUNT; ++ring)
      config.runtime_env.ring_heap[ring] = std::max<uint64_t>(1024, program.heap_needed[ring]);
    const Placement placement = {256, 300, 1024};
    ProgramRunner first(program, roomy, kStatic);
    REQUIRE(first.compare(placement, config).difference.empty());
    first_stalls += traces.ring_stalls();
    const Lines streamed = traces.lines("deps.json", "hazard");
    REQUIRE(first.compare(placement, config).difference.empty());
    CHECK(traces.lines("deps.json", "hazard") == streamed);

    config.runtime_env = traces.needed();
    REQUIRE(ProgramRunner(program, slowest, {}).compare(placement, config).difference.empty());
    CHECK(traces.ring_stalls() == 0);
  }
  CHECK(first_stalls > 0);
}
