/* The C side of compare.py: the same kernel and graph, and a caller that is not Python. */
#include <rondo/plugin.h>
#include <time.h>

static int32_t mean(const rondo_kernel_call* call) {
  const rondo_arg* arg = call->args.tensors;
  const double *a = arg[0].tensor->data, *b = arg[1].tensor->data;
  double* c = arg[2].tensor->data;
  for (int64_t i = 0; i < arg[2].tensor->shape[0]; ++i) c[i] = (a[i] + b[i]) / 2;
  return 0;
}

/* The grid is [2, width, length], and the scalar is the number of steps. */
static int32_t stencil(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  const rondo_tensor* grid = args->tensors[0].tensor;
  const int64_t width = grid->shape[1], length = grid->shape[2];
  rondo_tensor cell[3] = {*grid};
  cell[0].ndim = 1, cell[0].shape[0] = length, cell[0].strides[0] = 1;
  cell[2] = cell[1] = cell[0];
  const rondo_arg uses[] = {{cell, RONDO_IN, 0}, {cell + 1, RONDO_IN, 0}, {cell + 2, RONDO_OUT, 0}};
  const rondo_task task = {.struct_size = sizeof task, .args = {uses, NULL, 3, 0}};
  for (uint64_t step = 0; step < args->scalars[0]; ++step) {
    double* from = (double*)grid->data + step % 2 * width * length;
    double* to = (double*)grid->data + (step + 1) % 2 * width * length;
    for (int64_t i = 0; i < width; ++i) {
      cell[0].data = from + i * length;
      cell[1].data = from + (i + 1) % width * length;
      cell[2].data = to + i * length;
      if (rondo_submit(orch, &task, NULL) != RONDO_OK) return 0;
    }
  }
  return 0;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* The seconds that `count` runs take, or -1. */
__attribute__((visibility("default"))) double time_runs(rondo_callable* callable,
                                                        const rondo_tensor* grid, uint64_t steps,
                                                        uint64_t count) {
  const rondo_args args = {&(rondo_arg){grid, RONDO_INOUT, 0}, &steps, 1, 1};
  const double start = now();
  for (uint64_t i = 0; i < count; ++i) {
    if (rondo_run_prepared(callable, &args, NULL, NULL, NULL) != RONDO_OK) return -1;
  }
  return now() - start;
}

static const rondo_kernel_desc kernel = {.struct_size = sizeof kernel, .name = "mean", .fn = mean};
static const rondo_callable_desc desc = {.struct_size = sizeof desc,
                                         .name = "stencil",
                                         .orchestration = stencil,
                                         .kernels = &kernel,
                                         .kernel_count = 1};

RONDO_PLUGIN_CALLABLES(&desc);
