// Programs that repeat themselves are predicted, which must change nothing that they can see.
#include "support/program_checks.h"
#include "support/sanitized.h"

using namespace harness;

namespace {

constexpr int kLaps = 400;  // Enough for any loop to be learnt.

}  // namespace

TEST_CASE("looping programs with deviations equal their serial runs") {
  const uint32_t cores = GENERATE(1, 2, 4);
  const uint32_t flags = GENERATE(0U, uint32_t{RONDO_WORKER_NO_INLINE});
  for (uint64_t index = 0; index < (kSanitized ? 3 : 12); ++index) {
    const uint64_t seed =
        mix(first_seed()) + uint64_t{1000} * cores + uint64_t{100} * flags + index;
    CAPTURE(first_seed(), cores, flags, index);
    Random random(seed);
    const Program program = generate_program(seed, {.step_count = random.one_of({60, 200, 600}),
                                                    .buffer_bytes = random.one_of({64, 256}),
                                                    .cores = cores,
                                                    .cubes = 1,
                                                    .repeat_percent = random.one_of({20, 95}),
                                                    .gang_permille = random.one_of({0, 10}),
                                                    .waits = random.percent(50),
                                                    .loop_percent = random.one_of({20, 100})});
    Chip chip({.cores = cores, .flags = flags, .cubes = 1});
    const rondo_call_config config = random_rings(random, program);
    ProgramRunner runner(program, chip, {});
    const Placement placement = aliased(random, program.buffer_bytes);
    expect_serial(runner, placement, config, "first");
    expect_serial(runner, placement, config, "again");
    expect_serial(runner, apart(random, program.buffer_bytes), config, "apart");
    expect_serial(runner, placement, config, "as at first");
  }
}

TEST_CASE("a bad task is refused where a good one like it was predicted") {
  using Spoil = void (*)(rondo_task&, rondo_arg&, rondo_tensor&);
  const Spoil spoil = GENERATE(
      as<Spoil>(), [](rondo_task& task, rondo_arg&, rondo_tensor&) { task.kernel = 9; },
      [](rondo_task& task, rondo_arg&, rondo_tensor&) { task.reserved = 1; },
      [](rondo_task& task, rondo_arg&, rondo_tensor&) { task.after_count = 1; },
      [](rondo_task& task, rondo_arg&, rondo_tensor&) { task.args.tensor_count = 0xFFFF; },
      [](rondo_task& task, rondo_arg&, rondo_tensor&) { task.args.tensors = nullptr; },
      [](rondo_task& task, rondo_arg&, rondo_tensor&) { task.args.scalars = nullptr; },
      [](rondo_task&, rondo_arg& arg, rondo_tensor&) { arg.tensor = nullptr; },
      [](rondo_task&, rondo_arg& arg, rondo_tensor&) { arg.reserved = 1; },
      [](rondo_task&, rondo_arg&, rondo_tensor& view) { view.shape[1] = -1; },
      [](rondo_task&, rondo_arg&, rondo_tensor& view) { view.space = 5; },
      [](rondo_task&, rondo_arg&, rondo_tensor& view) { view.flags = RONDO_TENSOR_READ_ONLY; });
  int64_t cells[4] = {};
  Chip chip(kQueuedCore);
  const Body nothing = [] {};
  const Outcome outcome = chip.run([&](Orch& orch) {
    rondo_tensor view{
        .data = cells, .dtype = RONDO_I64, .ndim = 2, .shape = {2, 2}, .strides = {2, 1}};
    rondo_arg arg{&view, RONDO_INOUT, 0};
    const uint64_t scalar = reinterpret_cast<uintptr_t>(&nothing);
    rondo_task task{.struct_size = sizeof task, .args = {&arg, &scalar, 1, 1}};
    for (int lap = 0; lap < kLaps; ++lap) rondo_submit(orch, &task, nullptr);
    spoil(task, arg, view);
    rondo_submit(orch, &task, nullptr);
  });
  CHECK_THAT(outcome.message(), contains("task " + std::to_string(kLaps + 1)));
}

TEST_CASE("a stale view is refused where the same view was predicted") {
  Chip chip(kQueuedCore);
  rondo_status status = RONDO_OK;
  chip.run([&](Orch& orch) {
    rondo_tensor block{};
    orch.scope([&] {
      block = orch.alloc_words(1);
      for (int lap = 0; lap < kLaps; ++lap) orch.submit({out(block)});
    });
    orch.submit({out(block)});
    status = orch.status();
  });
  CHECK(status == RONDO_STALE_TENSOR);
}

TEST_CASE("predicted tasks get their own scalars, however many") {
  const size_t count = GENERATE(1, 2, 7, 8, 20);
  int64_t sum = 0;
  Chip chip(kQueuedCore);
  CHECK_OK(chip.run([&](Orch& orch) {
    const auto add = [&](Call call) { sum += static_cast<int64_t>(call->args.scalars[count]); };
    for (uint64_t lap = 1; lap <= kLaps; ++lap)
      orch.submit({inout(word(sum))}, add, {.scalars = std::vector<uint64_t>(count, lap)});
  }));
  CHECK(sum == kLaps * (kLaps + 1) / 2);
}

TEST_CASE("a predicted task that outlasts many laps still holds up what conflicts with it") {
  int64_t held = 0, busy = 0, seen = -1;
  Chip chip(kQueuedCore);
  CHECK_OK(chip.run(rings({.window = 64}), [&](Orch& orch) {
    Gate gate = orch.hold({out(word(held))});
    for (int lap = 0; lap < 2 * kLaps; ++lap) orch.submit({inout(word(busy))});
    orch.submit({in(word(held))}, [&] { seen = held; });
    orch.settle();
    held = 7;
  }));
  CHECK(seen == 7);
}

TEST_CASE("a manual scope infers no edges among tasks that were predicted outside it") {
  int64_t cell = 0;
  bool ran = false;
  Chip chip(kQueuedCore);
  CHECK_OK(chip.run([&](Orch& orch) {
    for (int lap = 0; lap < kLaps; ++lap) orch.submit({inout(word(cell))});
    orch.scope(
        [&] {
          const Gate gate = orch.hold({inout(word(cell))});
          orch.submit({inout(word(cell))}, [&] { ran = true; });
          orch.settle();
          CHECK(ran);
        },
        RONDO_SCOPE_MANUAL);
  }));
}
