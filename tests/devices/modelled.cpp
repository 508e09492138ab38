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
