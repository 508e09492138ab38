// Runs of a random program that must equal its serial run, at any level.
#pragma once

#include "support/harness.h"
#include "support/program_runner.h"
#include "support/random.h"

namespace harness {

inline uint64_t first_seed() {
  const char* text = std::getenv("RONDO_TEST_SEED");
  return text == nullptr ? 1 : std::stoull(text);
}

// The heaps are exactly as large as the rule demands, or roomy.
inline rondo_call_config random_rings(Random& random, const Program& program) {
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

inline Placement apart(Random& random, int64_t bytes) {
  Placement placement;
  const int rotation = random.between(0, kArgumentCount - 1);
  for (int i = 0; i < kArgumentCount; ++i) {
    placement[i] = bytes * (1 + 2 * ((i + rotation) % kArgumentCount)) + random.between(0, bytes);
  }
  return placement;
}

// Each argument overlaps the others; now and then two are the same.
inline Placement aliased(Random& random, int64_t bytes) {
  Placement placement;
  for (int64_t& offset : placement) offset = bytes + random.between(0, bytes - 1);
  if (random.percent(30)) placement[1] = placement[2];
  return placement;
}

inline Placement moved(Placement placement, int64_t distance) {
  for (int64_t& offset : placement) offset += distance;
  return placement;
}

// Returns whether the run was a replay.
inline bool expect_serial(ProgramRunner& runner, const Placement& placement,
                          const rondo_call_config& config, const char* which_run) {
  const Comparison comparison = runner.compare(placement, config);
  const rondo_run_stats& stats = comparison.outcome.stats;
  CAPTURE(which_run, stats.replayed, stats.replay_miss, comparison.difference);
  REQUIRE(comparison.difference.empty());
  return stats.replayed != 0;
}

inline void check_static(Chip& chip, const Program& program, Random& random,
                         const rondo_call_config& config, GraphSetup setup = kStatic) {
  const int64_t bytes = program.buffer_bytes;
  const bool replays = !program.waits;
  ProgramRunner runner(program, chip, setup);
  const Placement first = apart(random, bytes);
  REQUIRE_FALSE(expect_serial(runner, first, config, "first"));
  REQUIRE(expect_serial(runner, first, config, "again") == replays);
  // It takes one move to show that the captured buffer was made from no argument.
  expect_serial(runner, moved(first, bytes), config, "first moved");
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

}  // namespace harness
