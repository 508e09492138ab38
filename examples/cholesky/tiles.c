/* The tile operations, by OpenBLAS. */
#include <cblas.h>

#include "cholesky.h"

/* LAPACK's Fortran entry point, which OpenBLAS exports. */
void dpotrf_(const char* triangle, const int* n, double* a, const int* stride, int* info,
             size_t triangle_length);

int tile_potrf(int n, double* a, int stride) {
  int info = 0;
  dpotrf_("U", &n, a, &stride, &info, 1); /* Column-major upper is row-major lower. */
  return info;
}

void tile_trsm(int m, int n, const double* l, double* b, int stride) {
  cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, m, n, 1, l, stride,
              b, stride);
}

void tile_syrk(int n, int k, const double* a, double* c, int stride) {
  cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, n, k, -1, a, stride, 1, c, stride);
}

void tile_gemm(int m, int n, int k, const double* a, const double* b, double* c, int stride) {
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, m, n, k, -1, a, stride, b, stride, 1, c,
              stride);
}

void tiles_use_one_thread(void) { openblas_set_num_threads(1); }
