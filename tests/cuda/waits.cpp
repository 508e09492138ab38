// Which waits and copies a run makes: all that it needs, and no others.
#include "cuda_backend.h"
#include "support/harness.h"

using namespace devices;
using gpu::cu;

namespace {

// The bytes go in, between streams and devices, and home again.
void relay(const rondo_tensor& all, const std::function<void(const Uses&, uint32_t device)>& add) {
  const rondo_tensor a = tile(all, 64, 0, 0, 4, 8);
  const rondo_tensor b = tile(all, 64, 8, 0, 4, 8);
  const rondo_tensor c = tile(all, 64, 16, 0, 1, 64);
  add({inout(a)}, 0);
  add({inout(b)}, 0);
  add({in(a), inout(b)}, 0);
  add({in(b), inout(c)}, 1);
}

bool comes_true(const std::function<bool()>& condition) {
  for (int naps = 0; naps < 20'000 && !condition(); ++naps)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return condition();
}

struct Trial {
  bool is_right;
  stand_in::Counts counts;
};

// Three tiles go in and out through staging, and one passes between the devices.
constexpr uint64_t kRelayCopies = 3 * 2 * 2 + 1;

// Nothing runs until the last copy has been issued, so no wait is spared by luck.
Trial run_relay(stand_in::Settings settings) {
  Rig rig({.device_count = 2});
  auto bytes = pattern(64 * 17);
  auto expected = bytes;
  relay(whole(expected), [](const Uses& uses, uint32_t) { mix_serially(uses, 1); });
  settings.holds_all = true;
  settings.order = stand_in::Order::kNewestFirst;
  const gpu::Pretend pretend(settings);
  const std::jthread release([] {
    comes_true([] { return gpu::counts().copies >= kRelayCopies; });
    cu().stand_in->hold(false, false);
  });
  CHECK_OK(rig.run([&](rondo_orch* orch, const rondo_args&) {
    relay(whole(bytes), [&](const Uses& uses, uint32_t device) {
      submit(orch, kDevice, uses, 1, {.targets = {device}});
    });
  }));
  return {bytes == expected, gpu::counts()};
}

}  // namespace

TEST_CASE("dropping any one wait gives a wrong result", "[stand_in]") {
  const Trial whole_run = run_relay({});
  REQUIRE(whole_run.is_right);
  REQUIRE(whole_run.counts.waits >= 7);
  for (uint64_t wait = 1; wait <= whole_run.counts.waits; ++wait) {
    CAPTURE(wait, whole_run.counts.waits);
    CHECK_FALSE(run_relay({.dropped_wait = wait}).is_right);
  }
}

TEST_CASE("dropping any one copy gives a wrong result", "[stand_in]") {
  const Trial whole_run = run_relay({});
  REQUIRE(whole_run.counts.copies == kRelayCopies);
  CHECK(whole_run.counts.pageable_copies == 0);
  for (uint64_t copy = 1; copy <= whole_run.counts.copies; ++copy) {
    CAPTURE(copy, whole_run.counts.copies);
    CHECK_FALSE(run_relay({.dropped_copy = copy}).is_right);
  }
}

TEST_CASE("kernels are issued and copies go on while the first kernel still runs", "[stand_in]") {
  // More kernels than are issued at once, which must not hold up the copies behind them.
  static constexpr int64_t kRows = 200;
  Rig rig;
  auto bytes = pattern(64 * kRows);
  const gpu::Pretend pretend({.holds_kernels = true});
  CHECK_OK(rig.run(
      [&](rondo_orch* orch, const rondo_args&) {
        const auto row = [&](int64_t index) { return tile(whole(bytes), 64, index, 0, 1, 32); };
        for (int64_t task = 1; task < kRows; ++task)
          submit(orch, kDevice, {in(row(task)), inout(row(0))}, 1);
        // Each row takes a host function and a copy by the driver.
        CHECK(comes_true([] { return gpu::counts().copies_run == 2 * kRows; }));
        CHECK(gpu::calls_of("cuLaunchKernel") > 10);
        CHECK(gpu::calls_of("cuLaunchKernel") < kRows - 1);
        CHECK(gpu::counts().kernels_run == 0);
        cu().stand_in->hold(false, false);
      },
      {}, rings({1024})));
}

TEST_CASE("a kernel is issued while more copies wait than their stream takes", "[stand_in]") {
  static constexpr int64_t kRows = 300;
  Rig rig;
  auto bytes = pattern(64 * kRows);
  const rondo_tensor there = rig.upload(pattern(8), 1);
  std::atomic<bool> is_launched = false;
  const gpu::BeforeLaunch note([&](Call call) {
    if (call->args.scalars[0] == 2) is_launched = true;
    return 0;
  });
  const gpu::Pretend pretend({.holds_all = true});
  CHECK_OK(rig.run(
      [&](rondo_orch* orch, const rondo_args&) {
        const auto row = [&](int64_t index) { return tile(whole(bytes), 64, index, 0, 1, 32); };
        for (int64_t at = 0; at < kRows; at += 3)
          submit(orch, kDevice, {in(row(at)), in(row(at + 1)), in(row(at + 2))}, 1);
        submit(orch, kDevice, {inout(there)}, 2);
        CHECK(comes_true([&] { return is_launched.load(); }));
        cu().stand_in->hold(false, false);
      },
      {}, rings({1024})));
}

TEST_CASE("a chain stays on one stream, and looks at its address at most once", "[stand_in]") {
  constexpr uint64_t kTasks = 100;
  Rig rig;
  const rondo_tensor there = rig.upload(pattern(8), 1);
  const gpu::Pretend pretend;
  CHECK_OK(rig.run([&](rondo_orch* orch, const rondo_args&) {
    for (uint64_t task = 0; task < kTasks; ++task) submit(orch, kDevice, {inout(there)}, 1);
  }));
  // None between its tasks: these are the run's own, for the default stream.
  CHECK(gpu::calls_of("cuStreamWaitEvent") == 7);
  CHECK(gpu::calls_of("cuPointerGetAttributes") <= 1);
  CHECK(gpu::calls_of("cuLaunchKernel") == kTasks);
}

TEST_CASE("a warm run makes nothing in the driver", "[stand_in]") {
  Rig rig;
  auto bytes = pattern(64);
  const Rig::Script chain = [&](rondo_orch* orch, const rondo_args&) {
    for (int task = 0; task < 200; ++task) submit(orch, kDevice, {inout(whole(bytes))}, 1);
  };
  CHECK_OK(rig.run(chain));
  const gpu::Pretend pretend;
  CHECK_OK(rig.run(chain));
  for (const char* symbol : {"cuEventCreate", "cuStreamCreate", "cuMemAlloc_v2", "cuMemHostAlloc",
                             "cuStreamSynchronize"}) {
    CAPTURE(symbol);
    CHECK(gpu::calls_of(symbol) == 0);
  }
  CHECK(gpu::calls_of("cuLaunchKernel") == 200);
}
