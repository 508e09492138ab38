// What a kernel is given, and deferred completion.
#include "support/harness.h"

using namespace harness;

TEST_CASE("a kernel sees its own task and its run") {
  Chip chip;
  int64_t x[6] = {};
  int run_data = 0;
  const uint64_t run_scalars[] = {11, 12};
  rondo_call_config config = rings();
  config.run_data = &run_data;
  config.run_scalars = run_scalars;
  config.run_scalar_count = 2;

  rondo_kernel_call seen{};
  rondo_tensor view{};
  std::vector<uint64_t> numbers;
  const Outcome outcome = chip.run(config, [&](Orch& orch) {
    CHECK(rondo_orch_run_data(orch) == &run_data);
    const Gate gate = orch.hold({out(words(x, 6))});
    const Body inspect = [&](Call call) {
      seen = *call;
      view = tensor(call, 1);
      numbers = {call->args.tensors[0].access, call->args.tensors[1].access, call->args.scalars[1],
                 call->run_scalars[1]};
    };
    CHECK(orch.submit({out(word(x[0])), in(strided(x + 5, RONDO_I64, {2, 3}, {-1, -2}))}, inspect,
                      {.scalars = {99}}) == 2);
  });
  CHECK_OK(outcome);
  CHECK(seen.struct_size == sizeof seen);
  CHECK(seen.task == 2);
  CHECK(seen.core < 2);
  CHECK((seen.block_index == 0 && seen.block_count == 1));
  CHECK((seen.member_index == 0 && seen.member_count == 1));
  CHECK((seen.args.tensor_count == 2 && seen.args.scalar_count == 2));
  CHECK((seen.run_data == &run_data && seen.run_scalar_count == 2));
  CHECK(numbers == std::vector<uint64_t>{RONDO_OUT, RONDO_IN, 99, 12});
  CHECK((view.data == x + 5 && view.ndim == 2 && view.shape[1] == 3 && view.strides[1] == -2));
  CHECK(outcome.stats.task_count == 2);
  CHECK(outcome.stats.replay_miss == RONDO_MISS_NOT_STATIC);
  CHECK(outcome.stats.host_wall_ns > 0);
  CHECK(outcome.stats.device_wall_ns > 0);
}

TEST_CASE("tasks may have the most tensors and scalars, even with the smallest rings") {
  std::vector<int64_t> x(size_t{RONDO_MAX_TENSORS} * 20);
  Chip chip({.flags = RONDO_WORKER_NO_INLINE});
  CHECK_OK(chip.run(rings({.window = 4, .pool = 4}), [&](Orch& orch) {
    for (int task = 0; task < 40; ++task) {
      Uses uses;
      for (int i = 0; i < RONDO_MAX_TENSORS; ++i) uses.push_back(inout(word(x[i * 20 + task / 2])));
      const Body add = [](Call call) {
        for (int i = 0; i < RONDO_MAX_TENSORS; ++i) {
          at(tensor(call, i)) += static_cast<int64_t>(call->args.scalars[RONDO_MAX_SCALARS - 1]);
        }
      };
      orch.submit(uses, add, {.scalars = std::vector<uint64_t>(RONDO_MAX_SCALARS - 1, 3)});
    }
  }));
  CHECK(std::count(x.begin(), x.end(), 6) == std::ssize(x));
}

TEST_CASE("each block runs once, and dependants wait for all of them") {
  const uint32_t cores = GENERATE(1, 4);
  const uint32_t blocks = GENERATE(2, 7, 5000);
  std::vector<int64_t> visits(blocks);
  int64_t visited_once = 0;
  const Outcome outcome = Chip({.cores = cores}).run([&](Orch& orch) {
    const rondo_tensor all = words(visits.data(), blocks);
    orch.submit({out(all)}, [&](Call call) { visits[call->block_index] += call->block_count; },
                {.blocks = blocks});
    orch.submit({in(all)},
                [&] { visited_once = std::count(visits.begin(), visits.end(), blocks); });
  });
  CHECK_OK(outcome);
  CHECK(visited_once == blocks);
  CHECK(outcome.stats.task_count == 2);
}

TEST_CASE("scratch is aligned and private to its core", "[onboard]") {
  constexpr size_t kBytes = 1000;
  Chip chip({.cores = 3});
  CHECK_OK(Graph(chip, {.scratch_bytes = 8}, [](Orch& orch) { orch.submit(); }).run());
  Meeting filled(3);
  std::atomic<int> intact = 0;
  const Body fill = [&](Call call) {
    auto* bytes = static_cast<unsigned char*>(call->scratch);
    std::fill_n(bytes, kBytes, call->core);
    filled.attend();
    const bool aligned = reinterpret_cast<uintptr_t>(bytes) % RONDO_HEAP_ALIGN == 0;
    if (aligned && std::count(bytes, bytes + kBytes, call->core) == kBytes) ++intact;
  };
  Graph graph(chip, {.scratch_bytes = kBytes},
              [&](Orch& orch) { orch.submit({}, fill, {.blocks = 3}); });
  CHECK_OK(graph.run());
  CHECK(filled.met());
  CHECK(intact == 3);
}

TEST_CASE("a deferred task holds no core, and ends when every block has been completed") {
  int64_t x = 0;
  bool dependant_ran = false;
  CHECK_OK(Chip({.cores = 1}).run([&](Orch& orch) {
    rondo_completion* completions[2] = {};
    orch.submit(
        {out(word(x))},
        [&](Call call) { return rondo_kernel_defer(call, &completions[call->block_index]); },
        {.blocks = 2});
    orch.submit({in(word(x))}, [&] { dependant_ran = true; });
    for (rondo_completion*& completion : completions) {
      orch.settle();
      CHECK_FALSE(dependant_ran);
      CHECK(rondo_completion_cancelled(completion) == 0);
      std::thread(rondo_complete, completion, 0).join();
    }
  }));
  CHECK(dependant_ran);
}

TEST_CASE("a task completed from inside its kernel still ends only at the kernel's return") {
  int64_t x = 0;
  int64_t seen = 0;
  CHECK_OK(Chip().run([&](Orch& orch) {
    orch.submit({out(word(x))}, [&](Call call) {
      rondo_completion* completion = nullptr;
      rondo_kernel_defer(call, &completion);
      rondo_complete(completion, 0);
      nap_ms(5);
      x = 1;
    });
    orch.submit({in(word(x))}, [&] { seen = x; });
  }));
  CHECK(seen == 1);
}

TEST_CASE("a kernel that has been cheap may defer") {
  int64_t x = 0;
  bool dependant_ran = false;
  const uint32_t cores = GENERATE(1, 2);
  CHECK_OK(Chip({.cores = cores}).run([&](Orch& orch) {
    for (int i = 0; i < 5000; ++i) orch.submit({inout(word(x))});
    orch.wait(in(word(x)));
    const Gate gate = orch.hold({out(word(x))});
    orch.submit({in(word(x))}, [&] { dependant_ran = true; });
    orch.settle();
    CHECK_FALSE(dependant_ran);
  }));
  CHECK(dependant_ran);
}

TEST_CASE("a block defers once") {
  std::vector<rondo_status> statuses;
  CHECK_OK(Chip().run([&](Orch& orch) {
    orch.submit({}, [&](Call call) {
      rondo_completion* first = nullptr;
      rondo_completion* second = nullptr;
      statuses = {rondo_kernel_defer(call, nullptr), rondo_kernel_defer(call, &first),
                  rondo_kernel_defer(call, &second)};
      rondo_complete(first, 0);
    });
  }));
  CHECK(statuses ==
        std::vector<rondo_status>{RONDO_INVALID_ARGUMENT, RONDO_OK, RONDO_INVALID_STATE});
}
