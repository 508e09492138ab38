// "check": true.
#include "sim_chip.h"

using namespace harness;

namespace {

constexpr const char* kCheck = R"("check": true)";

void expect_violation(const Outcome& outcome, rondo_task_id task, const std::string& what,
                      const std::string& where) {
  CHECK_STATUS(outcome, RONDO_ACCESS_VIOLATION);
  CHECK(outcome.error.task == task);
  CHECK_THAT(outcome.message(), contains("task " + std::to_string(task) + " (kernel 'body')"));
  CHECK_THAT(outcome.message(), contains(what) && contains(where));
}

Body fill(int argument) {
  return [=](Call call) {
    for (int64_t i = 0; i < tensor(call, argument).shape[0]; ++i) at(tensor(call, argument), i) = i;
  };
}

}  // namespace

TEST_CASE("a write to an IN view is a violation, and only under check") {
  std::array<int64_t, 8> data{};
  const Script script = [&](Orch& orch) {
    orch.submit({inout(word(data[0])), in(words(&data[2], 6))}, [&] { ++data[5]; });
  };
  Chip chip = sim_chip(kCheck);
  expect_violation(chip.run(script), 1, "wrote to its IN view", "tensors[1], at byte offset 24");
  CHECK_OK(chip.run([&](Orch& orch) { orch.submit({out(words(data.data(), 8))}, fill(0)); }));
  CHECK_OK(sim_chip("").run(script));
}

TEST_CASE("a write outside the views is a violation, in the arguments or the heap") {
  std::array<int64_t, 8> data{};
  Chip chip = sim_chip(kCheck);
  Graph between(chip, {}, [&](Orch& orch) {
    orch.submit({inout(strided(&data[2], RONDO_I64, {3}, {2}))}, [&] { data[3] = 1; });
  });
  expect_violation(between.run({{inout(words(data.data(), 8))}}), 1,
                   "byte offset 8 from its argument tensors[0]",
                   "the run's argument tensors[0] at byte offset 24");

  bool overruns = false;
  Graph off_the_end(chip, kStatic, [&](Orch& orch) {
    orch.submit({out(orch.alloc_words(4))}, [&](Call call) {
      fill(0)(call);
      if (overruns) at(tensor(call, 0), 4) ^= 1;
    });
  });
  CHECK_OK(off_the_end.run());
  overruns = true;
  const Outcome replayed = off_the_end.run();
  CHECK(replayed.stats.replay_miss == RONDO_MISS_NONE);
  expect_violation(replayed, 1, "outside its views", "ring_heap[0] at byte offset 32");
}

TEST_CASE("an OUT view must be written whole, by all its blocks together") {
  std::array<int64_t, 4> data{};
  Chip chip = sim_chip(kCheck + (", " + seed_member(GENERATE(0, 1, 2))));
  const auto with_blocks = [&](uint32_t blocks) {
    return chip.run([&](Orch& orch) {
      orch.submit({out(words(data.data(), 4))}, [&](Call call) { data[call->block_index] = 0; },
                  {.blocks = blocks});
    });
  };
  CHECK_OK(with_blocks(4));
  expect_violation(with_blocks(3), 1, "did not write all of its OUT view",
                   "tensors[0], at byte offset 24");

  std::array<uint8_t, 64> bytes{};
  const auto with_bytes = [&](int value, size_t count) {
    return chip.run([&](Orch& orch) {
      orch.submit({out(strided(bytes.data(), RONDO_U8, {64}, {1}))},
                  [&] { std::memset(bytes.data(), value, count); });
    });
  };
  for (int value = 0; value < 256; ++value) CHECK_OK(with_bytes(value, 64));
  expect_violation(with_bytes(0, 42), 1, "OUT view", "offset 42");
}

TEST_CASE("the first unwritten byte is named exactly, wherever the view lies") {
  std::vector<uint8_t> memory(4096 + 64);
  const int value = GENERATE(0x00, 0xFF);
  Chip chip = sim_chip(kCheck);
  for (size_t start = 0; start < 4096; ++start) {
    const Outcome outcome = chip.run([&](Orch& orch) {
      orch.submit({out(strided(&memory[start], RONDO_U8, {64}, {1}))},
                  [&] { std::memset(&memory[start], value, 42); });
    });
    REQUIRE_THAT(outcome.message(), contains("OUT view") && contains("at byte offset 42"));
  }
}

TEST_CASE("poison does not depend on addresses, and differs from view to view") {
  using Bytes = std::array<std::array<int64_t, 8>, 3>;
  // What a task finds in two OUT views, and the orchestration in a fresh block of the heap.
  const auto poison_in = [](Chip& chip, Bytes& memory) {
    const Outcome outcome = chip.run([&](Orch& orch) {
      const rondo_tensor block = orch.alloc_words(8);
      for (int i = 0; i < 8; ++i) memory[2][i] = at(block, i);
      orch.submit({out(words(memory[0].data(), 8)), out(words(memory[1].data(), 8))});
    });
    CHECK_STATUS(outcome, RONDO_ACCESS_VIOLATION);
  };
  Chip first_chip = sim_chip(kCheck);
  Chip second_chip = sim_chip(kCheck);
  Bytes first{};
  Bytes second{};
  poison_in(first_chip, first);
  poison_in(second_chip, second);
  CHECK(first == second);
  CHECK(first[0] != first[1]);
  CHECK(first[0] != first[2]);
}

TEST_CASE("heap memory must be written before it is read, also when it is reused") {
  Chip chip = sim_chip(kCheck);
  Graph graph(chip, GENERATE(GraphSetup(), kStatic), [](Orch& orch) {
    for (int lap = 0; lap < 9; ++lap) {
      orch.scope([&] {
        const rondo_tensor block = orch.alloc_words(128);
        rondo_tensor written = block;
        if (lap == 8) written.shape[0] = 100;
        orch.submit({out(written)}, fill(0));
        orch.submit({in(block)});
      });
    }
  });
  expect_violation(graph.run({}, rings({.heap = 1024})), 18, "no task wrote",
                   "tensors[0], at byte offset 800");
}

TEST_CASE("tasks of a manual scope that conflict need a path") {
  std::array<int64_t, 4> data{};
  int64_t other = 0;
  Chip chip = sim_chip(kCheck);
  // `link` returns what the reader comes after.
  const auto run = [&](const std::function<rondo_task_id(Orch&, rondo_task_id)>& link) {
    return chip.run([&](Orch& orch) {
      rondo_scope_begin(orch, RONDO_SCOPE_MANUAL);
      const rondo_task_id writer = orch.submit({inout(words(&data[2], 2))});
      orch.submit({in(word(other)), in(words(data.data(), 3))}, {},
                  {.after = {link(orch, writer)}});
    });
  };
  expect_violation(run([](Orch& orch, rondo_task_id) { return orch.submit(); }), 3,
                   "conflicts with task 1", "tensors[1], at byte offset 16");
  CHECK_OK(run([](Orch&, rondo_task_id writer) { return writer; }));
  CHECK_OK(run(
      [](Orch& orch, rondo_task_id writer) { return orch.submit({}, {}, {.after = {writer}}); }));
  CHECK_OK(run([&](Orch& orch, rondo_task_id) {
    orch.scope([&] { orch.submit({in(word(data[3])), inout(word(other))}); });
    return 0;
  }));
  CHECK_OK(run([&](Orch& orch, rondo_task_id) {
    orch.wait(in(word(data[3])));
    return 0;
  }));
}

TEST_CASE("lawful kernels raise no alarm") {
  std::array<int64_t, 4> data{1, 2, 3, 4};
  const rondo_tensor all = words(data.data(), 4);
  Chip chip = sim_chip(kCheck + (", " + seed_member(GENERATE(0, 1, 2, 3))));
  Graph graph(chip, {}, [&](Orch& orch) {
    orch.submit({in(all), out(all)}, [&] { data[0] += data[1]; });

    const rondo_tensor table = orch.alloc_words(1);
    at(table) = 10;
    orch.submit({in(table), inout(word(data[1]))},
                [&](Call call) { data[1] = at(tensor(call, 0)); });

    const rondo_tensor passed = orch.alloc_words(1);
    const Body give = [](Call call) {
      at(tensor(call, 0)) = 20;
      return rondo_kernel_barrier(call);
    };
    const Body take = [&](Call call) {
      rondo_kernel_barrier(call);
      data[2] = at(tensor(call, 0));
    };
    orch.group({{{out(passed)}, give}, {{in(passed), out(word(data[2]))}, take}});

    Gate gate = orch.hold({out(word(data[3]))});
    while (!gate.reached()) orch.submit();
    orch.submit({}, [&] { data[3] = 30; });  // As the deferred task's own thread might, just then.
    while (data[3] != 30) orch.submit();
  });
  CHECK_OK(graph.run({{inout(all)}}));
  CHECK(data == std::array<int64_t, 4>{3, 10, 20, 30});
}
