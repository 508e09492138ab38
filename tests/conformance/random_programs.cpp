// Guarantees 1, 3, 4 and 9 on seeded random programs. RONDO_TEST_SEED=N tries other programs.
#include "support/program_checks.h"
#include "support/sanitized.h"

using namespace harness;

TEST_CASE("random programs equal their serial runs, streamed and replayed") {
  const uint32_t cores = GENERATE(1, 2, 8);
  const uint32_t flags = GENERATE(0U, uint32_t{RONDO_WORKER_NO_INLINE});
  const uint32_t cubes = std::min(cores, 2U);
  Chip chip({.cores = cores, .flags = flags, .cubes = cubes});
  // Sanitizers are slow, and have the least to find on one core.
  const uint64_t on_one_core = kSanitized ? 8 : 60;
  const uint64_t program_count = cores == 1 ? on_one_core : kSanitized ? 12 : 24;
  for (uint64_t index = 0; index < program_count; ++index) {
    const uint64_t seed =
        mix(first_seed()) + uint64_t{1000} * cores + uint64_t{100} * flags + index;
    CAPTURE(first_seed(), cores, flags, index);
    Random random(seed);
    const Program program =
        generate_program(seed, {.step_count = random.one_of({10, 60, 150, 400}),
                                .buffer_bytes = random.one_of({64, 256, 2048}),
                                .cores = cores,
                                .cubes = cubes,
                                .repeat_percent = random.one_of({20, 60, 95}),
                                .gang_permille = random.one_of({0, 10, 40}),
                                .waits = random.percent(25),
                                .loop_percent = random.one_of({0, 0, 1}),
                                .access_percent = random.one_of({0, 10, 40, 90})});
    const rondo_call_config config = random_rings(random, program);
    ProgramRunner streamed(program, chip, {});
    expect_serial(streamed, apart(random, program.buffer_bytes), config, "streamed");
    expect_serial(streamed, aliased(random, program.buffer_bytes), config, "streamed, aliased");
    check_static(chip, program, random, config);
  }
}

TEST_CASE("random programs whose runs overlap equal their serial runs") {
  const uint32_t cores = GENERATE(1, 3);
  Chip chip({.cores = cores, .cubes = 1});
  constexpr uint64_t kThreads = 3;
  std::string differences[kThreads];
  const auto try_programs = [&](uint64_t thread) {
    for (uint64_t index = 0; index < (kSanitized ? 3 : 8) && differences[thread].empty(); ++index) {
      const uint64_t seed = mix(first_seed()) + uint64_t{1000} * cores + 100 * thread + index;
      Random random(seed);
      const Program program = generate_program(seed, {.step_count = random.one_of({10, 60, 150}),
                                                      .buffer_bytes = 256,
                                                      .cores = cores,
                                                      .cubes = 1,
                                                      .repeat_percent = 60,
                                                      .gang_permille = random.one_of({0, 20}),
                                                      .waits = random.percent(25),
                                                      .access_percent = random.one_of({10, 50})});
      rondo_call_config config = random_rings(random, program);
      config.priority = random.between(-1, 1);
      const uint32_t flags = random.one_of<uint32_t>({0, RONDO_CALLABLE_STATIC_GRAPH}) |
                             (random.percent(85) ? RONDO_CALLABLE_CONCURRENT : 0);
      ProgramRunner runner(program, chip, {.flags = flags});
      // Runs of one program have the same arguments, so they must keep their order.
      for (const int runs : {1, 3, 1}) {
        const std::string difference = runner.compare(apart(random, 256), config, runs).difference;
        if (!difference.empty())
          differences[thread] = "program " + std::to_string(index) + ": " + difference;
      }
    }
  };
  std::vector<std::thread> threads;
  for (uint64_t thread = 0; thread < kThreads; ++thread) threads.emplace_back(try_programs, thread);
  for (std::thread& thread : threads) thread.join();
  CAPTURE(first_seed(), cores);
  for (const std::string& difference : differences) {
    CAPTURE(difference);
    CHECK(difference.empty());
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
  const Placement distant = moved(apart(random, program.buffer_bytes), program.buffer_bytes);
  expect_serial(recorded, distant, config, "first");
  expect_serial(recorded, moved(distant, program.buffer_bytes), config, "first moved");
  REQUIRE(expect_serial(recorded, apart(random, program.buffer_bytes), config, "moved"));
}
