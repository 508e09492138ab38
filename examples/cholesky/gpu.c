/* The four kernels for a GPU. Each only enqueues one library call on its task's stream; Rondo moves
 * the tiles and orders the streams.
 *
 * To a column-major library a row-major tile is its own transpose, so the lower triangle is the
 * upper one there, and products swap their factors. */
#include "cholesky.h"
#include "libraries.h"
#include "support/example.h"

struct cholesky_gpu {
  rondo_worker* worker;
  gpu_libraries call;
  void* blas;
  void* solver;
  rondo_kernel_desc kernels[KERNEL_COUNT];
  /* Each potrf depends on the one before, so they can share a workspace, and come in order. */
  rondo_tensor workspace;
  rondo_tensor outcomes; /* What cuSOLVER says of each diagonal tile. */
  int64_t potrf_count;
};

typedef struct matrix {
  double* data;
  int rows, columns, stride;
} matrix;

static const double one = 1;
static const double minus_one = -1;

/* On the device each view has a stride of its own, which is arbitrary if it has only one row. */
static matrix argument(const rondo_kernel_call* call, int index) {
  const rondo_tensor* view = call->args.tensors[index].tensor;
  const int64_t stride = view->shape[0] == 1 ? view->shape[1] : view->strides[0];
  return (matrix){view->data, (int)view->shape[0], (int)view->shape[1], (int)stride};
}

static int32_t result(const rondo_kernel_call* call, int status) {
  return status ? rondo_kernel_fail(call, status, "cuBLAS or cuSOLVER refused the call") : 0;
}

static int32_t potrf(const rondo_kernel_call* call) {
  cholesky_gpu* gpu = call->user_data;
  const matrix a = argument(call, 0);
  int* outcome = (int*)gpu->outcomes.data + gpu->potrf_count++ % gpu->outcomes.shape[0];
  int status = gpu->call.cusolverDnSetStream(gpu->solver, call->stream);
  if (status == 0) {
    status = gpu->call.cusolverDnDpotrf(gpu->solver, FILL_UPPER, a.rows, a.data, a.stride,
                                        gpu->workspace.data, (int)gpu->workspace.shape[0], outcome);
  }
  return result(call, status);
}

static int32_t trsm(const rondo_kernel_call* call) {
  const cholesky_gpu* gpu = call->user_data;
  const matrix l = argument(call, 0);
  const matrix b = argument(call, 1);
  int status = gpu->call.cublasSetStream_v2(gpu->blas, call->stream);
  if (status == 0) {
    status = gpu->call.cublasDtrsm_v2(gpu->blas, SIDE_LEFT, FILL_UPPER, OP_T, DIAG_NON_UNIT,
                                      b.columns, b.rows, &one, l.data, l.stride, b.data, b.stride);
  }
  return result(call, status);
}

static int32_t syrk(const rondo_kernel_call* call) {
  const cholesky_gpu* gpu = call->user_data;
  const matrix a = argument(call, 0);
  const matrix c = argument(call, 1);
  int status = gpu->call.cublasSetStream_v2(gpu->blas, call->stream);
  if (status == 0) {
    status = gpu->call.cublasDsyrk_v2(gpu->blas, FILL_UPPER, OP_T, a.rows, a.columns, &minus_one,
                                      a.data, a.stride, &one, c.data, c.stride);
  }
  return result(call, status);
}

static int32_t gemm(const rondo_kernel_call* call) {
  const cholesky_gpu* gpu = call->user_data;
  const matrix a = argument(call, 0);
  const matrix b = argument(call, 1);
  const matrix c = argument(call, 2);
  int status = gpu->call.cublasSetStream_v2(gpu->blas, call->stream);
  if (status == 0) {
    status =
        gpu->call.cublasDgemm_v2(gpu->blas, OP_T, OP_N, c.columns, c.rows, a.columns, &minus_one,
                                 b.data, b.stride, a.data, a.stride, &one, c.data, c.stride);
  }
  return result(call, status);
}

static rondo_tensor allocate_on_gpu(rondo_worker* worker, uint32_t dtype, int64_t count) {
  rondo_tensor out;
  rondo_error error;
  exit_on_error(rondo_malloc(worker, 1, dtype, 1, &count, &out, &error), &error);
  return out;
}

static int workspace_count(const cholesky_gpu* gpu, int order) {
  int count = 0;
  exit_on_library_error(
      gpu->call.cusolverDnDpotrf_bufferSize(gpu->solver, FILL_UPPER, order, NULL, order, &count),
      "cusolverDnDpotrf_bufferSize");
  return count > 1 ? count : 1;
}

cholesky_gpu* cholesky_gpu_create(rondo_worker* worker, int64_t n, int64_t tile) {
  cholesky_gpu* gpu = allocate(1, sizeof *gpu);
  gpu->worker = worker;
  gpu->call = load_gpu_libraries();
  exit_on_library_error(gpu->call.cublasCreate_v2(&gpu->blas), "cublasCreate");
  exit_on_library_error(gpu->call.cusolverDnCreate(&gpu->solver), "cusolverDnCreate");

  const int for_first = workspace_count(gpu, (int)(tile < n ? tile : n));
  const int for_last = workspace_count(gpu, (int)((n - 1) % tile + 1));
  gpu->workspace = allocate_on_gpu(worker, RONDO_F64, for_first > for_last ? for_first : for_last);
  gpu->outcomes = allocate_on_gpu(worker, RONDO_I32, (n + tile - 1) / tile);

  const rondo_kernel_fn on_stream[KERNEL_COUNT] = {
      [POTRF] = potrf, [TRSM] = trsm, [SYRK] = syrk, [GEMM] = gemm};
  for (int kernel = 0; kernel < KERNEL_COUNT; ++kernel) {
    gpu->kernels[kernel] = (rondo_kernel_desc){.struct_size = sizeof(rondo_kernel_desc),
                                               .name = cholesky_callable.kernels[kernel].name,
                                               .stream_fn = on_stream[kernel],
                                               .user_data = gpu};
  }
  return gpu;
}

rondo_callable_desc cholesky_gpu_callable(const cholesky_gpu* gpu) {
  rondo_callable_desc callable = cholesky_callable;
  callable.kernels = gpu->kernels;
  return callable;
}

int cholesky_gpu_succeeded(const cholesky_gpu* gpu) {
  const int64_t count = gpu->outcomes.shape[0];
  int* outcomes = allocate(count, sizeof *outcomes);
  rondo_tensor here;
  rondo_error error;
  rondo_tensor_wrap(&here, outcomes, RONDO_I32, 1, &count);
  exit_on_error(rondo_copy(gpu->worker, &here, &gpu->outcomes, &error), &error);
  int succeeded = 1;
  for (int64_t tile = 0; tile < count; ++tile) succeeded &= outcomes[tile] == 0;
  free(outcomes);
  return succeeded;
}

void cholesky_gpu_destroy(cholesky_gpu* gpu) {
  gpu->call.cusolverDnDestroy(gpu->solver);
  gpu->call.cublasDestroy_v2(gpu->blas);
  rondo_free(gpu->worker, &gpu->workspace, NULL);
  rondo_free(gpu->worker, &gpu->outcomes, NULL);
  free(gpu);
}
