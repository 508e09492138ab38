/* One run for figures.py, which loads either platform in front of this program.
 *   probe cholesky CORES ORDER TILE   prints device_wall_ns, then each kernel's name and mean ns
 *   probe empty CORES TASKS           prints the wall ns a task, at the best of three runs */
#include "cholesky/cholesky.h"
#include "support/example.h"

enum { MOST_KERNELS = 8 };

/* Each core keeps its own sums. */
typedef struct kernel_times {
  double seconds[MOST_KERNELS];
  double calls[MOST_KERNELS];
} kernel_times;

static int32_t timed(const rondo_kernel_call* call) {
  const rondo_kernel_desc* real = call->user_data;
  kernel_times* times = (kernel_times*)call->run_data + call->core;
  const double began = now_seconds();
  const int32_t code = real->fn(call);
  times->seconds[real - cholesky_callable.kernels] += now_seconds() - began;
  times->calls[real - cholesky_callable.kernels] += 1;
  return code;
}

static rondo_run_stats run(rondo_worker* worker, const rondo_callable_desc* desc,
                           const rondo_args* args, void* run_data) {
  rondo_error error;
  rondo_callable* callable = NULL;
  rondo_run_stats stats = {.struct_size = sizeof stats};
  const rondo_call_config config = {.struct_size = sizeof config, .run_data = run_data};
  exit_on_error(rondo_bind_callable(worker, desc, &callable, &error), &error);
  exit_on_error(rondo_run_prepared(callable, args, &config, &stats, &error), &error);
  rondo_unbind_callable(callable);
  return stats;
}

static void probe_cholesky(rondo_worker* worker, int64_t n, uint64_t tile) {
  rondo_kernel_desc kernels[MOST_KERNELS];
  rondo_callable_desc desc = cholesky_callable;
  for (uint32_t k = 0; k < desc.kernel_count; ++k) {
    kernels[k] = desc.kernels[k];
    kernels[k].fn = timed;
    kernels[k].user_data = (void*)&desc.kernels[k];
  }
  desc.kernels = kernels;

  tiles_use_one_thread();
  double* a = allocate(n * n, sizeof *a);
  fill_covariance(a, n);
  rondo_tensor matrix;
  rondo_tensor_wrap(&matrix, a, RONDO_F64, 2, (int64_t[]){n, n});
  const rondo_arg use = {&matrix, RONDO_INOUT, 0};
  const rondo_args args = {&use, &tile, 1, 1};
  const uint32_t cores = rondo_worker_core_count(worker);
  kernel_times* times = allocate(cores, sizeof *times);
  printf("%llu", (unsigned long long)run(worker, &desc, &args, times).device_wall_ns);
  for (uint32_t k = 0; k < desc.kernel_count; ++k) {
    for (uint32_t core = 1; core < cores; ++core) {
      times->seconds[k] += times[core].seconds[k];
      times->calls[k] += times[core].calls[k];
    }
    if (times->calls[k] != 0)
      printf(" %s %.0f", kernels[k].name, 1e9 * times->seconds[k] / times->calls[k]);
  }
  free(times);
  free(a);
}

static int32_t do_nothing(const rondo_kernel_call* call) {
  (void)call;
  return 0;
}

static int32_t submit_empty(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  const rondo_task task = {.struct_size = sizeof task};
  for (uint64_t i = 0; i < args->scalars[0]; ++i) rondo_submit(orch, &task, NULL);
  return 0;
}

static void probe_empty(rondo_worker* worker, uint64_t task_count) {
  const rondo_kernel_desc kernel = {
      .struct_size = sizeof kernel, .name = "empty", .fn = do_nothing};
  const rondo_callable_desc desc = {.struct_size = sizeof desc,
                                    .orchestration = submit_empty,
                                    .kernels = &kernel,
                                    .kernel_count = 1};
  const rondo_args args = {.scalars = &task_count, .scalar_count = 1};
  uint64_t best_ns = UINT64_MAX;
  for (int repetition = 0; repetition < 3; ++repetition) {
    const uint64_t ns = run(worker, &desc, &args, NULL).host_wall_ns;
    if (ns < best_ns) best_ns = ns;
  }
  printf("%.1f", (double)best_ns / (double)task_count);
}

int main(int argc, char** argv) {
  check_usage(argc, argv, 4, "probe cholesky CORES ORDER TILE | probe empty CORES TASKS");
  rondo_error error;
  rondo_worker* worker = NULL;
  const rondo_worker_options options = {
      .struct_size = sizeof options,
      .core_count = (uint32_t)count_argument(argc, argv, 2, "CORES", 2, 4096)};
  exit_on_error(rondo_worker_create(&options, &worker, &error), &error);
  printf("%s ", rondo_platform_name());
  if (argc > 1 && strcmp(argv[1], "empty") == 0) {
    probe_empty(worker, (uint64_t)count_argument(argc, argv, 3, "TASKS", 100000, INT32_MAX));
  } else {
    probe_cholesky(worker, count_argument(argc, argv, 3, "ORDER", 3000, 20000),
                   (uint64_t)count_argument(argc, argv, 4, "TILE", 200, 20000));
  }
  putchar('\n');
  return rondo_worker_destroy(worker);
}
