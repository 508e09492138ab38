/* Callables for the program's tests. Each hands all of its arguments to one kernel. */
#include <rondo/plugin.h>
#include <sched.h>
#include <stdio.h>

static int32_t submit_all(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  const rondo_task task = {.struct_size = sizeof task, .args = *args};
  return rondo_submit(orch, &task, NULL);
}

static int32_t keep(const rondo_kernel_call* call) {
  (void)call;
  return 0;
}

/* Adds scalar 0, a double, and scalar 1, an integer, to a vector of doubles. */
static int32_t add(const rondo_kernel_call* call) {
  const rondo_tensor* vector = call->args.tensors[0].tensor;
  double addend;
  memcpy(&addend, &call->args.scalars[0], sizeof addend);
  addend += (double)(int64_t)call->args.scalars[1];
  for (int64_t i = 0; i < vector->shape[0]; ++i) ((double*)vector->data)[i] += addend;
  return 0;
}

static int32_t fail(const rondo_kernel_call* call) {
  return rondo_kernel_fail(call, 7, "singular");
}

static int32_t linger(const rondo_kernel_call* call) {
  puts("started");
  (void)fflush(stdout);
  while (!rondo_kernel_cancelled(call)) sched_yield();
  return 0;
}

#define CALLABLE(function)                                                                      \
  static const rondo_kernel_desc function##_kernel = {                                          \
      .struct_size = sizeof(rondo_kernel_desc), .name = #function "_kernel", .fn = (function)}; \
  static const rondo_callable_desc function##_callable = {                                      \
      .struct_size = sizeof(rondo_callable_desc),                                               \
      .name = #function,                                                                        \
      .orchestration = submit_all,                                                              \
      .kernels = &function##_kernel,                                                            \
      .kernel_count = 1}

CALLABLE(keep);
CALLABLE(add);
CALLABLE(fail);
CALLABLE(linger);
RONDO_PLUGIN_CALLABLES(&keep_callable, &add_callable, &fail_callable, &linger_callable);
