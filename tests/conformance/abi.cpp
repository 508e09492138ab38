// What a released program has compiled in. A failure here breaks such programs.
#include <rondo/rondo.h>

#include <cstddef>
#include <iterator>

#include "support/catch.h"

TEST_CASE("frozen structs keep their layout") {
  CHECK(sizeof(rondo_tensor) == 128);
  CHECK(offsetof(rondo_tensor, dtype) == 8);
  CHECK(offsetof(rondo_tensor, shape) == 16);
  CHECK(offsetof(rondo_tensor, strides) == 64);
  CHECK(offsetof(rondo_tensor, origin) == 112);
  CHECK(offsetof(rondo_tensor, flags) == 124);
  CHECK(sizeof(rondo_error) == 512);
  CHECK(offsetof(rondo_error, message) == 16);
  CHECK(sizeof(rondo_runtime_env) == 96);
  CHECK(sizeof(rondo_arg) == sizeof(void*) + 8);
  CHECK(sizeof(rondo_args) == 2 * sizeof(void*) + 8);
  CHECK(sizeof(rondo_allocator) == 3 * sizeof(void*));
}

#if UINTPTR_MAX == UINT64_MAX
TEST_CASE("growing structs grow only at the end") {
  CHECK(offsetof(rondo_call_config, run_scalar_count) == 144);
  CHECK(offsetof(rondo_run_stats, recorded) == 228);
  CHECK(offsetof(rondo_task, config) == 72);
  CHECK(offsetof(rondo_kernel_call, member_count) == 92);
  CHECK(offsetof(rondo_kernel_desc, scratch_bytes) == 56);
  CHECK(offsetof(rondo_callable_desc, replay_cache_entries) == 72);
  CHECK(offsetof(rondo_worker_options, cube_count) == 40);
}
#endif

TEST_CASE("statuses keep their values and names") {
  const char* const names[] = {"OK",
                               "INVALID_ARGUMENT",
                               "INVALID_STATE",
                               "NOT_FOUND",
                               "UNSUPPORTED",
                               "OUT_OF_MEMORY",
                               "HEAP_EXHAUSTED",
                               "STALE_TENSOR",
                               "KERNEL_FAILED",
                               "ORCHESTRATION_FAILED",
                               "CANCELLED",
                               "TIMED_OUT",
                               "CHILD_LOST",
                               "ACCESS_VIOLATION",
                               "IO_ERROR",
                               "PENDING",
                               "DEVICE_FAILED"};
  for (rondo_status status = 0; status < std::ssize(names); ++status) {
    CHECK(rondo_status_name(status) == std::string("RONDO_") + names[status]);
  }
  CHECK(rondo_status_name(-1) != nullptr);
  CHECK(rondo_status_name(1000) != nullptr);
}
