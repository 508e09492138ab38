/* Steps a plate with a hot edge by a plain loop, by Rondo streamed and replayed, and by OpenMP. */
#include <math.h>

#include "heat.h"
#include "support/example.h"

/* Step s reads grid[s % 2] and writes the other. Each is n x n inside its border. */
typedef struct plate {
  int64_t n, stride, tile, steps;
  double* grid[2];
} plate;

static double rate_at(int64_t step) { return step % 3 ? 0.2 : 0.1; }

static void reset(const plate* p) {
  uint64_t seed = 1;
  for (int64_t i = 0; i < p->stride * p->stride; ++i) {
    p->grid[0][i] = p->grid[1][i] = i < p->stride ? 100 : 20 + next_random(&seed);
  }
}

static double run_plain(const plate* p) {
  reset(p);
  const int64_t corner = p->stride + 1;
  const double start = now_seconds();
  for (int64_t s = 0; s < p->steps; ++s) {
    diffuse(p->grid[s % 2] + corner, p->grid[1 - s % 2] + corner, p->n, p->n, p->stride,
            rate_at(s));
  }
  return now_seconds() - start;
}

/* One run a step. The grids swap places and the rate changes, yet one recording serves them all. */
static double run_rondo(const plate* p, uint32_t flags, int64_t* replays) {
  reset(p);
  rondo_callable_desc desc = heat_callable;
  desc.flags = flags;
  rondo_error error;
  rondo_worker* worker = NULL;
  rondo_callable* callable = NULL;
  exit_on_error(rondo_worker_create(NULL, &worker, &error), &error);
  exit_on_error(rondo_bind_callable(worker, &desc, &callable, &error), &error);

  rondo_tensor grid[2];
  for (int i = 0; i < 2; ++i) {
    rondo_tensor_wrap(&grid[i], p->grid[i], RONDO_F64, 2, (int64_t[]){p->stride, p->stride});
  }
  const uint64_t tile = (uint64_t)p->tile;
  uint64_t rate_bits = 0;
  const rondo_call_config config = {
      .struct_size = sizeof config, .run_scalars = &rate_bits, .run_scalar_count = 1};
  const double start = now_seconds();
  for (int64_t s = 0; s < p->steps; ++s) {
    const double rate = rate_at(s);
    memcpy(&rate_bits, &rate, sizeof rate);
    const rondo_arg uses[] = {{&grid[s % 2], RONDO_IN, 0}, {&grid[1 - s % 2], RONDO_INOUT, 0}};
    const rondo_args args = {uses, &tile, 2, 1};
    rondo_run_stats stats = {.struct_size = sizeof stats};
    exit_on_error(rondo_run_prepared(callable, &args, &config, &stats, &error), &error);
    *replays += stats.replayed;
  }
  const double seconds = now_seconds() - start;
  rondo_unbind_callable(callable);
  rondo_worker_destroy(worker);
  return seconds;
}

#ifdef _OPENMP
/* A static loop over the same tiles: OpenMP's fastest form for a graph this regular. */
static double run_openmp(const plate* p) {
  reset(p);
  const double start = now_seconds();
#pragma omp parallel default(none) shared(p)
  for (int64_t s = 0; s < p->steps; ++s) {
#pragma omp for collapse(2) schedule(static)
    for (int64_t i = 0; i < p->n; i += p->tile) {
      for (int64_t j = 0; j < p->n; j += p->tile) {
        const int64_t corner = (i + 1) * p->stride + j + 1;
        diffuse(p->grid[s % 2] + corner, p->grid[1 - s % 2] + corner,
                p->n - i < p->tile ? p->n - i : p->tile, p->n - j < p->tile ? p->n - j : p->tile,
                p->stride, rate_at(s));
      }
    }
  }
  return now_seconds() - start;
}
#endif

/* Prints a time, and returns whether the plate has reached `expected`. */
static int report(const char* label, double seconds, const plate* p, const double* expected) {
  int correct = 1;
  for (int64_t i = 0; i < p->stride * p->stride; ++i) {
    correct &= fabs(p->grid[p->steps % 2][i] - expected[i]) < 1e-9;
  }
  printf("%-16s %9.1f us a step%s\n", label, 1e6 * seconds / (double)p->steps,
         correct ? "" : "  WRONG");
  return correct;
}

int main(int argc, char** argv) {
  check_usage(argc, argv, 3, "heat [SIZE=512 [TILE=32 [STEPS=2000]]]");
  plate p = {.n = count_argument(argc, argv, 1, "SIZE", 512, 16384)};
  p.tile = count_argument(argc, argv, 2, "TILE", 32, 16384);
  p.steps = count_argument(argc, argv, 3, "STEPS", 2000, 100000000);
  p.stride = p.n + 2;
  const int64_t cells = p.stride * p.stride;
  double* memory = allocate(3 * cells, sizeof *memory);
  double* expected = memory + 2 * cells;
  p.grid[0] = memory;
  p.grid[1] = memory + cells;
  printf("Heat on a %lld x %lld grid in tiles of %lld\n", (long long)p.n, (long long)p.n,
         (long long)p.tile);

  const double plain_seconds = run_plain(&p);
  memcpy(expected, p.grid[p.steps % 2], (size_t)cells * sizeof *expected);
  int64_t replays = 0;
  int correct = report("plain loop", plain_seconds, &p, expected);
  correct &= report("Rondo, streamed", run_rondo(&p, 0, &replays), &p, expected);
  correct &= report("Rondo, replayed", run_rondo(&p, heat_callable.flags, &replays), &p, expected);
#ifdef _OPENMP
  /* Last, because its threads go on spinning. */
  correct &= report("OpenMP for", run_openmp(&p), &p, expected);
#else
  printf("OpenMP           is not in this build\n");
#endif
  printf("%lld of %lld steps were replayed; %s\n", (long long)replays, (long long)p.steps,
         correct ? "all results equal the plain loop's" : "a result is WRONG");
  free(memory);
  return !correct;
}
