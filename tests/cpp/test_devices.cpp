// Stream kernels. On sim they compute directly, in the modelled device's memory.
#include "fixtures.h"

TEST_CASE("stream kernels and lambdas share views", "[sim]") {
  const Worker worker({.core_count = 2, .device_count = 1});
  CHECK(worker.device_count() == 1);
  Program program;
  const Kernel scale = program.stream_kernel("scale", [](Call& call) {
    const View<int32_t> values = call.tensor(0);
    for (int64_t i = 0; i < values.size(); ++i) values(i) *= call.scalar<int>(0);
    return call.device() == 0 && call.stream() == nullptr ? 0 : 1;
  });
  const auto add_one = [](Call& call) {
    const View<int32_t> values = call.tensor(0);
    for (int64_t i = 0; i < values.size(); ++i) ++values(i);
  };
  const Kernel add = program.dual_kernel("add", add_one, add_one);
  program.with_lambdas().orchestration([=](Orch& orch, const Args& args) {
    const View<int32_t> values = args.tensor(0);
    orch.submit(scale, {inout(values.slice(0, 0, 4, 2)), 10.0});
    orch.submit([](View<int32_t> all) { all(1) = all(2); }, inout(values));
    orch.submit(add, {inout(values)});
  });
  const Callable callable = worker.bind(program);
  Ints values{1, 2, 3, 4};
  const Stats stats = callable.run({inout(view_of(values))});
  CHECK(values == Ints{11, 31, 31, 5});
  CHECK(stats.device_task_count >= 1);
  CHECK(stats.bytes_to_devices >= 8);

  const Buffer resident = worker.malloc<int32_t>({4}, 1);
  check_throws(RONDO_INVALID_ARGUMENT, "device's", [&] { resident.tensor().data<int32_t>(); });
  worker.copy(resident.tensor(), view_of(values));
  callable.run({inout(resident.tensor())});
  worker.copy(view_of(values), resident.tensor());
  CHECK(values == Ints{111, 311, 311, 6});
}

TEST_CASE("a stream kernel's exception resurfaces as itself", "[sim]") {
  Program program;
  const Kernel launch =
      program.stream_kernel("launch", [](Call&) { throw std::range_error("grid"); });
  program.orchestration([=](Orch& orch) { orch.submit(launch); });
  CHECK_THROWS_AS(Worker({.devices = {0}}).bind(program).run(), std::range_error);
}

TEST_CASE("devices are described, and one that is absent is refused", "[sim]") {
  CHECK(describe_device(0).memory_bytes > 0);
  check_throws(RONDO_NOT_FOUND, "", [] { describe_device(100'000); });
  check_throws(RONDO_INVALID_ARGUMENT, "device_count differs",
               [] { Worker({.device_count = 2, .devices = {0}}); });
}

TEST_CASE("a config carries its stream") {
  int stream = 0;
  CHECK(Config{.stream = &stream}.raw().stream == &stream);
}
