// What only modelled time can show: overlap, and the choice between cores and devices.
#include "devices/rig.h"

using namespace devices;

namespace {

rondo_run_stats run_ok(Rig& rig, const Rig::Script& script) {
  const Outcome outcome = rig.run(script);
  INFO(outcome.message());
  REQUIRE(outcome.status == RONDO_OK);
  return outcome.stats;
}

}  // namespace

TEST_CASE("independent device tasks run side by side") {
  Rig rig({.platform_options = R"({"device_costs": {"device": 100000}})"});
  const rondo_tensor there = rig.upload(pattern(64), 1);
  const auto stats = run_ok(rig, [&](rondo_orch* orch, const rondo_args&) {
    for (int64_t task = 0; task < 16; ++task)
      submit(orch, kDevice, {inout(tile(there, 16, task % 4, 0, 1, 16))}, 0);
  });
  CHECK(stats.device_wall_ns >= 400'000);
  CHECK(stats.device_wall_ns < 450'000);
}

TEST_CASE("copies overlap with computing") {
  // A tile takes 100 us to go in, to be computed, and to come back.
  Rig rig(
      {.platform_options =
           R"({"device_costs": {"device": 100000}, "device_bytes_per_us": 10, "device_copy_ns": 0})"});
  auto bytes = pattern(20'000);
  const auto stats = run_ok(rig, [&](rondo_orch* orch, const rondo_args&) {
    for (int64_t task = 0; task < 20; ++task)
      submit(orch, kDevice, {inout(tile(whole(bytes), 1000, task, 0, 1, 1000))}, 0);
  });
  CHECK(stats.device_wall_ns < 2'400'000);
}

TEST_CASE("a kernel with both functions goes where it is quicker") {
  const bool is_device_quicker = GENERATE(false, true);
  const uint32_t flags = GENERATE(0U, uint32_t{RONDO_CALLABLE_STATIC_GRAPH});
  Rig rig({.callable_flags = flags,
           .platform_options =
               is_device_quicker
                   ? R"({"costs": {"either": 500000}, "device_costs": {"either": 10000}})"
                   : R"({"costs": {"either": 10000}, "device_costs": {"either": 500000}})"});
  auto bytes = pattern(64);
  const Rig::Script chain = [&](rondo_orch* orch, const rondo_args&) {
    for (int task = 0; task < 50; ++task) submit(orch, kEither, {inout(whole(bytes))}, 0);
  };
  run_ok(rig, chain);
  CHECK(run_ok(rig, chain).device_task_count == (is_device_quicker ? 50 : 0));
}

TEST_CASE("a kernel that is as quick on either stays with its data") {
  Rig rig(
      {.platform_options =
           R"({"costs": {"either": 10000}, "device_costs": {"either": 10000}, "device_bytes_per_us": 10})"});
  auto bytes = pattern(4096);
  const rondo_tensor there = rig.upload(bytes, 1);
  const Rig::Script both = [&](rondo_orch* orch, const rondo_args&) {
    for (int task = 0; task < 10; ++task) {
      submit(orch, kEither, {inout(whole(bytes))}, 0);
      submit(orch, kEither, {inout(there)}, 0);
    }
  };
  run_ok(rig, both);
  const auto stats = run_ok(rig, both);
  CHECK(stats.device_task_count == 10);
  CHECK(stats.bytes_to_devices + stats.bytes_from_devices == 0);
}

TEST_CASE("a growing view takes a few copies a step, and few buffers") {
  constexpr int64_t kSteps = 200;
  Rig rig({.cache_bytes = 1 << 17,
           .platform_options = R"({"device_copy_ns": 1000000, "default_cost_ns": 1})"});
  auto bytes = pattern(kSteps * 64);
  const auto stats = run_ok(rig, [&](rondo_orch* orch, const rondo_args&) {
    for (int64_t step = 1; step <= kSteps; ++step)
      submit(orch, kDevice, {in(tile(whole(bytes), 64, 0, 0, step, 64))}, 0);
  });
  CHECK(stats.bytes_to_devices == bytes.size());
  CHECK(stats.device_wall_ns < 3 * kSteps * 1'000'000);
}

TEST_CASE("rondo_malloc gets the memory that idle buffers held") {
  Rig rig({.platform_options = R"({"device_capacity": 65536})"});
  auto bytes = pattern(1024);
  run_ok(rig, [&](rondo_orch* orch, const rondo_args&) {
    submit(orch, kDevice, {inout(whole(bytes))}, 0);
  });
  CHECK(rig.download(rig.upload(pattern(60'000), 1)) == pattern(60'000));
  const int64_t count = 60'000;
  rondo_tensor more;
  CHECK(rondo_malloc(rig, 1, RONDO_U8, 1, &count, &more, nullptr) == RONDO_OUT_OF_MEMORY);
}
