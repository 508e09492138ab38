// Refusals and failures on a chip with devices.
#include "devices/rig.h"
#include "support/harness.h"

using namespace devices;

TEST_CASE("a stream function that fails names its task, and its dependants do not run") {
  Rig rig;
  auto bytes = pattern(16);
  const rondo_tensor there = rig.upload(bytes, 1);
  const Outcome outcome = rig.run([&](rondo_orch* orch, const rondo_args&) {
    submit(orch, kDevice, {in(there)}, 0);
    submit(orch, kFailing, {inout(there)}, 0);
    submit(orch, kDevice, {inout(there)}, 0);
    submit(orch, kCore, {in(there), inout(whole(bytes))}, 0);
  });
  CHECK(outcome.status == RONDO_KERNEL_FAILED);
  CHECK(outcome.error.task == 2);
  CHECK(outcome.error.user_code == 7);
  CHECK_THAT(outcome.message(), contains("'failing'") && contains("no luck"));
  CHECK(rig.download(there) == pattern(16));
  CHECK(bytes == pattern(16));

  auto expected = bytes;
  mix_serially({inout(whole(expected))}, 1);
  CHECK(rig.run([&](rondo_orch* orch, const rondo_args&) {
             submit(orch, kDevice, {inout(whole(bytes))}, 1);
           })
            .status == RONDO_OK);
  CHECK(bytes == expected);
}

TEST_CASE("a cancel stops further issue") {
  Rig rig;
  const Token token;
  auto bytes = pattern(16);
  const Outcome outcome = rig.run(
      [&](rondo_orch* orch, const rondo_args&) {
        for (int task = 0; task < 100; ++task) {
          if (task == 10) token.trigger();
          submit(orch, kDevice, {inout(whole(bytes))}, 0);
        }
      },
      {}, token.config());
  CHECK(outcome.status == RONDO_CANCELLED);
  CHECK(outcome.stats.device_launch_count <= 10);
}

TEST_CASE("views that cannot fit on the device are refused with their size") {
  Rig rig({.cache_bytes = 1024});
  auto bytes = pattern(4096);
  const Outcome outcome = rig.run([&](rondo_orch* orch, const rondo_args&) {
    submit(orch, kDevice, {inout(whole(bytes))}, 0);
  });
  CHECK(outcome.status == RONDO_OUT_OF_MEMORY);
  CHECK(outcome.error.task == 1);
  CHECK_THAT(outcome.message(),
             contains("4096 bytes on device 0") && contains("device_cache_bytes allows 1024"));
  CHECK(bytes == pattern(4096));
}

TEST_CASE("without devices a kernel runs on cores if it can, and is refused if not") {
  Rig rig({.device_count = 0});
  CHECK(rondo_worker_device_count(rig) == 0);
  auto bytes = pattern(16);
  auto expected = bytes;
  mix_serially({inout(whole(expected))}, 1);
  CHECK(rig.run([&](rondo_orch* orch, const rondo_args&) {
             submit(orch, kEither, {inout(whole(bytes))}, 1);
           })
            .status == RONDO_OK);
  CHECK(bytes == expected);
  const Outcome outcome =
      rig.run([&](rondo_orch* orch, const rondo_args&) { submit(orch, kDevice, {}, 1); });
  CHECK(outcome.status == RONDO_UNSUPPORTED);
  CHECK_THAT(outcome.message(), contains("device_count"));
}

TEST_CASE("a space, target or gang that devices do not have is refused") {
  Rig rig;
  auto bytes = pattern(16);
  rondo_tensor elsewhere = whole(bytes);
  elsewhere.space = 2;
  const auto refusal = [&](const Uses& uses, const TaskOptions& options) {
    const Outcome outcome = rig.run(
        [&](rondo_orch* orch, const rondo_args&) { submit(orch, kDevice, uses, 0, options); });
    CHECK(outcome.status == RONDO_INVALID_ARGUMENT);
    return outcome.message();
  };
  CHECK_THAT(refusal({in(elsewhere)}, {}), contains("space 2 does not exist"));
  CHECK_THAT(refusal({}, {.targets = {1}}), contains("device count of 1"));
  CHECK_THAT(refusal({}, {.flags = RONDO_TASK_SYNC_START}), contains("RONDO_TASK_SYNC_START"));
}

TEST_CASE("a device's memory turns stale when it is freed") {
  Rig rig;
  const rondo_tensor there = rig.upload(pattern(16), 1);
  REQUIRE(rondo_free(rig, &there, nullptr) == RONDO_OK);
  CHECK(rig.run([&](rondo_orch* orch, const rondo_args&) { submit(orch, kDevice, {in(there)}, 0); })
            .status == RONDO_STALE_TENSOR);
}

TEST_CASE("the widest task fits the smallest rings") {
  Rig rig({.cores = 1});
  auto bytes = pattern(RONDO_MAX_TENSORS);
  Uses uses;
  for (int64_t at = 0; at < RONDO_MAX_TENSORS; ++at)
    uses.push_back(no_dep(tile(whole(bytes), 1, at, 0, 1, 1)));
  const Outcome outcome =
      rig.run([&](rondo_orch* orch, const rondo_args&) { submit(orch, kFailing, uses, 0); }, {},
              rings({4, 1024, 4}));
  CHECK(outcome.error.user_code == 7);
}
