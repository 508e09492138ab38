/* Factorises one matrix on one core and on all of them, or on a GPU, and checks the factor. */
#include <math.h>

#include "cholesky.h"
#include "support/example.h"

enum { REPETITIONS = 3 };

typedef struct problem {
  int64_t n;
  uint64_t tile;
  double* a;
  double* factor;
} problem;

/* Factorises a copy of `a` into `factor`, and returns the figures of the quickest run. */
static rondo_run_stats factorise(const problem* p, rondo_worker* worker,
                                 const rondo_callable_desc* desc) {
  rondo_error error;
  rondo_callable* callable = NULL;
  exit_on_error(rondo_bind_callable(worker, desc, &callable, &error), &error);

  rondo_tensor matrix;
  rondo_tensor_wrap(&matrix, p->factor, RONDO_F64, 2, (int64_t[]){p->n, p->n});
  const rondo_arg use = {&matrix, RONDO_INOUT, 0};
  const rondo_args args = {
      .tensors = &use, .tensor_count = 1, .scalars = &p->tile, .scalar_count = 1};

  rondo_run_stats best = {.host_wall_ns = UINT64_MAX};
  for (int repetition = 0; repetition < REPETITIONS; ++repetition) {
    memcpy(p->factor, p->a, (size_t)(p->n * p->n) * sizeof *p->a);
    rondo_run_stats stats = {.struct_size = sizeof stats};
    exit_on_error(rondo_run_prepared(callable, &args, NULL, &stats, &error), &error);
    if (stats.host_wall_ns < best.host_wall_ns) best = stats;
  }
  rondo_unbind_callable(callable);
  return best;
}

/* 0 cores means all. */
static rondo_worker* create_worker(uint32_t cores, uint32_t devices) {
  const rondo_worker_options options = {
      .struct_size = sizeof options, .core_count = cores, .device_count = devices};
  rondo_error error;
  rondo_worker* worker = NULL;
  exit_on_error(rondo_worker_create(&options, &worker, &error), &error);
  return worker;
}

static void print_time(const problem* p, const rondo_run_stats* stats, const char* place) {
  const double seconds = 1e-9 * (double)stats->host_wall_ns;
  printf("time       %.3f s on %s (%.1f GFLOP/s)\n", seconds, place,
         pow((double)p->n, 3) / 3e9 / seconds);
}

/* Each of these two returns the residual. */

static double run_on_cores(const problem* p) {
  tiles_use_one_thread();
  rondo_worker* worker = create_worker(1, 0);
  const rondo_run_stats one = factorise(p, worker, &cholesky_callable);
  rondo_worker_destroy(worker);

  worker = create_worker(0, 0);
  const uint32_t count = rondo_worker_core_count(worker);
  const rondo_run_stats all = factorise(p, worker, &cholesky_callable);
  rondo_worker_destroy(worker);

  char cores[32];
  snprintf(cores, sizeof cores, "%u core%s", count, count == 1 ? "" : "s");
  printf("tasks      %llu\n", (unsigned long long)all.task_count);
  print_time(p, &one, "1 core");
  print_time(p, &all, cores);
  printf("speed-up   %.2fx over one core\n", (double)one.host_wall_ns / (double)all.host_wall_ns);
  return cholesky_residual(p->a, p->factor, p->n);
}

static double run_on_gpu(const problem* p, const char* name) {
  rondo_worker* worker = create_worker(0, 1);
  cholesky_gpu* gpu = cholesky_gpu_create(worker, p->n, (int64_t)p->tile);
  const rondo_callable_desc desc = cholesky_gpu_callable(gpu);
  const rondo_run_stats stats = factorise(p, worker, &desc);
  const int succeeded = cholesky_gpu_succeeded(gpu);
  cholesky_gpu_destroy(gpu);
  rondo_worker_destroy(worker);
  if (!succeeded) {
    fprintf(stderr, "the matrix is not positive definite\n");
    exit(1);
  }

  printf("tasks      %llu\n", (unsigned long long)stats.device_task_count);
  print_time(p, &stats, name);
  printf("copied     %.1f MB to the GPU and %.1f MB back, within that time\n",
         1e-6 * (double)stats.bytes_to_devices, 1e-6 * (double)stats.bytes_from_devices);
  return cholesky_estimate_residual(p->a, p->factor, p->n);
}

/* Removes `flag` from the arguments, and says whether it was there. */
static int take_flag(int* argc, char** argv, const char* flag) {
  const int given = *argc;
  *argc = 1;
  for (int index = 1; index < given; ++index) {
    if (strcmp(argv[index], flag) != 0) argv[(*argc)++] = argv[index];
  }
  return *argc < given;
}

int main(int argc, char** argv) {
  const int uses_gpu = take_flag(&argc, argv, "--gpu");
  check_usage(argc, argv, 2,
              "cholesky [ORDER=3000 [TILE=200]]\n       cholesky --gpu [ORDER=16384 [TILE=2048]]");
  const int64_t most = uses_gpu ? 100000 : 20000;
  const int64_t n = count_argument(argc, argv, 1, "ORDER", uses_gpu ? 16384 : 3000, most);
  const int64_t tile = count_argument(argc, argv, 2, "TILE", uses_gpu ? 2048 : 200, 20000);

  rondo_device_info device = {.struct_size = sizeof device};
  rondo_error error;
  if (uses_gpu && rondo_device_describe(0, &device, &error) != RONDO_OK) {
    fprintf(stderr, "--gpu needs an NVIDIA GPU and its driver: %s\n", error.message);
    fprintf(stderr, "Leave it out to run the same loop nest on cores.\n");
    return 1;
  }
  printf("Cholesky of a %lld x %lld covariance matrix in tiles of %lld, best of %d runs\n",
         (long long)n, (long long)n, (long long)tile, REPETITIONS);

  const problem p = {n, (uint64_t)tile, allocate(n * n, sizeof(double)),
                     allocate(n * n, sizeof(double))};
  fill_covariance(p.a, n);
  const double residual = uses_gpu ? run_on_gpu(&p, device.name) : run_on_cores(&p);
  const int correct = cholesky_residual_is_small(residual, n);
  free(p.factor);
  free(p.a);
  printf("residual   %.1e (%s)\n", residual, correct ? "correct" : "WRONG");
  return !correct;
}
