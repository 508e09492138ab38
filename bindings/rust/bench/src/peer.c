/* What main.rs does, in C. The scalars are the task count, the kernel, and whether to slice. */
#include <rondo/rondo.h>

enum { PARTS = 64 };

static int32_t empty(const rondo_kernel_call* call) {
  (void)call;
  return 0;
}

static int32_t add(const rondo_kernel_call* call) {
  const rondo_arg* arg = call->args.tensors;
  const float *x = arg[0].tensor->data, *y = arg[1].tensor->data;
  float* sum = arg[2].tensor->data;
  for (int64_t i = 0; i < arg[2].tensor->shape[0]; ++i) sum[i] = x[i] + y[i];
  return 0;
}

static rondo_status cut(rondo_tensor* parts, const rondo_args* args, int64_t part) {
  const int64_t size = args->tensors[0].tensor->shape[0] / PARTS;
  rondo_status status = RONDO_OK;
  for (int t = 0; t < 3; ++t) {
    status |= rondo_tensor_slice(&parts[t], args->tensors[t].tensor, 0, part * size,
                                 (part + 1) * size, 1);
  }
  return status;
}

static int32_t orchestrate(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  const uint64_t tasks = args->scalars[0], slices = args->scalars[2];
  rondo_tensor ready[PARTS][3];
  for (int64_t part = 0; part < PARTS; ++part) cut(ready[part], args, part);
  rondo_arg uses[] = {{NULL, RONDO_IN, 0}, {NULL, RONDO_IN, 0}, {NULL, RONDO_OUT, 0}};
  const rondo_task task = {
      .struct_size = sizeof task, .kernel = (uint32_t)args->scalars[1], .args = {uses, NULL, 3, 0}};
  for (uint64_t i = 0; i < tasks; ++i) {
    rondo_tensor fresh[3];
    if (slices && cut(fresh, args, (int64_t)(i % PARTS))) return 1;
    for (int t = 0; t < 3; ++t) uses[t].tensor = slices ? &fresh[t] : &ready[i % PARTS][t];
    if (rondo_submit(orch, &task, NULL)) return 1;
  }
  return 0;
}

static const rondo_kernel_desc kernels[] = {{.struct_size = sizeof kernels[0], .fn = empty},
                                            {.struct_size = sizeof kernels[0], .fn = add}};

const rondo_callable_desc peer = {.struct_size = sizeof peer,
                                  .orchestration = orchestrate,
                                  .kernels = kernels,
                                  .kernel_count = 2};
