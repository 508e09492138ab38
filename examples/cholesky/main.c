/* Factorises one matrix on one core and on all of them, and checks the factor. */
#include <math.h>

#include "cholesky.h"
#include "support/example.h"

enum { REPETITIONS = 3 };

typedef struct timing {
  double seconds;
  uint64_t task_count;
  uint32_t core_count;
} timing;

/* Factorises a copy of `a` into `factor`, and returns the best time. 0 cores means all. */
static timing factorise(const double* a, double* factor, int64_t n, uint64_t tile, uint32_t cores) {
  rondo_error error;
  rondo_worker* worker = NULL;
  rondo_callable* callable = NULL;
  const rondo_worker_options options = {.struct_size = sizeof options, .core_count = cores};
  exit_on_error(rondo_worker_create(&options, &worker, &error), &error);
  exit_on_error(rondo_bind_callable(worker, &cholesky_callable, &callable, &error), &error);

  rondo_tensor matrix;
  rondo_tensor_wrap(&matrix, factor, RONDO_F64, 2, (int64_t[]){n, n});
  const rondo_arg use = {&matrix, RONDO_INOUT, 0};
  const rondo_args args = {.tensors = &use, .tensor_count = 1, .scalars = &tile, .scalar_count = 1};

  timing best = {.seconds = INFINITY, .core_count = rondo_worker_core_count(worker)};
  for (int repetition = 0; repetition < REPETITIONS; ++repetition) {
    memcpy(factor, a, (size_t)(n * n) * sizeof *a);
    rondo_run_stats stats = {.struct_size = sizeof stats};
    exit_on_error(rondo_run_prepared(callable, &args, NULL, &stats, &error), &error);
    best.seconds = fmin(best.seconds, 1e-9 * (double)stats.host_wall_ns);
    best.task_count = stats.task_count;
  }
  rondo_unbind_callable(callable);
  rondo_worker_destroy(worker);
  return best;
}

static void print_timing(timing time, int64_t n) {
  printf("time       %.3f s on %u core%s (%.1f GFLOP/s)\n", time.seconds, time.core_count,
         time.core_count == 1 ? "" : "s", pow((double)n, 3) / 3e9 / time.seconds);
}

int main(int argc, char** argv) {
  check_usage(argc, argv, 2, "cholesky [ORDER=3000 [TILE=200]]");
  const int64_t n = count_argument(argc, argv, 1, "ORDER", 3000, 20000);
  const int64_t tile = count_argument(argc, argv, 2, "TILE", 200, 20000);
  printf("Cholesky of a %lld x %lld covariance matrix in tiles of %lld, best of %d runs\n",
         (long long)n, (long long)n, (long long)tile, REPETITIONS);

  tiles_use_one_thread();
  double* a = allocate(n * n, sizeof *a);
  double* factor = allocate(n * n, sizeof *factor);
  fill_covariance(a, n);
  const timing one = factorise(a, factor, n, (uint64_t)tile, 1);
  const timing all = factorise(a, factor, n, (uint64_t)tile, 0);
  const double residual = cholesky_residual(a, factor, n);
  const int correct = cholesky_residual_is_small(residual, n);
  free(factor);
  free(a);

  printf("tasks      %llu\n", (unsigned long long)all.task_count);
  print_timing(one, n);
  print_timing(all, n);
  printf("speed-up   %.2fx over one core\n", one.seconds / all.seconds);
  printf("residual   %.1e (%s)\n", residual, correct ? "correct" : "WRONG");
  return !correct;
}
