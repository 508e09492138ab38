// Kinds of kernel and of task.
#include <dlfcn.h>
#include <sched.h>

#include "fixtures.h"

TEST_CASE("scopes give their heap back, and waits show results") {
  Program program;
  const Kernel fill = program.kernel("fill", [](Call& call) {
    for (double& value : call.tensor(0).elements<double>())
      value = call.scalar<int>(0) * call.scalar<double>(1);
  });
  double total = 0;
  program.orchestration([&](Orch& orch, const Args&) {
    for (int i = 1; i <= 10; ++i) {
      const Scope scope(orch);
      const Tensor block = orch.alloc<double>({100});
      orch.submit(fill, {-i, out(block), 0.5F});
      orch.wait(block);
      total += block.at<double>({99});
    }
  });
  Config config;
  config.runtime_env.ring_heap = 1024;
  CHECK(chip().bind(program).run({}, config).task_count == 10);
  CHECK(total == -27.5);
}

TEST_CASE("a manual scope follows its explicit edges") {
  Program program;
  const Kernel append = program.kernel("append", [](Call& call) {
    int32_t& digits = call.tensor(0).at<int32_t>({0});
    digits = digits * 10 + call.scalar<int>(0);
  });
  program.orchestration([=](Orch& orch, const Args& args) {
    const Scope scope(orch, RONDO_SCOPE_MANUAL);
    TaskId last = 0;
    for (int digit = 1; digit <= 5; ++digit)
      last =
          orch.submit(Task(append, {inout(args.tensor(0)), digit}).after({last}).priority(digit));
  });
  Ints digits{0};
  chip().bind(program).run({inout(Tensor(digits))});
  CHECK(digits[0] == 12345);
}

TEST_CASE("blocks, groups and targets reach the kernel") {
  Ints seen(5, -1);
  Program program;
  const Kernel swap = program.kernel("swap",
                                     [&](Call& call) {
                                       static_cast<char*>(call.scratch())[63] = 1;
                                       seen[call.block_index()] = static_cast<int32_t>(
                                           call.block_index() + 10 * call.block_count());
                                       call.barrier();
                                       const int32_t other = seen[1 - call.block_index()];
                                       call.barrier();
                                       seen[call.block_index()] = other;
                                     },
                                     {.scratch_bytes = 64});
  const Kernel member = program.kernel("member", [&](Call& call) {
    seen[2 + call.member_index()] = call.scalar<int>(0) + static_cast<int>(call.member_count());
  });
  const Kernel placed =
      program.kernel("placed", [&](Call& call) { seen[4] = static_cast<int>(call.cube()); });
  program.orchestration([=](Orch& orch, const Args&) {
    orch.submit(Task(swap).blocks(2).sync_start());
    orch.submit_group({Task(member, {100}), Task(member, {200})}, RONDO_GROUP_SAME_CUBE);
    orch.submit(Task(placed).targets({1}));
  });
  const Worker worker = chip(4, 2);
  CHECK(worker.cube_cores(1) == std::pair(2U, 2U));
  worker.bind(program).run();
  CHECK(seen == Ints{21, 20, 102, 202, 1});
}

TEST_CASE("a deferred task ends with its completion") {
  std::jthread finisher;
  Ints values{0};
  chip()
      .bind(one_task([&](Call& call) {
        finisher = std::jthread([open = call.defer(), view = call.tensor(0)]() mutable {
          view.at<int32_t>({0}) = open.cancelled() ? -1 : 7;
          open.complete();
        });
      }))
      .run({inout(Tensor(values))});
  CHECK(values[0] == 7);
  check_throws(RONDO_KERNEL_FAILED, "-1",
               [] { chip().bind(one_task([](Call& call) { call.defer(); })).run(); });
}

TEST_CASE("a kernel that defers and then fails is reported by its own failure") {
  const Worker worker = chip();
  std::jthread finisher;
  std::atomic<bool> finished = false;
  const bool hands_over = GENERATE(false, true);
  const Callable throwing = worker.bind(one_task([&](Call& call) {
    Completion open = call.defer();
    if (hands_over) {
      finisher = std::jthread([&, open = std::move(open)]() mutable {
        while (!open.cancelled()) std::this_thread::sleep_for(100us);
        finished = true;
        open.complete();
      });
    }
    throw std::length_error("no thread");
  }));
  CHECK_THROWS_AS(throwing.run(), std::length_error);
  CHECK(finished == hands_over);

  check_throws(RONDO_KERNEL_FAILED, "code 3: no socket", [&] {
    worker
        .bind(one_task([](Call& call) {
          const Completion open = call.defer();
          return call.fail(3, "no socket");
        }))
        .run();
  });
}

TEST_CASE("a worker's threads have their hook, stack and processors", "[onboard]") {
  const auto processor = static_cast<uint32_t>(sched_getcpu());
  std::atomic<uint32_t> started = 0;
  std::atomic<uint32_t> ended = 0;
  {
    const Worker worker({.stack_bytes = 64 << 20,
                         .processors = {processor, processor, processor},
                         .on_thread = [&](uint32_t core, bool starting) {
                           (starting ? started : ended) += core;
                           throw std::runtime_error("dropped");
                         }});
    CHECK((started == 1 + 2 && ended == 0));
    std::atomic<int> in_place = 0;
    worker.run([&](Orch& orch) {
      orch.submit({.blocks = 3, .sync_start = true},
                  [&] { in_place += sched_getcpu() == static_cast<int>(processor); });
    });
    CHECK(in_place == 3);
  }
  CHECK(ended == 1 + 2);
  check_throws(RONDO_INVALID_ARGUMENT, "stack_bytes", [] { Worker({.stack_bytes = 1}); });
  check_throws(RONDO_INVALID_ARGUMENT, "core_count differs",
               [] { Worker({.core_count = 2, .processors = {0}}); });
}

TEST_CASE("a replay skips the lambda, and sees new run scalars") {
  int orchestrations = 0;
  Program program;
  const Kernel add = program.kernel("add", [](Call& call) {
    call.tensor(0).at<int32_t>({0}) +=
        call.run_scalar<int>(0) * *static_cast<int*>(call.run_data());
  });
  program.static_graph().orchestration([&](Orch& orch, const Args& args) {
    ++orchestrations;
    orch.submit(add, {inout(args.tensor(0))});
  });
  const Worker worker = chip();
  const Callable callable = worker.bind(program);
  Ints values{0};
  int unit = 10;
  CHECK(callable.run({inout(Tensor(values))}, {.run_data = &unit, .run_scalars = {1}}).recorded);
  CHECK(callable.run({inout(Tensor(values))}, {.run_data = &unit, .run_scalars = {2}}).replayed);
  CHECK(values[0] == 30);
  CHECK(orchestrations == 1);
}

TEST_CASE("a C function is a kernel") {
  Program program;
  const Kernel set = program.foreign("memset", &memset, "void(ptr t0, i32 s0, u64 t0.size)");
  program.orchestration([=](Orch& orch, const Args& args) {
    orch.submit(set, {out(args.tensor(0).slice(0, 1, 3)), 9});
  });
  std::vector<uint8_t> bytes(4);
  chip().bind(program).run({inout(Tensor(bytes))});
  CHECK(bytes == std::vector<uint8_t>{0, 9, 9, 0});

  program.foreign("broken", &memset, "void(ptr");
  check_throws(RONDO_INVALID_ARGUMENT, "broken", [&] { chip().bind(program); });
}

TEST_CASE("a plugin written with the binding runs, fails with its text, and unloads") {
  {
    const Worker worker = chip();
    const Callable scale = worker.bind(Program::plugin(RONDO_TEST_PLUGIN, "scale"));
    std::vector<double> values{1, 2};
    scale.run({inout(Tensor(values)), 1.5});
    CHECK(values == std::vector<double>{1.5, 3});
    check_throws(RONDO_KERNEL_FAILED, "threw an exception: a factor of 0", [&] {
      scale.run({inout(Tensor(values)), 0.0});
    });
    check_throws(RONDO_NOT_FOUND, "shift",
                 [&] { worker.bind(Program::plugin(RONDO_TEST_PLUGIN, "shift")); });
  }
  CHECK(dlopen(RONDO_TEST_PLUGIN, RTLD_NOW | RTLD_NOLOAD) == nullptr);
}

TEST_CASE("a cost sets the modelled time", "[sim]") {
  CHECK(platform_name() == "sim");
  const Worker worker({.platform_options = R"({"submit_ns": 0, "dispatch_ns": 0})"});
  const Program slow = one_task(
      [](Call&) {}, {.core_kind = RONDO_CORE_MATRIX, .cost = [](const Call&) { return 5ms; }});
  const Stats stats = worker.bind(slow).run();
  CHECK(stats.device_wall_ns == 5'000'000);
  CHECK(stats.utilisation[RONDO_CORE_VECTOR] == 0);

  const Program unknown = one_task([](Call&) {}, {.cost = [](const Call&) -> std::chrono::seconds {
                                     throw std::range_error("no model");
                                   }});
  CHECK_THROWS_AS(worker.bind(unknown).run(), std::range_error);
}
