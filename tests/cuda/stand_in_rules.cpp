// The stand-in itself: the other cases show little unless it is as late and as strict as it says.
#include <unistd.h>

#include "gpu.h"
#include "support/catch.h"

using namespace gpu;

TEST_CASE("the stand-in runs nothing until it is asked", "[stand_in]") {
  const On on(0);
  const OwnStream asked;
  const OwnStream other;
  const Pretend pretend({.order = stand_in::Order::kOnlyNeeded});
  must(launch_empty(other));
  must(launch_empty(asked));
  must(cu().cuStreamSynchronize(asked));
  CHECK(counts().kernels_run == 1);
  must(cu().cuCtxSynchronize());
  CHECK(counts().kernels_run == 2);
}

TEST_CASE("the stand-in's device memory is poisoned, and out of the host's reach", "[stand_in]") {
  const On on(0);
  Address memory = 0;
  must(cu().cuMemAlloc(&memory, 4));
  uint32_t word = 0;
  must(cu().cuMemcpy(address(&word), memory, 4));
  CHECK(word == 0xFBFBFBFB);
  int ends[2];
  REQUIRE(pipe(ends) == 0);
  CHECK(write(ends[1], reinterpret_cast<void*>(memory), 4) == -1);
  for (const int end : ends) close(end);
  must(cu().cuMemFree(memory));
}

TEST_CASE("the stand-in refuses what the header forbids", "[stand_in]") {
  const OwnStream of_second(1);
  const Pretend pretend({.tolerates_misuse = true});
  Address memory = 0;
  CHECK(cu().cuMemAlloc(&memory, 4) == kInvalidContext);

  const On on(0);
  Event event = nullptr;
  float ms = 0;
  must(cu().cuEventCreate(&event, kUntimed));
  CHECK(cu().cuEventRecord(event, of_second) == kInvalidHandle);
  must(cu().cuEventRecord(event, nullptr));
  CHECK(cu().cuEventElapsedTime(&ms, event, event) == kInvalidHandle);
  must(cu().cuEventDestroy(event));
  CHECK(cu().cuEventQuery(event) == kInvalidHandle);

  must(cu().cuMemAlloc(&memory, 64));
  CHECK(cu().cuMemcpyAsync(memory, memory + 32, 33, nullptr) == kInvalidValue);
  const CopySide narrow{.memory_type = kDeviceMemory, .device = memory, .pitch = 3, .height = 2};
  const Copy3D box{narrow, narrow, 4, 2, 1};
  CHECK(cu().cuMemcpy3DAsync(&box, nullptr) == kInvalidValue);
  must(cu().cuMemFree(memory));
  CHECK(cu().cuMemFree(memory) == kInvalidValue);

  Result inside = kSuccess;
  const auto call = [](void* result) { *static_cast<Result*>(result) = cu().cuCtxSynchronize(); };
  must(cu().cuLaunchHostFunc(nullptr, call, &inside));
  must(cu().cuCtxSynchronize());
  CHECK(inside == kNotPermitted);
}
