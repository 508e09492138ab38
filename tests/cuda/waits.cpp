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

struct Trial {
  bool is_right;
  stand_in::Counts counts;
};

// Nothing runs until every task has been submitted, so no wait is spared by luck.
Trial run_relay(stand_in::Settings settings) {
  Rig rig({.device_count = 2});
  auto bytes = pattern(64 * 17);
  auto expected = bytes;
  relay(whole(expected), [](const Uses& uses, uint32_t) { mix_serially(uses, 1); });
  settings.holds_all = true;
  settings.order = stand_in::Order::kNewestFirst;
  const gpu::Pretend pretend(settings);
  CHECK_OK(rig.run([&](rondo_orch* orch, const rondo_args&) {
    relay(whole(bytes), [&](const Uses& uses, uint32_t device) {
      submit(orch, kDevice, uses, 1, {.targets = {device}});
    });
    cu().stand_in->hold(false, false);
  }));
  return {bytes == expected, gpu::counts()};
}

}  // namespace

TEST_CASE("dropping any one wait gives a wrong result", "[stand_in]") {
  const Trial whole_run = run_relay({});
  REQUIRE(whole_run.is_right);
  REQUIRE(whole_run.counts.waits >= 5);
  for (uint64_t wait = 1; wait <= whole_run.counts.waits; ++wait) {
    const Trial trial = run_relay({.dropped_wait = wait});
    CAPTURE(wait, whole_run.counts.waits);
    CHECK(trial.is_right == (trial.counts.waits < wait));
  }
}

TEST_CASE("dropping any one copy gives a wrong result", "[stand_in]") {
  const Trial whole_run = run_relay({});
  REQUIRE(whole_run.counts.copies >= 12);
  CHECK(whole_run.counts.pageable_copies == 0);
  for (uint64_t copy = 1; copy <= whole_run.counts.copies; ++copy) {
    CAPTURE(copy, whole_run.counts.copies);
    CHECK_FALSE(run_relay({.dropped_copy = copy}).is_right);
  }
}

TEST_CASE("device tasks and their copies are all issued while the first still runs", "[stand_in]") {
  Rig rig;
  auto bytes = pattern(64 * 8);
  std::atomic<int> launches = 0;
  const gpu::BeforeLaunch count([&](Call) { return ++launches, 0; });
  const gpu::Pretend pretend({.holds_kernels = true});
  stand_in::Counts meanwhile{};
  CHECK_OK(rig.run([&](rondo_orch* orch, const rondo_args&) {
    const auto row = [&](int64_t index) { return tile(whole(bytes), 64, index, 0, 1, 32); };
    for (int64_t task = 1; task < 8; ++task)
      submit(orch, kDevice, {in(row(task)), inout(row(0))}, 1);
    // Each of the eight rows takes a host function and a copy by the driver.
    for (int naps = 0; naps < 20'000 && (launches < 7 || meanwhile.copies_run < 16); ++naps) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      meanwhile = gpu::counts();
    }
    CHECK(launches == 7);
    cu().stand_in->hold(false, false);
  }));
  CHECK(meanwhile.copies_run == 16);
  CHECK(meanwhile.kernels_run == 0);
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
