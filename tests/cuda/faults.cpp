// Each way in which CUDA can fail a worker or a run.
#include "cuda_backend.h"
#include "support/harness.h"

using namespace devices;
using gpu::cu;
using gpu::Twin;

namespace {

Outcome create_worker(uint32_t ordinal) {
  auto options = sized<rondo_worker_options>();
  options.device_count = 1;
  options.devices = &ordinal;
  rondo_worker* worker = nullptr;
  Outcome outcome;
  outcome.status = rondo_worker_create(&options, &worker, &outcome.error);
  if (worker != nullptr) rondo_worker_destroy(worker);
  return outcome;
}

Outcome mix_in_place(Rig& rig, const rondo_tensor& view, int count = 1) {
  return rig.run([&](rondo_orch* orch, const rondo_args&) {
    for (int task = 0; task < count; ++task) submit(orch, kDevice, {inout(view)}, task);
  });
}

// Opens a worker, and runs, replays and patches a graph with copies of every kind. Whatever fails
// must name the injected cause, and whatever succeeds must be right.
void survive_a_life() {
  const auto check_cause = [](const std::string& message) {
    CHECK_THAT(message, contains("CUDA_ERROR_UNKNOWN") || contains("device 0"));
  };
  try {
    Rig rig({.callable_flags = RONDO_CALLABLE_STATIC_GRAPH});
    auto bytes = pattern(256);
    for (uint64_t round = 0; round < 3; ++round) {
      auto expected = bytes;
      mix_serially({inout(tile(whole(expected), 16, 0, 0, 8, 8))}, round);
      mix_serially({inout(whole(expected))}, round);
      rondo_call_config config = rings();
      config.run_scalars = &round;
      config.run_scalar_count = 1;
      const Outcome outcome = rig.run(
          [](rondo_orch* orch, const rondo_args& args) {
            submit(orch, kDevice, {inout(tile(*args.tensors[0].tensor, 16, 0, 0, 8, 8))}, 0);
            submit(orch, kDevice, {inout(*args.tensors[0].tensor)}, 0);
          },
          {inout(whole(bytes))}, config);
      if (outcome.status == RONDO_OK) {
        CHECK((bytes == expected));
      } else {
        check_cause(outcome.message());
      }
    }
  } catch (const std::runtime_error& refusal) {
    check_cause(refusal.what());
  }
}

}  // namespace

TEST_CASE("a GPU is described, and an ordinal past the last is refused") {
  gpu::ordinals();
  auto info = sized<rondo_device_info>();
  rondo_error error;
  REQUIRE(rondo_device_describe(0, &info, &error) == RONDO_OK);
  CHECK(info.memory_bytes >= uint64_t{256} << 20);
  CHECK(info.multiprocessor_count > 0);
  CHECK(std::strlen(info.name) > 0);
  CHECK(rondo_device_describe(99, &info, &error) == RONDO_NOT_FOUND);
  const Outcome outcome = create_worker(99);
  CHECK_STATUS(outcome, RONDO_INVALID_ARGUMENT);
  CHECK_THAT(outcome.message(), contains("no GPU with ordinal 99"));
}

TEST_CASE("a worker without devices makes no call of the driver", "[stand_in]") {
  const gpu::Pretend pretend;
  {
    Rig rig({.device_count = 0});
    CHECK_OK(rig.run([](rondo_orch* orch, const rondo_args&) { submit(orch, kEither, {}, 0); }));
  }
  CHECK(gpu::counts().calls == 0);
}

TEST_CASE("host memory that is passed as a device's is refused") {
  Rig rig;
  auto bytes = pattern(64);
  rondo_tensor view = whole(bytes);
  view.space = 1;
  CHECK_STATUS(
      rig.run([&](rondo_orch* orch, const rondo_args&) { submit(orch, kDevice, {inout(view)}, 0); },
              {inout(view)}),
      RONDO_INVALID_ARGUMENT);
}

TEST_CASE("exhausted device memory fails the task that needs more, and no later run",
          "[stand_in]") {
  Rig rig;
  auto bytes = pattern(4096);
  {
    const gpu::Pretend pretend({.memory_bytes = 1024});
    const Outcome outcome = mix_in_place(rig, whole(bytes));
    CHECK_STATUS(outcome, RONDO_OUT_OF_MEMORY);
    CHECK(outcome.error.task == 1);
    CHECK_THAT(outcome.message(), contains("device 0"));
    CHECK(bytes == pattern(4096));
  }
  CHECK_OK(mix_in_place(rig, whole(bytes)));
}

TEST_CASE("a launch that the driver refuses fails its task, and no later run") {
  Rig rig;
  Twin twin(rig);
  {
    const gpu::BeforeLaunch too_wide(
        [](Call call) { return call->task == 2 ? gpu::launch_empty(call->stream, 4096) : 0; });
    const Outcome outcome = mix_in_place(rig, twin.there, 3);
    CHECK_STATUS(outcome, RONDO_KERNEL_FAILED);
    CHECK(outcome.error.task == 2);
    CHECK_THAT(outcome.message(), contains("CUDA_ERROR_INVALID_VALUE"));
  }
  CHECK_OK(mix_in_place(rig, twin.there));
  for (int run = 0; run < 2; ++run) mix_serially({inout(twin.here())}, 0);
  CHECK(twin.is_right());
}

TEST_CASE("a timeout stops further issue, and waits for what has been issued", "[stand_in]") {
  Rig rig;
  Twin twin(rig);
  const gpu::Pretend pretend({.holds_all = true});
  rondo_call_config config = rings();
  config.timeout_ms = 20;
  const Outcome outcome = rig.run(
      [&](rondo_orch* orch, const rondo_args&) {
        submit(orch, kDevice, {inout(twin.there)}, 0);
        submit(orch, kCore, {inout(twin.there)}, 0);
        submit(orch, kDevice, {inout(twin.there)}, 0);
        while (submit(orch, kCore, {}, 0) != 0)
          std::this_thread::sleep_for(std::chrono::milliseconds(2));
        cu().stand_in->hold(false, false);
      },
      {}, config);
  CHECK_STATUS(outcome, RONDO_TIMED_OUT);
  CHECK(gpu::calls_of("cuLaunchKernel") <= 1);
  CHECK(gpu::counts().kernels_run == gpu::calls_of("cuLaunchKernel"));
}

TEST_CASE("any one call of the driver may fail without a wrong result or a leak", "[stand_in]") {
  const uint64_t objects = gpu::counts().objects;
  const char* symbol = GENERATE(
      "cuInit", "cuDeviceGetCount", "cuDeviceGet", "cuDeviceGetAttribute",
      "cuDevicePrimaryCtxRetain", "cuMemGetInfo_v2", "cuMemAlloc_v2", "cuMemHostAlloc",
      "cuPointerGetAttributes", "cuMemcpyAsync", "cuMemcpy3DAsync_v2", "cuLaunchHostFunc",
      "cuLaunchKernel", "cuStreamCreate", "cuStreamWaitEvent", "cuEventCreate", "cuEventRecord",
      "cuEventQuery", "cuEventElapsedTime", "cuStreamBeginCapture_v2", "cuStreamIsCapturing",
      "cuStreamGetCaptureInfo_v2", "cuStreamUpdateCaptureDependencies", "cuGraphGetNodes",
      "cuGraphNodeGetType", "cuGraphInstantiateWithFlags", "cuGraphExecUpdate_v2", "cuGraphLaunch");
  // Events are made by the thousand and asked about without end, so the steps grow.
  for (uint64_t call = 1;; call += 1 + call / 4 + call / 16 * call) {
    CAPTURE(symbol, call);
    const gpu::Pretend pretend(
        {.failing_call = call, .failing_symbol = symbol, .failure = gpu::kUnknown});
    survive_a_life();
    REQUIRE(gpu::counts().objects == objects);
    if (gpu::counts().injected_failures == 0) break;
  }
}

// On a real GPU this leaves the process without CUDA, so it runs in one of its own.
TEST_CASE("a fault in a kernel names its task, and fails all later work on the GPU", "[sticky]") {
  const uint64_t objects = cu().stand_in != nullptr ? gpu::counts().objects : 0;
  {
    Rig rig;
    auto bytes = pattern(64);
    const rondo_tensor there = rig.upload(bytes, 1);
    {
      const gpu::BeforeLaunch fault([](Call call) { return gpu::launch_fault(call->stream); });
      const Outcome outcome = mix_in_place(rig, whole(bytes));
      // A quick GPU reports the fault to the kernel's next launch.
      CHECK((outcome.status == RONDO_DEVICE_FAILED || outcome.status == RONDO_KERNEL_FAILED));
      CHECK(outcome.error.task == 1);
      CHECK_THAT(outcome.message(), contains("CUDA_ERROR_ILLEGAL_ADDRESS"));
      CHECK(bytes == pattern(64));
    }
    for (const Outcome& later : {mix_in_place(rig, there), create_worker(0)}) {
      CHECK_STATUS(later, RONDO_DEVICE_FAILED);
      CHECK_THAT(later.message(), contains("CUDA_ERROR_ILLEGAL_ADDRESS"));
    }
    CHECK_THROWS_WITH(rig.download(there), contains("CUDA_ERROR_ILLEGAL_ADDRESS"));
    Rig without_devices({.device_count = 0});
    CHECK_OK(without_devices.run([&](rondo_orch* orch, const rondo_args&) {
      submit(orch, kCore, {inout(whole(bytes))}, 0);
    }));
  }
  if (cu().stand_in == nullptr) return;
  CHECK(gpu::counts().objects == objects);
  cu().stand_in->clear_faults();
}
