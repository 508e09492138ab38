// Tasks that make tasks: their order, their waits, their memory and their failures.
#include "support/harness.h"
#include "support/nest.h"
#include "support/sanitized.h"
#include "support/traces.h"

using namespace harness;

namespace {

ChipSetup any_chip() {
  const uint32_t cores = GENERATE(1U, 2U, 4U);
  const uint32_t flags = GENERATE(0U, uint32_t{RONDO_WORKER_NO_INLINE});
  return {.cores = cores, .flags = flags};
}

const rondo_call_config kSmallRings = rings({.window = 4, .pool = 4});

// These recursions use the C surface alone, so that they allocate nothing and have small frames.
using Step = void (*)(Call call, rondo_orch* orch, uint64_t n);

void submit_step(Call call, rondo_orch* orch, const rondo_tensor& view, uint64_t n) {
  const rondo_arg arg{&view, RONDO_INOUT, 0};
  const uint64_t scalars[] = {call->args.scalars[0], n};
  auto task = sized<rondo_task>();
  task.args = {&arg, scalars, 1, 2};
  rondo_submit(orch, &task, nullptr);
}

Body recursion(Step step) {
  return [step](Call call) {
    rondo_orch* orch = nullptr;
    if (rondo_kernel_orch(call, &orch) == RONDO_OK) step(call, orch, call->args.scalars[1]);
  };
}

void fibonacci(Call call, rondo_orch* orch, uint64_t n) {
  int64_t parts[2] = {static_cast<int64_t>(n), 0};
  if (n >= 2) {
    const rondo_tensor both = words(parts, 2);
    submit_step(call, orch, word(parts[0]), n - 1);
    submit_step(call, orch, word(parts[1]), n - 2);
    rondo_wait(orch, &both, RONDO_IN);
  }
  at(tensor(call, 0)) = parts[0] + parts[1];
}

void count_down(Call call, rondo_orch* orch, uint64_t n) {
  ++at(tensor(call, 0));
  if (n > 1) submit_step(call, orch, tensor(call, 0), n - 1);
}

void count_up(Call call, rondo_orch* orch, uint64_t n) {
  if (n > 1) submit_step(call, orch, tensor(call, 0), n - 1);
  rondo_kernel_wait(call);
  at(tensor(call, 0)) =
      at(tensor(call, 0)) + 1 == static_cast<int64_t>(n) ? at(tensor(call, 0)) + 1 : -1;
}

int64_t result_of(Chip& chip, Step step, uint64_t n) {
  int64_t result = 0, seen = 0;
  CHECK_OK(chip.run(kSmallRings, [&](Orch& orch) {
    orch.submit({inout(word(result))}, recursion(step), {.scalars = {n}});
    orch.submit({in(word(result))}, [&] { seen = result; });
  }));
  return seen;
}

}  // namespace

TEST_CASE("a kernel waits for its children, and its dependants for all its descendants") {
  Chip chip(any_chip());
  CHECK(result_of(chip, fibonacci, 13) == 233);
  CHECK(result_of(chip, count_up, 300) == 300);
}

TEST_CASE("a recursion that never waits needs no stack") {
  Chip chip(any_chip());
  const int64_t depth = std::string(rondo_platform_name()) == "sim" || kSanitized ? 500 : 30'000;
  CHECK(result_of(chip, count_down, static_cast<uint64_t>(depth)) == depth);
}

TEST_CASE("a recursion's memory follows its depth, and a warm one allocates nothing", "[onboard]") {
  TrackingAllocator allocator;
  {
    ChipSetup setup = any_chip();
    setup.allocator = allocator.hooks();
    Chip chip(setup);
    int64_t result = 0;
    Graph graph(chip, {}, [&](Orch& orch) {
      orch.submit({inout(word(result))}, recursion(fibonacci), {.scalars = {orch.scalar(0)}});
    });
    CHECK_OK(graph.run({{}, {5}}));
    const uint64_t requests = allocator.request_count();
    CHECK_OK(graph.run({{}, {kSanitized ? 14U : 20U}}));
    CHECK(result == (kSanitized ? 377 : 6765));
    CHECK(allocator.request_count() == requests);
  }
  CHECK(allocator.balanced());
}

TEST_CASE("a kernel's tasks on overlapping views give the serial result") {
  Chip chip(any_chip());
  Nest nest;
  std::array<int64_t, 24> got{}, wanted{};
  const auto step = [](const rondo_tensor& to, const rondo_tensor& from, int64_t salt) {
    const int64_t sum = at(from, 0) + at(from, 2) + salt;
    for (int64_t i = 0; i < 3; ++i) at(to, i) = (at(to, i) * 3 + sum) % 1'000'003;
  };
  const auto each_step = [](int64_t* data, auto visit) {
    for (int64_t i = 0; i < 300; ++i) {
      visit(strided(data + i * 7 % 18, RONDO_I64, {3}, {1 + i % 3}),
            strided(data + 4 + i * 5 % 19, RONDO_I64, {3}, {-(i % 3)}), i);
    }
  };
  each_step(wanted.data(), step);
  CHECK_OK(chip.run(kSmallRings, [&](Orch& orch) {
    orch.submit({inout(words(got.data(), 24))}, [&](Call parent) {
      Orch own = nest.orch(parent);
      each_step(got.data(), [&](const rondo_tensor& to, const rondo_tensor& from, int64_t salt) {
        own.submit({inout(to), in(from)},
                   [=](Call call) { step(tensor(call, 0), tensor(call, 1), salt); });
      });
    });
  }));
  CHECK(got == wanted);
}

TEST_CASE("a kernel's independent tasks run together", "[onboard]") {
  const bool waits = GENERATE(false, true);
  Nest nest;
  Meeting meeting(4);
  std::array<int64_t, 4> data{};
  CHECK_OK(Chip({.cores = 4}).run([&](Orch& orch) {
    orch.submit({inout(words(data.data(), 4))}, [&](Call call) {
      Orch own = nest.orch(call);
      for (int64_t& value : data) own.submit({out(word(value))}, [&] { meeting.attend(); });
      if (waits) own.wait(in(tensor(call, 0)));
    });
  }));
  CHECK(meeting.met());
}

TEST_CASE("a task whose child has deferred stays open, and holds no core") {
  const uint32_t flags = GENERATE(0U, uint32_t{RONDO_WORKER_NO_INLINE});
  Nest nest;
  int64_t x = 0;
  CHECK_OK(Chip({.cores = 1, .flags = flags}).run([&](Orch& orch) {
    Gate gate;
    orch.submit({inout(word(x))}, [&](Call call) {
      Orch own = nest.orch(call);
      own.submit({inout(word(x))}, gate.body());
      own.submit({inout(word(x))}, [&] { x = 1; });
    });
    orch.submit({inout(word(x))}, [&] { x *= 10; });
    orch.settle();
    CHECK(gate.reached());
    CHECK(x == 0);
  }));
  CHECK(x == 10);
}

TEST_CASE("a kernel waits for a child that another thread completes") {
  Nest nest;
  int64_t x = 0;
  Gate gate;
  const std::jthread outsider([&] {
    eventually([&] { return gate.reached(); });
    x = 4;
    gate.open();
  });
  CHECK_OK(Chip(any_chip()).run([&](Orch& orch) {
    orch.submit({inout(word(x))}, [&](Call call) {
      Orch own = nest.orch(call);
      own.submit({inout(word(x))}, gate.body());
      own.wait(inout(word(x)));
      ++x;
    });
  }));
  CHECK(x == 5);
}

TEST_CASE("a kernel submits blocks, groups and gangs of every core, from every core at once") {
  const ChipSetup setup = any_chip();
  Nest nest;
  std::array<std::atomic<uint32_t>, 4> calls{};
  std::array<int64_t, 4> totals{};
  CHECK_OK(Chip(setup).run([&](Orch& orch) {
    const Body parent = [&](Call call) {
      Orch own = nest.orch(call);
      const uint32_t index = call->block_index;
      const Use total = inout(word(totals[index]));
      const Body count = [&, index] { ++calls[index]; };
      const Body meet = [&, index](Call block) {
        ++calls[index];
        return rondo_kernel_barrier(block);
      };
      own.submit({total}, count, {.blocks = 9});
      own.submit({total}, meet, {.blocks = setup.cores, .flags = RONDO_TASK_SYNC_START});
      own.group(std::vector<Member>(setup.cores, {{total}, meet, {}}));
      own.wait(total);
      totals[index] = calls[index];
    };
    orch.submit({inout(words(totals.data(), 4))}, parent, {.blocks = 4});
  }));
  for (const int64_t total : totals) CHECK(total == 9 + 2 * setup.cores);
}

TEST_CASE("kernels that wait run each other's children where the targets demand it") {
  Nest nest;
  std::array<int64_t, 2> cubes{-1, -1};
  CHECK_OK(Chip({.cores = 2, .cubes = 2}).run([&](Orch& orch) {
    for (const uint32_t cube : {0U, 1U}) {
      const Use seen = inout(word(cubes[cube]));
      orch.submit({seen},
                  [&, seen, cube](Call call) {
                    Orch own = nest.orch(call);
                    own.submit({seen}, [](Call child) { at(tensor(child, 0)) = child->cube; },
                               {.targets = {1 - cube}});
                    own.wait(seen);
                  },
                  {.targets = {cube}});
    }
  }));
  CHECK(cubes == std::array<int64_t, 2>{1, 0});
}

TEST_CASE("a kernel's priorities, explicit edges and manual scopes hold") {
  Nest nest;
  std::string order;
  int64_t x = 0;
  CHECK_OK(Chip(kQueuedCore).run([&](Orch& orch) {
    orch.submit({inout(word(x))}, [&](Call call) {
      Orch own = nest.orch(call);
      own.scope(
          [&] {
            const rondo_task_id first =
                own.submit({out(word(x))}, [&] { order += 'c'; }, {.priority = -1});
            own.submit({out(word(x))}, [&] { order += 'b'; });
            own.submit({out(word(x))}, [&] { order += 'd'; }, {.after = {first}, .priority = 9});
            own.submit({out(word(x))}, [&] { order += 'a'; }, {.priority = 1});
          },
          RONDO_SCOPE_MANUAL);
      own.submit({in(word(x))}, [&] { order += 'e'; }, {.priority = 20});
    });
  }));
  CHECK(order == "abcde");
}

TEST_CASE("a kernel's reductions are folded in the order of their submits and blocks") {
  const auto term = [](uint32_t task, uint32_t block) {
    return 1e8F / static_cast<float>(1 + task * 7 % 31 + block);
  };
  std::array<float, 2> got{1, 1}, wanted{1, 1};
  for (uint32_t task = 0; task < 100; ++task) {
    for (uint32_t block = 0; block < 1 + task % 3; ++block) {
      wanted[0] += term(task, block);
      wanted[1] = std::max(wanted[1], term(task, block));
    }
  }
  Nest nest;
  CHECK_OK(Chip(any_chip()).run(rings({.heap = 1024}), [&](Orch& orch) {
    orch.submit({inout(strided(got.data(), RONDO_F32, {2}, {1}))}, [&](Call call) {
      Orch own = nest.orch(call);
      const Uses uses{{strided(got.data(), RONDO_F32, {1}, {1}), RONDO_INTO_SUM},
                      {strided(&got[1], RONDO_F32, {1}, {1}), RONDO_INTO_MAX}};
      for (uint32_t task = 0; task < 100; ++task) {
        own.submit(uses,
                   [=](Call child) {
                     *static_cast<float*>(tensor(child, 0).data) += term(task, child->block_index);
                     *static_cast<float*>(tensor(child, 1).data) = term(task, child->block_index);
                   },
                   {.blocks = 1 + task % 3});
      }
    });
  }));
  CHECK(got == wanted);
}

TEST_CASE("a kernel's commuting tasks pass one that is not ready, and never run together") {
  Nest nest;
  std::array<int64_t, 2> data{};
  const Use shared{word(data[0]), RONDO_COMMUTE};
  std::atomic<int> running = 0;
  const auto add = [&](int64_t amount) {
    const int64_t before = ++running == 1 ? data[0] : -1'000'000;
    std::this_thread::yield();
    data[0] = before + amount;
    --running;
  };
  Gate gate;
  CHECK_OK(Chip(any_chip()).run([&](Orch& orch) {
    orch.submit({inout(words(data.data(), 2))}, [&](Call call) {
      Orch own = nest.orch(call);
      own.submit({out(word(data[1]))}, gate.body());
      own.submit({shared, in(word(data[1]))}, [&] { add(data[0]); });
      for (int i = 0; i < 20; ++i) {
        own.submit({shared}, [&] {
          add(1);
          if (data[0] == 20) gate.open();
        });
      }
    });
  }));
  CHECK(data[0] == 40);
}

TEST_CASE("a kernel's scratch is not that of the calls on top of it") {
  Nest nest;
  Chip chip(any_chip());
  int64_t x = 0;
  Graph graph(chip, {.scratch_bytes = 8}, [&](Orch& orch) {
    orch.submit({inout(word(x))}, [&](Call call) {
      Orch own = nest.orch(call);
      *static_cast<int64_t*>(call->scratch) = 7;
      for (int i = 0; i < 4; ++i)
        own.submit({in(word(x))}, [](Call child) { *static_cast<int64_t*>(child->scratch) = 0; });
      own.wait(inout(word(x)));
      x = *static_cast<int64_t*>(call->scratch);
    });
  });
  CHECK_OK(graph.run());
  CHECK(x == 7);
}

TEST_CASE("a kernel's memory outlives it, and scopes and releases keep it within the heap's size") {
  const bool releases = GENERATE(false, true);
  Nest nest;
  int64_t sum = 0;
  CHECK_OK(Chip(any_chip()).run(rings({.heap = 1024}), [&](Orch& orch) {
    orch.submit({inout(word(sum))}, [&](Call call) {
      Orch own = nest.orch(call);
      for (int64_t i = 1; i <= 100; ++i) {
        const auto add = [&] {
          const rondo_tensor part = own.alloc_words(128);
          own.submit({out(part)}, [i](Call child) { at(tensor(child, 0), 127) = i; });
          own.submit({in(part), inout(word(sum))},
                     [&](Call child) { sum += at(tensor(child, 0), 127); });
          if (releases) rondo_release(own, &part);
        };
        releases ? add() : own.scope(add);
      }
    });
  }));
  CHECK(sum == 5050);
}

TEST_CASE("a kernel's bad requests are refused with their cause") {
  Nest nest;
  std::array<int64_t, 4> data{};
  const auto refusal = [&](const std::function<void(Orch&)>& request) {
    return Chip().run(rings({.heap = 1024}), [&](Orch& orch) {
      orch.submit({in(strided(data.data(), RONDO_I64, {2}, {2})), out(word(data[1]))},
                  [&](Call call) {
                    Orch own = nest.orch(call);
                    request(own);
                  });
    });
  };
  CHECK_OK(refusal([&](Orch& own) { own.submit({out(word(data[1])), in(word(data[2]))}); }));

  Outcome outcome = refusal([&](Orch& own) { own.submit({inout(word(data[2]))}); });
  CHECK_STATUS(outcome, RONDO_INVALID_ARGUMENT);
  CHECK_THAT(outcome.message(), contains("tensors[0], which is RONDO_IN"));
  CHECK(outcome.error.task == 1);

  outcome = refusal([](Orch& own) {
    own.alloc_bytes(1000);
    own.alloc_bytes(1);
  });
  CHECK_STATUS(outcome, RONDO_HEAP_EXHAUSTED);
  CHECK_THAT(outcome.message(), contains("ring_heap[0]"));

  CHECK_STATUS(refusal([](Orch& own) {
                 rondo_tensor part;
                 own.scope([&] { part = own.alloc_words(1); });
                 own.submit({out(part)});
               }),
               RONDO_STALE_TENSOR);
  CHECK_STATUS(refusal([](Orch& own) { own.submit({}, {}, {.after = {1}}); }),
               RONDO_INVALID_ARGUMENT);
  CHECK_STATUS(
      refusal([](Orch& own) { own.submit({}, {}, {.blocks = 3, .flags = RONDO_TASK_SYNC_START}); }),
      RONDO_INVALID_ARGUMENT);
  CHECK_STATUS(refusal([](Orch& own) { rondo_scope_end(own); }), RONDO_INVALID_STATE);
  CHECK(rondo_kernel_orch(nullptr, nullptr) == RONDO_INVALID_ARGUMENT);
}

TEST_CASE("a child cannot use its parent's handle") {
  Nest nest;
  rondo_status status = RONDO_OK;
  int64_t x = 0;
  const Outcome outcome = Chip(any_chip()).run([&](Orch& orch) {
    orch.submit({inout(word(x))}, [&](Call call) {
      Orch own = nest.orch(call);
      own.submit({inout(word(x))}, [&] { status = rondo_scope_begin(own, 0); });
      own.wait(in(word(x)));
    });
  });
  CHECK(status == RONDO_INVALID_STATE);
  CHECK_STATUS(outcome, RONDO_INVALID_STATE);
  CHECK_THAT(outcome.message(), contains("handle"));
}

TEST_CASE("a child's failure is the run's, and stops its dependants and its parent's") {
  const bool waits = GENERATE(false, true);
  Nest nest;
  Chip chip(any_chip());
  int64_t x = 0;
  rondo_status waited = RONDO_KERNEL_FAILED;
  const Outcome outcome = chip.run([&](Orch& orch) {
    orch.submit();
    orch.submit({inout(word(x))}, [&](Call call) {
      Orch own = nest.orch(call);
      own.submit({inout(word(x))}, [](Call child) { return rondo_kernel_fail(child, 7, "bad"); });
      own.submit({inout(word(x))}, [&] { x = 1; });
      if (waits) waited = own.wait(in(word(x)));
    });
    orch.submit({inout(word(x))}, [&] { x = 2; });
  });
  CHECK_STATUS(outcome, RONDO_KERNEL_FAILED);
  CHECK_THAT(outcome.message(),
             contains("nested in task 2 (kernel 'body') failed with code 7: bad"));
  CHECK(outcome.error.user_code == 7);
  CHECK(waited == RONDO_KERNEL_FAILED);
  CHECK(x == 0);
  CHECK(result_of(chip, fibonacci, 8) == 21);
}

TEST_CASE("a refused call returns only when the kernel's running tasks have ended", "[onboard]") {
  Nest nest;
  std::atomic<bool> has_begun = false, has_ended = false, had_ended = false;
  const Outcome outcome = Chip().run([&](Orch& orch) {
    orch.submit({}, [&](Call call) {
      Orch own = nest.orch(call);
      own.submit({}, [&](Call child) {
        has_begun = true;
        eventually([&] { return rondo_kernel_cancelled(child) != 0; });
        nap_ms(20);
        has_ended = true;
      });
      eventually(has_begun);
      rondo_scope_end(own);
      had_ended = has_ended.load();
    });
  });
  CHECK_STATUS(outcome, RONDO_INVALID_STATE);
  CHECK(had_ended);
}

TEST_CASE("a timeout ends a recursion that has no end") {
  rondo_call_config config = rings();
  config.timeout_ms = 30;
  int64_t x = 0;
  CHECK_STATUS(Chip(any_chip())
                   .run(config,
                        [&](Orch& orch) {
                          orch.submit({inout(word(x))}, recursion(fibonacci), {.scalars = {90}});
                        }),
               RONDO_TIMED_OUT);
}

TEST_CASE("a replayed kernel submits anew, by the data that it then has") {
  Chip chip(any_chip());
  Graph graph(chip, kStatic, [&](Orch& orch) {
    const Body double_by_counting = [](Call call) {
      rondo_orch* own = nullptr;
      rondo_kernel_orch(call, &own);
      const auto n = call->args.scalar_count > 1 ? call->args.scalars[1]
                                                 : static_cast<uint64_t>(at(tensor(call, 0)));
      count_down(call, own, n);
    };
    for (int round = 0; round < 2; ++round) {
      for (int64_t i = 0; i < 4; ++i)
        orch.submit({inout(element(orch.tensor(0), i))}, double_by_counting);
    }
  });
  for (int64_t run = 1; run <= 12; ++run) {
    std::array<int64_t, 4> data{run, 1, 2, 3};
    const Outcome outcome = graph.run({{inout(words(data.data(), 4))}});
    CHECK_OK(outcome);
    CHECK(data == std::array<int64_t, 4>{4 * run, 4, 8, 12});
  }
  CHECK(graph.orchestration_count() == 1);
}

TEST_CASE("running out of memory in a recursion fails the run, and leaks nothing") {
  for (uint64_t allowed = 0; allowed < (kSanitized ? 3 : 4); ++allowed) {
    TrackingAllocator allocator;
    {
      Chip chip({.allocator = allocator.hooks()});
      int64_t x = 0;
      Graph graph(chip, {}, [&](Orch& orch) {
        if (orch.scalar(0) != 0)
          orch.submit({inout(word(x))}, recursion(count_down), {.scalars = {orch.scalar(0)}});
      });
      CHECK_OK(graph.run({{}, {0}}));
      allocator.refuse(allocator.request_count() + allowed, 1'000'000);
      CHECK_STATUS(graph.run({{}, {1'000'000}}), RONDO_OUT_OF_MEMORY);
      allocator.refuse(0, 0);
      CHECK(result_of(chip, fibonacci, 8) == 21);
    }
    CHECK(allocator.balanced());
  }
}

TEST_CASE(
    "the swimlane has every nested task, under its ancestor's id, and no two at once on a core") {
  const Traces traces;
  int64_t x = 0;
  const uint32_t all = RONDO_DIAGNOSTIC_SWIMLANE | RONDO_DIAGNOSTIC_DEPS | RONDO_DIAGNOSTIC_ARGS;
  CHECK_OK(Chip(any_chip()).run(traces.config(all), [&](Orch& orch) {
    orch.submit({inout(word(x))}, recursion(fibonacci), {.scalars = {6}});
  }));
  CHECK(x == 8);
  const Lines slices = traces.lines("swimlane.json", R"("cat":"task")");
  CHECK(slices.size() > 25);
  CHECK(having(slices, R"("task":1,)").size() == slices.size());
  std::map<std::string, double> lane_ends;
  for (const std::string& slice : slices) {
    double& end = lane_ends[value_after(slice, R"("tid":)")];
    const double begin = std::stod(value_after(slice, R"("ts":)"));
    CHECK(begin > end - 0.002);
    end = begin + std::stod(value_after(slice, R"("dur":)"));
  }
}
