#include "heat.h"

#include <string.h>

void diffuse(const double* from, double* to, int64_t rows, int64_t columns, int64_t stride,
             double rate) {
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = row * stride; i < row * stride + columns; ++i) {
      const double around = from[i - stride] + from[i + stride] + from[i - 1] + from[i + 1];
      to[i] = from[i] + rate * (around - 4 * from[i]);
    }
  }
}

/* Reads a tile with its halo of one cell, and writes the tile. */
static int32_t step_tile(const rondo_kernel_call* call) {
  const rondo_tensor* halo = call->args.tensors[0].tensor;
  const rondo_tensor* tile = call->args.tensors[1].tensor;
  const int64_t stride = tile->strides[0];
  double rate = 0;
  memcpy(&rate, &call->run_scalars[0], sizeof rate);
  diffuse((const double*)halo->data + stride + 1, tile->data, tile->shape[0], tile->shape[1],
          stride, rate);
  return 0;
}

static int32_t step(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  const rondo_tensor* from = args->tensors[0].tensor;
  const rondo_tensor* to = args->tensors[1].tensor;
  const int64_t n = from->shape[0] - 2;
  const int64_t side = (int64_t)args->scalars[0];
  rondo_tensor halo;
  rondo_tensor tile;
  const rondo_arg uses[] = {{&halo, RONDO_IN, 0}, {&tile, RONDO_OUT, 0}};
  const rondo_task task = {.struct_size = sizeof task, .args = {uses, NULL, 2, 0}};
  for (int64_t i = 0; i < n; i += side) {
    for (int64_t j = 0; j < n; j += side) {
      const int64_t rows = n - i < side ? n - i : side;
      const int64_t columns = n - j < side ? n - j : side;
      rondo_tensor_view(&halo, from, (int64_t[]){i, j}, (int64_t[]){rows + 2, columns + 2});
      rondo_tensor_view(&tile, to, (int64_t[]){i + 1, j + 1}, (int64_t[]){rows, columns});
      rondo_submit(orch, &task, NULL);
    }
  }
  return 0;
}

static const rondo_kernel_desc kernel = {
    .struct_size = sizeof kernel, .name = "step_tile", .fn = step_tile};

const rondo_callable_desc heat_callable = {
    .struct_size = sizeof(rondo_callable_desc),
    .flags = RONDO_CALLABLE_STATIC_GRAPH,
    .name = "heat",
    .orchestration = step,
    .kernels = &kernel,
    .kernel_count = 1,
};
