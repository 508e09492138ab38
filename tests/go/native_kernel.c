#include <rondo/kernel.h>

/* Adds the int32_t at `user_data` to the first element. */
int32_t add_user_data(const rondo_kernel_call* call) {
  *(int32_t*)call->args.tensors[0].tensor->data += *(const int32_t*)call->user_data;
  return 0;
}
