/* The behaviour that most depends on the target: word size, atomics, sleeping and waking. */
#include <stdatomic.h>

#include "mixing.h"

/* A port that has fewer cores, or no replay, says so. */
#ifndef MOST_CORES
#define MOST_CORES 3
#endif
#ifndef REPLAYS
#define REPLAYS 1
#endif

static void check_ordering(rondo_worker* worker) {
  const rondo_call_config tight = rings_of(4, 1024, 4), roomy = rings_of(64, 16384, 256);
  rondo_callable_desc desc = mixing_desc;
  for (desc.flags = 0; desc.flags <= RONDO_CALLABLE_STATIC_GRAPH; ++desc.flags) {
    rondo_callable* callable;
    CHECK_OK(rondo_bind_callable(worker, &desc, &callable, &error));
    for (uint64_t seed = 1; seed <= 2; ++seed) {
      CHECK(check_mixing(callable, &tight, seed).peak.ring_task_window[1] <= 4);
      check_mixing(callable, &roomy, seed << 40);
      CHECK(check_mixing(callable, &roomy, seed << 40).replayed == (REPLAYS && desc.flags));
    }
    rondo_unbind_callable(callable);
  }
}

static int32_t submit_one(rondo_orch* orch, const rondo_args* args, void* task) {
  (void)args;
  rondo_submit(orch, task, NULL);
  return 0;
}

/* Runs one task of `blocks` blocks that start together, on the worker's own thread if it has one.
 */
static rondo_status run_gang(rondo_worker* worker, rondo_kernel_fn fn, uint32_t blocks,
                             uint64_t timeout_ms) {
  atomic_uint arrivals = 0;
  rondo_task task = {
      .struct_size = sizeof task, .block_count = blocks, .flags = RONDO_TASK_SYNC_START};
  const rondo_kernel_desc kernel = {.struct_size = sizeof kernel, .fn = fn, .user_data = &arrivals};
  const rondo_callable_desc desc = {.struct_size = sizeof desc,
                                    .orchestration = submit_one,
                                    .kernels = &kernel,
                                    .kernel_count = 1,
                                    .user_data = &task};
  const rondo_call_config config = {.struct_size = sizeof config, .timeout_ms = timeout_ms};
  rondo_callable* callable;
  rondo_run* run;
  CHECK_OK(rondo_bind_callable(worker, &desc, &callable, &error));
  CHECK_OK(rondo_run_start(callable, NULL, &config, &run, &error));
  const rondo_status status = rondo_run_wait(run, UINT64_MAX, NULL, &error);
  rondo_run_release(run);
  rondo_unbind_callable(callable);
  return status;
}

static int32_t meet(const rondo_kernel_call* call) {
  atomic_uint* arrivals = call->user_data;
  for (uint32_t round = 1; round <= 20; ++round) {
    ++*arrivals;
    CHECK_OK(rondo_kernel_barrier(call));
    CHECK(*arrivals == round * call->block_count);
    CHECK_OK(rondo_kernel_barrier(call));
  }
  return 0;
}

static int32_t saturate(const rondo_kernel_call* call) {
  return rondo_kernel_fail(call, 7, "saturated");
}

static int32_t await_cancellation(const rondo_kernel_call* call) {
  while (!rondo_kernel_cancelled(call)) continue;
  return 0;
}

static void check_gangs_and_failures(rondo_worker* worker, uint32_t cores) {
  CHECK_FAILS(run_gang(worker, saturate, 1, 0), RONDO_KERNEL_FAILED, "saturated");
  CHECK(error.user_code == 7 && error.task == 1);
  CHECK(run_gang(worker, await_cancellation, cores, 5) == RONDO_TIMED_OUT);
  CHECK(run_gang(worker, meet, cores + 1, 0) == RONDO_INVALID_ARGUMENT);
  CHECK_OK(run_gang(worker, meet, cores, 0));
}

/* A size that a 32-bit size_t would cut short must be refused. */
static void check_wide_sizes(rondo_worker* worker) {
  const int64_t huge = sizeof(size_t) == 4 ? ((int64_t)1 << 32) + 4096 : (int64_t)1 << 60;
  rondo_tensor tensor;
  CHECK(rondo_malloc(worker, 0, RONDO_U8, 1, &huge, &tensor, &error) != RONDO_OK);
  const rondo_call_config config = rings_of(16, (uint64_t)huge, 32);
  rondo_callable* callable;
  CHECK_OK(rondo_bind_callable(worker, &mixing_desc, &callable, &error));
  CHECK_FAILS(rondo_prewarm(callable, &config, &error), RONDO_OUT_OF_MEMORY, "ring_heap[0]");
  rondo_unbind_callable(callable);
}

int main(void) {
  for (uint32_t cores = 1; cores <= MOST_CORES; ++cores) {
    for (uint32_t flags = 0; flags <= RONDO_WORKER_NO_INLINE; flags += RONDO_WORKER_NO_INLINE) {
      const rondo_worker_options options = {
          .struct_size = sizeof options, .core_count = cores, .flags = flags};
      rondo_worker* worker;
      CHECK_OK(rondo_worker_create(&options, &worker, &error));
      check_wide_sizes(worker);
      check_gangs_and_failures(worker, cores);
      check_ordering(worker);
      CHECK_OK(rondo_worker_destroy(worker));
    }
  }
  return 0;
}
