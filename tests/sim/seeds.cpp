// What a seed decides. RONDO_TEST_SEED_COUNT=N tries more schedules of the random programs.
#include <set>

#include "sim_chip.h"
#include "support/program_runner.h"
#include "support/random.h"

using namespace harness;

namespace {

// Every block's task and core in the order of their calls, and last the makespan.
std::vector<uint64_t> trace(Chip& chip) {
  std::vector<uint64_t> calls;
  std::array<int64_t, 7> cells{};
  const Body note = [&](Call call) { calls.push_back(call->task << 16 | call->core); };
  const Outcome outcome = chip.run(rings({.window = 32}), [&](Orch& orch) {
    for (uint32_t task = 0; task < 300; ++task) {
      orch.submit({{word(cells[task % 7]), task % 5 == 0 ? RONDO_INOUT : RONDO_IN}}, note,
                  {.blocks = task % 3});
      if (task % 50 != 0) continue;
      const Body meet = [&](Call call) {
        return note(call) + rondo_kernel_barrier(call) + note(call);
      };
      orch.submit({}, meet, {.blocks = 3, .flags = RONDO_TASK_SYNC_START});
    }
  });
  CHECK_OK(outcome);
  calls.push_back(outcome.stats.device_wall_ns);
  return calls;
}

}  // namespace

TEST_CASE("a seed gives one order and time, on any worker and run, and others give others") {
  const uint32_t cores = GENERATE(0, 3);
  std::set<std::vector<uint64_t>> traces;
  for (int seed = 0; seed < 8; ++seed) {
    Chip chip = sim_chip(seed_member(seed), cores);
    Chip twin = sim_chip(seed_member(seed), cores);
    const std::vector<uint64_t> first = trace(chip);
    CHECK((trace(chip) == first));
    CHECK((trace(twin) == first));
    traces.insert(first);
  }
  CHECK(traces.size() == 8);
}

TEST_CASE("seeds expose a missing edge, however long the way to its second task") {
  const uint32_t cores = GENERATE(0, 1, 2);
  const int distance = GENERATE(0, 5);
  const uint32_t kind = GENERATE(as<uint32_t>(), RONDO_CORE_ANY, RONDO_CORE_VECTOR);
  CAPTURE(cores, distance, kind);
  // Room for the whole graph. Under a sanitizer, mapping the default rings would take all the time.
  const rondo_call_config small = rings({.window = 16, .heap = 1024, .pool = 64});
  for (const bool has_edge : {false, true}) {
    std::set<int64_t> seen;
    for (int seed = 1; seed <= 100; ++seed) {
      int64_t value = 0;
      const Script script = [&](Orch& orch) {
        rondo_scope_begin(orch, RONDO_SCOPE_MANUAL);
        const rondo_task_id writer = orch.submit({out(word(value))}, [&] { value = 1; });
        rondo_task_id last = 0;
        for (int step = 0; step < distance; ++step) last = orch.submit({}, {}, {.after = {last}});
        orch.submit({in(word(value))}, [&] { seen.insert(value); },
                    {.after = {last, has_edge ? writer : 0}});
      };
      Graph(sim_chip(seed_member(seed), cores), {.core_kind = kind}, script).run({}, small);
    }
    CHECK(seen == (has_edge ? std::set<int64_t>{1} : std::set<int64_t>{0, 1}));
  }
}

TEST_CASE("a failure's message carries the seed") {
  Chip chip = sim_chip(seed_member(4711));
  CHECK_THAT(chip.run([](Orch& orch) { orch.submit({}, [] { return 3; }); }).message(),
             contains("seed 4711: task 1"));
  CHECK_THAT(chip.run([](Orch& orch) { rondo_scope_end(orch); }).message(),
             contains("seed 4711: "));
}

TEST_CASE("random programs equal their serial runs under many seeds") {
  const char* text = std::getenv("RONDO_TEST_SEED_COUNT");
  const int seed_count = text == nullptr ? 200 : std::stoi(text);
  for (int seed = 1; seed <= seed_count; ++seed) {
    Random random(seed);
    const uint32_t cores = random.one_of({1, 2, 8, 72});
    const uint32_t cubes = std::min(cores, 2U);
    const Program program = generate_program(seed, {.step_count = random.one_of({10, 60, 150}),
                                                    .buffer_bytes = random.one_of({64, 256}),
                                                    .cores = std::min(cores, 8U),
                                                    .cubes = cubes,
                                                    .repeat_percent = random.one_of({20, 95}),
                                                    .gang_permille = random.one_of({0, 40}),
                                                    .waits = random.percent(25),
                                                    .loop_percent = seed % 2 * 30,
                                                    .access_percent = seed % 3 * 20});
    const uint64_t window = random.one_of({4, 32, 1024});
    const uint64_t pool = random.one_of({4, 4096});
    const int64_t bytes = program.buffer_bytes;
    Placement placement;
    for (int64_t& offset : placement) offset = bytes + random.between(0, 2 * bytes);

    Chip chip = sim_chip(seed_member(seed) + ", \"cubes\": " + std::to_string(cubes), cores);
    ProgramRunner runner(program, chip, kStatic);
    for (const char* which_run : {"streamed", "again"}) {
      const Comparison comparison =
          runner.compare(placement, rings({.window = window, .pool = pool}));
      CAPTURE(seed, which_run, comparison.difference);
      REQUIRE(comparison.difference.empty());
    }
  }
}
