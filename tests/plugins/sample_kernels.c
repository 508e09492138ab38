/* A source file that knows nothing of plugins. */
#include "sample_kernels.h"

int32_t double_row(const rondo_kernel_call* call) {
  const rondo_tensor* row = call->args.tensors[0].tensor;
  int32_t* values = row->data;
  for (int64_t i = 0; i < row->shape[0]; ++i) {
    if (values[i] < 0) return rondo_kernel_fail(call, 7, "a negative value");
    values[i] *= 2;
  }
  return 0;
}
