// Guarantees 1, 3, 4 and 9 on seeded random programs. RONDO_TEST_SEED=N tries other programs.
#include "support/harness.h"
#include "support/program_runner.h"
#include "support/random.h"
#include "support/sanitized.h"

using namespace harness;

namespace {

uint64_t first_seed() {
  const char* text = std::getenv("RONDO_TEST_SEED");
  return text == nullptr ? 1 : std::stoull(text);
}

// The heaps are exactly as large as the rule demands, or roomy.
rondo_call_config random_rings(Random& random, const Program& program) {
  rondo_call_config config = rings();
  rondo_runtime_env& sizes = config.runtime_env;
  for (int ring = 0; ring < RONDO_RING_COUNT; ++ring) {
    sizes.ring_task_window[ring] = random.one_of({4, 4, 8, 32, 256, 1024});
    sizes.ring_dep_pool[ring] = random.one_of({4, 4, 5, 37, 4096});
    sizes.ring_heap[ring] =
        std::max<uint64_t>(1024, program.heap_needed[ring]) + random.one_of({0, 0, 100, 65536});
  }
  return config;
}

Placement apart(Random& random, int64_t bytes) {
  Placement placement;
  const int rotation = random.between(0, kArgumentCount - 1);
  for (int i = 0; i < kArgumentCount; ++i) {
    placement[i] = bytes * (1 + 2 * ((i + rotation) % kArgumentCount)) + random.between(0, bytes);
  }
  return placement;
}

// Each argument overlaps the others; now and then two are the same.
Placement aliased(Random& random, int64_t bytes) {
  Placement placement;
  for (int64_t& offset : placement) offset = bytes + random.between(0, bytes - 1);
  if (random.percent(30)) placement[1] = placement[2];
  return placement;
}

Placement moved(Placement placement, int64_t distance) {
  for (int64_t& offset : placement) offset += distance;
  return placement;
}

// Returns whether the run was a replay.
bool expect_serial(ProgramRunner& runner, const Placement& placement,
                   const rondo_call_config& config, const char* which_run) {
  const Comparison comparison = runner.compare(placement, config);
  const rondo_run_stats& stats = comparison.outcome.stats;
  CAPTURE(which_run, stats.replayed, stats.replay_miss, comparison.difference);
  REQUIRE(comparison.difference.empty());
  return stats.replayed != 0;
}

void check_static(Chip& chip, const Program& program, Random& random,
                  const rondo_call_config& config) {
  const int64_t bytes = program.buffer_bytes;
  const bool replays = !program.waits;
  ProgramRunner runner(program, chip, kStatic);
  REQUIRE_FALSE(expect_serial(runner, apart(random, bytes), config, "first"));
  REQUIRE(expect_serial(runner, apart(random, bytes), config, "moved") == replays);

  const Placement tangle = aliased(random, bytes);
  REQUIRE_FALSE(expect_serial(runner, tangle, config, "aliased"));
  REQUIRE(expect_serial(runner, moved(tangle, 3 * bytes), config, "aliased, moved") == replays);
  expect_serial(runner, aliased(random, bytes), config, "aliased anew");
  expect_serial(runner, apart(random, bytes), random_rings(random, program), "other rings");

  Placement over_captured = apart(random, bytes);
  over_captured[0] = random.between(0, bytes - 1);
  expect_serial(runner, over_captured, config, "over captured memory");
  expect_serial(runner, over_captured, config, "over captured memory again");
}

}  // namespace

TEST_CASE("random programs equal their serial runs, streamed and replayed") {
  const uint32_t cores = GENERATE(1, 2, 8);
  const uint32_t flags = GENERATE(0U, uint32_t{RONDO_WORKER_NO_INLINE});
  const uint32_t cubes = std::min(cores, 2U);
  Chip chip({.cores = cores, .flags = flags, .cubes = cubes});
  // Sanitizers are slow, and have the least to find on one core.
  const uint64_t on_one_core = kSanitized ? 8 : 60;
  const uint64_t program_count = cores == 1 ? on_one_core : 24;
  for (uint64_t index = 0; index < program_count; ++index) {
    const uint64_t seed =
        mix(first_seed()) + uint64_t{1000} * cores + uint64_t{100} * flags + index;
    CAPTURE(first_seed(), cores, flags, index);
    Random random(seed);
    const Program program = generate_program(seed, {.step_count = random.one_of({10, 60, 150, 400}),
                                                    .buffer_bytes = random.one_of({64, 256, 2048}),
                                                    .cores = cores,
                                                    .cubes = cubes,
                                                    .repeat_percent = random.one_of({20, 60, 95}),
                                                    .gang_permille = random.one_of({0, 10, 40}),
                                                    .waits = random.percent(25)});
    const rondo_call_config config = random_rings(random, program);
    ProgramRunner streamed(program, chip, {});
    expect_serial(streamed, apart(random, program.buffer_bytes), config, "streamed");
    expect_serial(streamed, aliased(random, program.buffer_bytes), config, "streamed, aliased");
    check_static(chip, program, random, config);
  }
}

TEST_CASE("programs with more distinct views than the view table holds equal their serial runs") {
  const uint32_t cores = GENERATE(1, 2);
  const uint64_t window = cores == 1 && !kSanitized ? 1024 : 32;  // It sizes the view table.
  CAPTURE(first_seed(), cores, window);
  const uint64_t seed = mix(first_seed()) + window + cores;
  Random random(seed);
  const Program program = generate_program(seed, {.step_count = kSanitized ? 3000 : 16000,
                                                  .buffer_bytes = 1 << 17,
                                                  .cores = cores,
                                                  .cubes = 1,
                                                  .repeat_percent = 25,
                                                  .gang_permille = 1,
                                                  .waits = false});
  Chip chip({.cores = cores, .flags = RONDO_WORKER_NO_INLINE, .cubes = 1});
  const rondo_call_config config = rings({.window = window});
  ProgramRunner streamed(program, chip, {});
  expect_serial(streamed, aliased(random, program.buffer_bytes), config, "streamed");
  ProgramRunner recorded(program, chip, kStatic);
  expect_serial(recorded, apart(random, program.buffer_bytes), config, "first");
  REQUIRE(expect_serial(recorded, apart(random, program.buffer_bytes), config, "moved"));
}
