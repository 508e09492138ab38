// Sync start, groups, barriers and cubes.
#include "support/harness.h"

using namespace harness;

namespace {

TaskOptions sync_start(uint32_t blocks) {
  return {.blocks = blocks, .flags = RONDO_TASK_SYNC_START};
}

// Runs the script streamed, recorded and replayed, calling `check` after each.
void in_every_mode(const Chip& chip, const Script& script, const std::function<void()>& check) {
  Graph streamed(chip, {}, script);
  Graph recorded(chip, kStatic, script);
  for (Graph* graph : {&streamed, &recorded, &recorded}) {
    CHECK_OK(graph->run());
    check();
  }
  CHECK(recorded.orchestration_count() == 1);
}

}  // namespace

TEST_CASE("the blocks of a sync-start task hold distinct cores, and a barrier keeps them in step") {
  const uint32_t cores = GENERATE(1, 2, 5);
  std::vector<int> phases(cores);
  std::atomic<uint32_t> core_mask = 0;
  const Body step = [&](Call call) {
    core_mask |= 1U << call->core;
    for (int phase = 1; phase <= 10; ++phase) {
      phases[call->block_index] = phase;
      if (rondo_kernel_barrier(call) != RONDO_OK) return 1;
      if (std::count(phases.begin(), phases.end(), phase) != cores) return 2;
      if (rondo_kernel_barrier(call) != RONDO_OK) return 3;
    }
    return 0;
  };
  in_every_mode(
      Chip({.cores = cores}), [&](Orch& orch) { orch.submit({}, step, sync_start(cores)); },
      [&] { CHECK(core_mask.exchange(0) == (1U << cores) - 1); });
}

TEST_CASE("a barrier counts returned blocks, reports failed ones, and is for gangs alone") {
  Chip chip({.cores = 3});
  const auto barrier_after = [&](const Body& leaver, const TaskOptions& options) {
    rondo_status seen = RONDO_PENDING;
    const Body body = [&](Call call) {
      rondo_kernel_barrier(call);
      if (call->block_index != 0) return leaver(call);
      seen = rondo_kernel_barrier(call);
      return 0;
    };
    chip.run([&](Orch& orch) { orch.submit({}, body, options); });
    return seen;
  };
  CHECK(barrier_after([] {}, sync_start(3)) == RONDO_OK);
  CHECK(barrier_after([] { return 1; }, sync_start(3)) == RONDO_CANCELLED);
  CHECK(barrier_after([] { throw std::exception(); }, sync_start(2)) == RONDO_CANCELLED);
  CHECK(barrier_after([] {}, {.blocks = 3}) == RONDO_INVALID_STATE);
  CHECK(barrier_after([] {}, {}) == RONDO_INVALID_STATE);
}

TEST_CASE("gangs that compete for cores all finish") {
  const Chip chip({.cores = 4, .flags = RONDO_WORKER_NO_INLINE, .cubes = 2});
  std::atomic<int> passed = 0;
  const Body meet = [&](Call call) { passed += rondo_kernel_barrier(call) == RONDO_OK ? 1 : 0; };
  const Script script = [&](Orch& orch) {
    for (int i = 0; i < 15; ++i) {
      orch.submit({}, meet, sync_start(3));
      orch.submit();
      orch.group({{{}, meet}, {{}, meet}}, RONDO_GROUP_SAME_CUBE);
      orch.submit({}, meet, sync_start(4));
    }
  };
  in_every_mode(chip, script, [&] { CHECK(passed.exchange(0) == 15 * 9); });
}

TEST_CASE("a stream of small tasks does not starve a gang", "[onboard]") {
  const uint32_t flags = GENERATE(0U, uint32_t{RONDO_WORKER_NO_INLINE});
  std::atomic<bool> gang_ran = false;
  CHECK_OK(Chip({.cores = 3, .flags = flags}).run(rings({.window = 64}), [&](Orch& orch) {
    const auto small_tasks = [&] {
      for (int i = 0; i < 2000; ++i) orch.submit();
      return gang_ran.load();
    };
    small_tasks();
    orch.submit(
        {}, [&] { gang_ran = true; }, sync_start(3));
    CHECK(eventually(small_tasks));
  }));
}

TEST_CASE("a group is one node, whose members know their place") {
  const Chip chip({.cores = 6, .cubes = 2});
  int64_t x = 0;
  rondo_kernel_call seen[3] = {};
  int64_t inputs[3] = {};
  int64_t outputs[3] = {};
  int64_t sum = 0;
  const Body member = [&](Call call) {
    const uint32_t place = call->member_index + call->block_index;
    seen[place] = *call;
    inputs[place] = at(tensor(call, 0));
    rondo_kernel_barrier(call);
    at(tensor(call, 1), call->block_index) = static_cast<int64_t>(call->args.scalars[1]);
  };
  const Script script = [&](Orch& orch) {
    orch.submit({out(word(x))}, [&] { ++x; });
    const rondo_task_id id = orch.group(
        {{{inout(word(x)), out(words(outputs, 1))}, member, {.scalars = {100}}},
         {{inout(word(x)), out(words(outputs + 1, 2))}, member, {.blocks = 2, .scalars = {10}}}},
        RONDO_GROUP_SAME_CUBE);
    CHECK(id == 2);
    CHECK(orch.submit({inout(word(outputs[2]))},
                      [&] { sum = outputs[0] + outputs[1] + outputs[2]; }) == 3);
  };
  in_every_mode(chip, script, [&] {
    CHECK(std::exchange(sum, 0) == 120);
    for (uint32_t place = 0; place < 3; ++place) {
      const rondo_kernel_call& call = seen[place];
      CHECK((call.task == 2 && call.member_count == 2 && inputs[place] == x));
      CHECK(call.block_count == call.member_index + 1);
      CHECK((call.cube == seen[0].cube && call.cube == call.core / 3));
      CHECK(call.core != seen[(place + 1) % 3].core);
      outputs[place] = 0;
    }
  });
}

TEST_CASE("a gang that no set of cores could run is refused") {
  Chip chip({.cores = 4, .cubes = 2});
  const auto status_of = [&](const std::vector<Member>& members, uint32_t flags) {
    return chip.run([&](Orch& orch) { orch.group(members, flags); }).status;
  };
  const auto on = [](std::vector<uint32_t> cubes, uint32_t blocks) {
    return Member{.options = {.blocks = blocks, .targets = std::move(cubes)}};
  };
  CHECK(status_of({on({}, 3), on({}, 2)}, 0) == RONDO_INVALID_ARGUMENT);
  CHECK(status_of({on({}, UINT32_MAX), on({}, 2)}, 0) == RONDO_INVALID_ARGUMENT);
  CHECK(status_of({on({}, 2), on({}, 1)}, RONDO_GROUP_SAME_CUBE) == RONDO_INVALID_ARGUMENT);
  CHECK(status_of({on({0}, 1), on({1}, 1)}, RONDO_GROUP_SAME_CUBE) == RONDO_INVALID_ARGUMENT);
  CHECK(status_of({on({1}, 2), on({1}, 1)}, 0) == RONDO_INVALID_ARGUMENT);
  // Feasible only if the first member leaves cube 0 to the second.
  CHECK(status_of({on({0, 1}, 2), on({0}, 2)}, 0) == RONDO_OK);
  CHECK(status_of({on({}, 1), on({1}, 1)}, RONDO_GROUP_SAME_CUBE) == RONDO_OK);

  CHECK_STATUS(chip.run([](Orch& orch) { orch.submit({}, {}, sync_start(5)); }),
               RONDO_INVALID_ARGUMENT);
  TaskOptions narrow = sync_start(3);
  narrow.targets = {1, 1};
  CHECK_STATUS(chip.run([&](Orch& orch) { orch.submit({}, {}, narrow); }), RONDO_INVALID_ARGUMENT);
  CHECK_STATUS(chip.run([](Orch& orch) { orch.submit({}, {}, {.targets = {2}}); }),
               RONDO_INVALID_ARGUMENT);
}

TEST_CASE("a failed member stops the group's dependants") {
  int64_t x = 0;
  const Outcome outcome = Chip().run([&](Orch& orch) {
    orch.group({{{out(word(x))}}, {{}, [] { return 5; }}});
    orch.submit({inout(word(x))}, [&] { ++x; });
  });
  CHECK_STATUS(outcome, RONDO_KERNEL_FAILED);
  CHECK((outcome.error.task == 1 && outcome.error.user_code == 5 && x == 0));
}

TEST_CASE("a group has its members' highest priority, and outranks lower tasks") {
  std::string order;
  int64_t x = 0;
  CHECK_OK(Chip(kQueuedCore).run([&](Orch& orch) {
    const Gate gate = orch.hold({out(word(x))});
    orch.submit({in(word(x))}, [&] { order += 'c'; }, {.priority = 1});
    orch.group({{{in(word(x))}, [&] { order += 'b'; }, {.priority = 2}}});
    orch.submit({in(word(x))}, [&] { order += 'a'; }, {.priority = 3});
  }));
  CHECK(order == "abc");
}

TEST_CASE("cubes divide the cores into consecutive, even ranges") {
  const uint32_t cubes = GENERATE(0, 1, 3, 7);
  const Chip chip({.cores = 7, .cubes = cubes});
  const uint32_t cube_count = rondo_worker_cube_count(chip);
  CHECK(rondo_worker_core_count(chip) == 7);
  CHECK((cubes == 0 || cube_count == cubes));
  uint32_t next = 0;
  for (uint32_t cube = 0; cube < cube_count; ++cube) {
    uint32_t first = 0;
    uint32_t count = 0;
    CHECK(rondo_worker_cube_cores(chip, cube, &first, nullptr) == RONDO_OK);
    CHECK(rondo_worker_cube_cores(chip, cube, nullptr, &count) == RONDO_OK);
    CHECK(first == next);
    if (cubes != 0) CHECK((count == 7 / cubes || count == 7 / cubes + 1));
    next += count;
  }
  CHECK(next == 7);
  CHECK(rondo_worker_cube_cores(chip, cube_count, nullptr, nullptr) == RONDO_INVALID_ARGUMENT);
}

TEST_CASE("targets keep even cheap tasks to the named cubes") {
  const Chip chip({.cores = 3, .cubes = 3});
  std::atomic<int> in_place = 0;
  const Body check = [&](Call call) {
    const bool named = call->cube == call->args.scalars[1] || call->cube == call->args.scalars[2];
    if (named && call->core == call->cube) ++in_place;
  };
  const Script script = [&](Orch& orch) {
    for (int i = 0; i < 2000; ++i) orch.submit();
    for (uint32_t i = 0; i < 900; ++i) {
      const uint32_t first = i % 3;
      const uint32_t second = i / 3 % 3;
      orch.submit({}, check,
                  {.blocks = 1 + i % 2, .targets = {first, second}, .scalars = {first, second}});
    }
  };
  in_every_mode(chip, script, [&] { CHECK(in_place.exchange(0) == 1350); });
}

TEST_CASE("every block of a gang starts, even if one fails at once") {
  Chip chip({.cores = 3});
  for (int round = 0; round < 10; ++round) {
    std::atomic<int> told = 0;
    const auto block = [&](Call call) {
      if (call->block_index == 0) return 7;
      told += rondo_kernel_barrier(call) == RONDO_CANCELLED ? 1 : 0;
      return 0;
    };
    CHECK_STATUS(chip.run([&](Orch& orch) {
      orch.submit({}, block, {.blocks = 3, .flags = RONDO_TASK_SYNC_START});
    }),
                 RONDO_KERNEL_FAILED);
    CHECK(told == 2);
  }
}

TEST_CASE("a gang of low priority starts after ready plain tasks") {
  Chip chip(kQueuedCore);
  int64_t gate = 0;
  std::string order;
  CHECK_OK(chip.run([&](Orch& orch) {
    orch.submit({out(word(gate))});
    orch.submit({in(word(gate))}, [&] { order += 'g'; },
                {.flags = RONDO_TASK_SYNC_START, .priority = -5});
    orch.submit({in(word(gate))}, [&] { order += 'p'; });
  }));
  CHECK(order == "pg");
}
