/* The OpenMP side of peers.cpp. Prints one time in nanoseconds, or fails on a wrong result. */
#include "cholesky/cholesky.h"
#include "support/example.h"

/* The team stays inside one parallel region, so a run costs only its task and its taskwait. */
static double one_task_runs(int64_t runs) {
  int64_t counter = 0;
  double seconds = 0;
#pragma omp parallel default(none) shared(counter, seconds, runs)
#pragma omp master
  {
    double start = 0;
    for (int64_t i = -runs; i < runs; ++i) { /* The first half warms up. */
      if (i == 0) start = now_seconds();
#pragma omp task default(none) shared(counter) depend(inout : counter)
      ++counter;
#pragma omp taskwait
    }
    seconds = now_seconds() - start;
  }
  return counter == 2 * runs ? seconds / (double)runs : -1;
}

/* A tile's first element stands for the tile. `side` divides `n`. */
static void factorise(double* a, int n, int side) {
  for (int64_t k = 0; k < n; k += side) {
    double* kk = a + k * n + k;
#pragma omp task depend(inout : kk[0])
    tile_potrf(side, kk, n);
    for (int64_t i = k + side; i < n; i += side) {
      double* ik = a + i * n + k;
#pragma omp task depend(in : kk[0]) depend(inout : ik[0])
      tile_trsm(side, side, kk, ik, n);
    }
    for (int64_t i = k + side; i < n; i += side) {
      double* ik = a + i * n + k;
      double* ii = a + i * n + i;
#pragma omp task depend(in : ik[0]) depend(inout : ii[0])
      tile_syrk(side, side, ik, ii, n);
      for (int64_t j = k + side; j < i; j += side) {
        double* jk = a + j * n + k;
        double* ij = a + i * n + j;
#pragma omp task depend(in : ik[0], jk[0]) depend(inout : ij[0])
        tile_gemm(side, side, side, ik, jk, ij, n);
      }
    }
  }
#pragma omp taskwait
}

/* The second of two factorisations. */
static double warm_cholesky(int64_t n, int64_t side) {
  if (n % side != 0) return -1;
  tiles_use_one_thread();
  double* a = allocate(n * n, sizeof *a);
  double* factor = allocate(n * n, sizeof *factor);
  fill_covariance(a, n);
  double seconds = 0;
#pragma omp parallel default(none) shared(a, factor, n, side, seconds)
#pragma omp master
  for (int repetition = 0; repetition < 2; ++repetition) {
    memcpy(factor, a, (size_t)(n * n) * sizeof *a);
    const double start = now_seconds();
    factorise(factor, (int)n, (int)side);
    seconds = now_seconds() - start;
  }
  const int correct = cholesky_residual_is_small(cholesky_residual(a, factor, n), n);
  free(factor);
  free(a);
  return correct ? seconds : -1;
}

int main(int argc, char** argv) {
  double seconds = -1;
  if (argc == 3 && strcmp(argv[1], "latency") == 0) {
    seconds = one_task_runs(count_argument(argc, argv, 2, "RUNS", 0, INT32_MAX));
  } else if (argc == 4 && strcmp(argv[1], "cholesky") == 0) {
    seconds = warm_cholesky(count_argument(argc, argv, 2, "ORDER", 0, 20000),
                            count_argument(argc, argv, 3, "TILE", 0, 20000));
  } else {
    fprintf(stderr, "usage: openmp_peer latency RUNS | cholesky ORDER TILE\n");
    return 2;
  }
  if (seconds < 0) {
    fprintf(stderr, "wrong result, or TILE does not divide ORDER\n");
    return 1;
  }
  printf("%f\n", 1e9 * seconds);
  return 0;
}
