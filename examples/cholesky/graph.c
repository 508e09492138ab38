/* The textbook loop nest as tasks. Tiles are strided views of the one matrix: nothing is copied,
 * and no edge is named. */
#include "cholesky.h"

static const rondo_tensor* view(const rondo_kernel_call* call, int index) {
  return call->args.tensors[index].tensor;
}

static int32_t potrf(const rondo_kernel_call* call) {
  const rondo_tensor* a = view(call, 0);
  const int minor = tile_potrf((int)a->shape[0], a->data, (int)a->strides[0]);
  return minor ? rondo_kernel_fail(call, minor, "the matrix is not positive definite") : 0;
}

static int32_t trsm(const rondo_kernel_call* call) {
  const rondo_tensor* b = view(call, 1);
  tile_trsm((int)b->shape[0], (int)b->shape[1], view(call, 0)->data, b->data, (int)b->strides[0]);
  return 0;
}

static int32_t syrk(const rondo_kernel_call* call) {
  const rondo_tensor* a = view(call, 0);
  tile_syrk((int)a->shape[0], (int)a->shape[1], a->data, view(call, 1)->data, (int)a->strides[0]);
  return 0;
}

static int32_t gemm(const rondo_kernel_call* call) {
  const rondo_tensor* a = view(call, 0);
  const rondo_tensor* c = view(call, 2);
  tile_gemm((int)c->shape[0], (int)c->shape[1], (int)a->shape[1], a->data, view(call, 1)->data,
            c->data, (int)c->strides[0]);
  return 0;
}

/* The tile whose corner is (row, column); those at the matrix's edge may be narrower. */
static rondo_tensor tile(const rondo_tensor* matrix, int64_t side, int64_t row, int64_t column) {
  const int64_t n = matrix->shape[0];
  const int64_t corner[] = {row, column};
  const int64_t shape[] = {n - row < side ? n - row : side, n - column < side ? n - column : side};
  rondo_tensor out;
  rondo_tensor_view(&out, matrix, corner, shape);
  return out;
}

/* Submits a task that reads `a` and `b`, where given, and updates `target`. */
static void update(rondo_orch* orch, uint32_t kernel, const rondo_tensor* a, const rondo_tensor* b,
                   const rondo_tensor* target) {
  rondo_arg uses[3];
  uint32_t count = 0;
  if (a) uses[count++] = (rondo_arg){a, RONDO_IN, 0};
  if (b) uses[count++] = (rondo_arg){b, RONDO_IN, 0};
  uses[count++] = (rondo_arg){target, RONDO_INOUT, 0};
  const rondo_task task = {
      .struct_size = sizeof task, .kernel = kernel, .args = {uses, NULL, count, 0}};
  rondo_submit(orch, &task, NULL);
}

static int32_t factorise(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  const rondo_tensor* matrix = args->tensors[0].tensor;
  const int64_t n = matrix->shape[0];
  const int64_t side = (int64_t)args->scalars[0];
  for (int64_t k = 0; k < n; k += side) {
    const rondo_tensor kk = tile(matrix, side, k, k);
    update(orch, POTRF, NULL, NULL, &kk);
    for (int64_t i = k + side; i < n; i += side) {
      const rondo_tensor ik = tile(matrix, side, i, k);
      update(orch, TRSM, &kk, NULL, &ik);
    }
    for (int64_t i = k + side; i < n; i += side) {
      const rondo_tensor ik = tile(matrix, side, i, k);
      const rondo_tensor ii = tile(matrix, side, i, i);
      update(orch, SYRK, &ik, NULL, &ii);
      for (int64_t j = k + side; j < i; j += side) {
        const rondo_tensor jk = tile(matrix, side, j, k);
        const rondo_tensor ij = tile(matrix, side, i, j);
        update(orch, GEMM, &ik, &jk, &ij);
      }
    }
  }
  return 0;
}

static const rondo_kernel_desc kernels[KERNEL_COUNT] = {
    [POTRF] = {.struct_size = sizeof(rondo_kernel_desc), .name = "potrf", .fn = potrf},
    [TRSM] = {.struct_size = sizeof(rondo_kernel_desc), .name = "trsm", .fn = trsm},
    [SYRK] = {.struct_size = sizeof(rondo_kernel_desc), .name = "syrk", .fn = syrk},
    [GEMM] = {.struct_size = sizeof(rondo_kernel_desc), .name = "gemm", .fn = gemm},
};

const rondo_callable_desc cholesky_callable = {
    .struct_size = sizeof(rondo_callable_desc),
    .name = "cholesky",
    .orchestration = factorise,
    .kernels = kernels,
    .kernel_count = KERNEL_COUNT,
};
