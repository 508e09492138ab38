/* A plugin: y = factor * x for contiguous f32 matrices. Its scalars are the rows a task takes, and
 * the factor. */
#include <rondo/plugin.h>

static int32_t multiply(const rondo_kernel_call* call) {
  const rondo_tensor* from = call->args.tensors[0].tensor;
  const float* x = from->data;
  float* y = call->args.tensors[1].tensor->data;
  double factor;
  memcpy(&factor, call->args.scalars, sizeof factor);
  for (int64_t i = 0; i < from->shape[0] * from->shape[1]; ++i) y[i] = (float)factor * x[i];
  return 0;
}

static int32_t submit_rows(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  const int64_t rows = args->tensors[0].tensor->shape[0], step = (int64_t)args->scalars[0];
  rondo_tensor part[2];
  const rondo_arg uses[] = {{part, RONDO_IN, 0}, {part + 1, RONDO_OUT, 0}};
  const rondo_task task = {.struct_size = sizeof task, .args = {uses, args->scalars + 1, 2, 1}};
  for (int64_t row = 0; row < rows; row += step) {
    for (int t = 0; t < 2; ++t)
      rondo_tensor_slice(&part[t], args->tensors[t].tensor, 0, row, row + step, 1);
    rondo_submit(orch, &task, NULL);
  }
  return 0;
}

static const rondo_kernel_desc kernels[] = {{.struct_size = sizeof *kernels, .fn = multiply}};

static const rondo_callable_desc scale = {.struct_size = sizeof scale,
                                          .name = "scale",
                                          .orchestration = submit_rows,
                                          .kernels = kernels,
                                          .kernel_count = 1};

RONDO_PLUGIN_CALLABLES(&scale);
