/* Tiled Cholesky factorisation, A = L L^T, in place in the lower triangle of a row-major matrix. */
#ifndef RONDO_EXAMPLE_CHOLESKY_H
#define RONDO_EXAMPLE_CHOLESKY_H

#include <rondo/rondo.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Takes the square matrix of doubles (INOUT), and the tile's side as a scalar. */
extern const rondo_callable_desc cholesky_callable;
enum { POTRF, TRSM, SYRK, GEMM, KERNEL_COUNT }; /* Its kernels. */

/* The same callable with kernels for GPU 0, which must be the worker's first device, and for one
 * order and tile. Creating it ends the program if cuBLAS or cuSOLVER is missing. */
typedef struct cholesky_gpu cholesky_gpu;
cholesky_gpu* cholesky_gpu_create(rondo_worker* worker, int64_t n, int64_t tile);
rondo_callable_desc cholesky_gpu_callable(const cholesky_gpu* gpu);
/* After a run: whether the matrix was positive definite, which only the GPU learnt. */
int cholesky_gpu_succeeded(const cholesky_gpu* gpu);
void cholesky_gpu_destroy(cholesky_gpu* gpu);

/* The four tile operations. Rows of every tile are `stride` elements apart. */

/* a (n x n) = its factor. Returns 0, or the order of a minor that is not positive definite. */
int tile_potrf(int n, double* a, int stride);
/* b (m x n) = b l^-T */
void tile_trsm(int m, int n, const double* l, double* b, int stride);
/* c (n x n) -= a a^T, where a is n x k */
void tile_syrk(int n, int k, const double* a, double* c, int stride);
/* c (m x n) -= a b^T, where a is m x k and b is n x k */
void tile_gemm(int m, int n, int k, const double* a, const double* b, double* c, int stride);

/* Keeps each of them on the thread that calls it: the parallelism is between tiles. */
void tiles_use_one_thread(void);

/* The covariance matrix of a Gaussian process at n random points of the plane. */
void fill_covariance(double* a, int64_t n);

/* |A - L L^T| / |A| in the Frobenius norm. Clears what lies above the diagonal of `factor`. */
double cholesky_residual(const double* a, double* factor, int64_t n);

/* Much the same figure from one random vector x, as |A x - L L^T x| / |A x|. It takes no longer
 * than reading the matrices, so it suits those that only a GPU factorises quickly. */
double cholesky_estimate_residual(const double* a, const double* factor, int64_t n);

/* Whether rounding alone explains that residual. */
int cholesky_residual_is_small(double residual, int64_t n);

#ifdef __cplusplus
}
#endif

#endif
