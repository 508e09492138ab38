/* Tiled Cholesky with no kernel written: the tasks are CBLAS and LAPACKE functions as they stand.
 */
#include <cblas.h>
#include <lapacke.h>

#include "cholesky/cholesky.h"
#include "support/example.h"

/* The libraries' enumerations, as parameters of a signature. */
#define ROW_MAJOR "i32 101, "
#define COLUMN_MAJOR "i32 102, "
#define AS_IS "i32 111, "
#define TRANSPOSED "i32 112, "
#define LOWER "i32 122, "
#define NON_UNIT "i32 131, "
#define RIGHT "i32 142, "

#define FOREIGN(function, text)                                   \
  {                                                               \
    .struct_size = sizeof(rondo_kernel_desc), .name = #function,  \
    .foreign_fn = (void (*)(void))(function), .signature = (text) \
  }

/* In the order of the loop nest in cholesky/graph.c, whose tasks update their last tensor. */
static const rondo_kernel_desc kernels[] = {
    /* Column-major upper is row-major lower, and spares LAPACKE a transposed copy. */
    FOREIGN(LAPACKE_dpotrf_work,
            "status(" COLUMN_MAJOR "char 'U', i32 t0.shape[0], f64* t0, i32 t0.ld)"),
    FOREIGN(cblas_dtrsm,
            "void(" ROW_MAJOR RIGHT LOWER TRANSPOSED NON_UNIT "i32 t1.shape[0], i32 t1.shape[1], "
            "f64 1, f64* t0, i32 t0.ld, f64* t1, i32 t1.ld)"),
    FOREIGN(cblas_dsyrk, "void(" ROW_MAJOR LOWER AS_IS "i32 t0.shape[0], i32 t0.shape[1], "
                         "f64 -1, f64* t0, i32 t0.ld, f64 1, f64* t1, i32 t1.ld)"),
    FOREIGN(cblas_dgemm,
            "void(" ROW_MAJOR AS_IS TRANSPOSED "i32 t2.shape[0], i32 t2.shape[1], i32 t0.shape[1], "
            "f64 -1, f64* t0, i32 t0.ld, f64* t1, i32 t1.ld, f64 1, f64* t2, i32 t2.ld)"),
};

static rondo_status factorise(rondo_callable* callable, double* a, int64_t n, uint64_t tile,
                              rondo_run_stats* stats, rondo_error* error) {
  rondo_tensor matrix;
  rondo_tensor_wrap(&matrix, a, RONDO_F64, 2, (int64_t[]){n, n});
  const rondo_arg use = {&matrix, RONDO_INOUT, 0};
  const rondo_args args = {.tensors = &use, .tensor_count = 1, .scalars = &tile, .scalar_count = 1};
  return rondo_run_prepared(callable, &args, NULL, stats, error);
}

int main(int argc, char** argv) {
  check_usage(argc, argv, 2, "cholesky_blas [ORDER=3000 [TILE=200]]");
  const int64_t n = count_argument(argc, argv, 1, "ORDER", 3000, 20000);
  const int64_t tile = count_argument(argc, argv, 2, "TILE", 200, 20000);
  tiles_use_one_thread();

  rondo_callable_desc desc = cholesky_callable;
  desc.kernels = kernels;
  rondo_error error;
  rondo_worker* worker = NULL;
  rondo_callable* callable = NULL;
  exit_on_error(rondo_worker_create(NULL, &worker, &error), &error);
  exit_on_error(rondo_bind_callable(worker, &desc, &callable, &error), &error);

  double* a = allocate(n * n, sizeof *a);
  double* factor = allocate(n * n, sizeof *factor);
  fill_covariance(a, n);
  memcpy(factor, a, (size_t)(n * n) * sizeof *a);
  rondo_run_stats stats = {.struct_size = sizeof stats};
  exit_on_error(factorise(callable, factor, n, (uint64_t)tile, &stats, &error), &error);
  const double residual = cholesky_residual(a, factor, n);
  const int correct = cholesky_residual_is_small(residual, n);
  printf("tasks       %llu in %.3f s\n", (unsigned long long)stats.task_count,
         1e-9 * (double)stats.host_wall_ns);
  printf("residual    %.1e (%s)\n", residual, correct ? "correct" : "WRONG");

  /* LAPACK answers with the order of the first bad minor in the tile that it was given. */
  const int64_t row = n / 2;
  a[row * n + row] = -1;
  const rondo_status status = factorise(callable, a, n, (uint64_t)tile, NULL, &error);
  const int refused = status == RONDO_KERNEL_FAILED && error.user_code == row % tile + 1;
  printf("indefinite  %s (%s)\n", error.message, refused ? "as expected" : "WRONG");

  rondo_unbind_callable(callable);
  rondo_worker_destroy(worker);
  free(factor);
  free(a);
  return !(correct && refused);
}
