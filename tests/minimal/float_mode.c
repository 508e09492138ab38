/* Each kind of processor keeps its floating-point mode in its own way, so cross builds check that
 * every core gets the caller's, and that a kernel's change does not last. */
#include <fenv.h>
#include <float.h>

#include "check.h"

enum { CORES = 3 };

typedef struct results {
  uint64_t bits[3];
} results;

static results seen[CORES];

static __attribute__((noinline)) void compute(results* out) {
  volatile double one = 1, smallest = DBL_MIN;
  const double values[] = {one / 3, -one / 3, smallest / 4};
  memcpy(out->bits, values, sizeof values);
}

static void flush_to_zero(void) {
#if defined(__x86_64__)
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8000);
#elif defined(__aarch64__)
  __asm__ volatile("mrs x0, fpcr; orr x0, x0, 0x1000000; msr fpcr, x0" : : : "x0");
#elif defined(__arm__) && defined(__ARM_FP)
  __asm__ volatile("vmrs r0, fpscr; orr r0, r0, #0x1000000; vmsr fpscr, r0" : : : "r0");
#endif
}

static int32_t compute_and_meddle(const rondo_kernel_call* call) {
  compute(&seen[call->core]);
  flush_to_zero();
  return fesetround(FE_TOWARDZERO);
}

static int32_t on_every_core(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)args, (void)user_data;
  const rondo_task task = {
      .struct_size = sizeof task, .block_count = CORES, .flags = RONDO_TASK_SYNC_START};
  return rondo_submit(orch, &task, NULL);
}

int main(void) {
  const rondo_kernel_desc kernel = {.struct_size = sizeof kernel, .fn = compute_and_meddle};
  const rondo_callable_desc desc = {.struct_size = sizeof desc,
                                    .orchestration = on_every_core,
                                    .kernels = &kernel,
                                    .kernel_count = 1};
  const rondo_worker_options options = {.struct_size = sizeof options, .core_count = CORES};
  rondo_worker* worker;
  rondo_callable* callable;
  CHECK_OK(rondo_worker_create(&options, &worker, &error));
  CHECK_OK(rondo_bind_callable(worker, &desc, &callable, &error));
  const int roundings[] = {FE_UPWARD, FE_DOWNWARD, FE_TONEAREST};
  for (int run = 0; run < 6; ++run) {
    if (run == 3) flush_to_zero();
    fesetround(roundings[run % 3]);
    results before, after;
    compute(&before);
    CHECK_OK(rondo_run_prepared(callable, NULL, NULL, NULL, &error));
    compute(&after);
    CHECK(memcmp(&after, &before, sizeof before) == 0);
    for (int core = 0; core < CORES; ++core)
      CHECK(memcmp(&seen[core], &before, sizeof before) == 0);
  }
  rondo_unbind_callable(callable);
  CHECK_OK(rondo_worker_destroy(worker));
  return 0;
}
