/* The matrix to factorise, and the check of its factor. */
#include <float.h>
#include <math.h>

#include "cholesky.h"
#include "support/example.h"

void fill_covariance(double* a, int64_t n) {
  const double length_scale = 0.3;
  const double noise = 0.1;
  double* points = allocate(2 * n, sizeof *points);
  uint64_t seed = 1;
  for (int64_t i = 0; i < 2 * n; ++i) points[i] = next_random(&seed);
  for (int64_t i = 0; i < n; ++i) {
    for (int64_t j = 0; j < n; ++j) {
      const double dx = points[2 * i] - points[2 * j];
      const double dy = points[2 * i + 1] - points[2 * j + 1];
      a[i * n + j] = exp(-sqrt(dx * dx + dy * dy) / length_scale) + (i == j ? noise : 0);
    }
  }
  free(points);
}

double cholesky_residual(const double* a, double* factor, int64_t n) {
  double* difference = allocate(n * n, sizeof *difference);
  memcpy(difference, a, (size_t)(n * n) * sizeof *a);
  for (int64_t i = 0; i < n; ++i) {
    for (int64_t j = i + 1; j < n; ++j) factor[i * n + j] = 0;
  }
  tile_syrk((int)n, (int)n, factor, difference, (int)n);

  double error = 0;
  double norm = 0;
  for (int64_t i = 0; i < n; ++i) {
    for (int64_t j = 0; j <= i; ++j) {
      const double copies = i == j ? 1 : 2;
      error += copies * difference[i * n + j] * difference[i * n + j];
      norm += copies * a[i * n + j] * a[i * n + j];
    }
  }
  free(difference);
  return sqrt(error / norm);
}

double cholesky_estimate_residual(const double* a, const double* factor, int64_t n) {
  double* x = allocate(2 * n, sizeof *x);
  double* half = x + n; /* L^T x */
  uint64_t seed = 2;
  for (int64_t i = 0; i < n; ++i) {
    x[i] = next_random(&seed) - 0.5;
    for (int64_t j = 0; j <= i; ++j) half[j] += factor[i * n + j] * x[i];
  }

  double error = 0;
  double norm = 0;
  for (int64_t i = 0; i < n; ++i) {
    double wanted = 0;
    double got = 0;
    for (int64_t j = 0; j < n; ++j) wanted += a[i * n + j] * x[j];
    for (int64_t j = 0; j <= i; ++j) got += factor[i * n + j] * half[j];
    error += (wanted - got) * (wanted - got);
    norm += wanted * wanted;
  }
  free(x);
  return sqrt(error / norm);
}

int cholesky_residual_is_small(double residual, int64_t n) {
  return residual <= 4 * (double)n * DBL_EPSILON;
}
