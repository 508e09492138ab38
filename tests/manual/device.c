/* The program of the devices page, on the simulator. */
#include <rondo/rondo.h>
#include <stdio.h>

enum { N = 1024, STEPS = 10 };
static double x[N];

/* Runs on the host. On a GPU it would launch its work on call->stream, and return at once. The
 * simulator calls it when the modelled device gets to it, so here it can compute directly. */
static int32_t double_on_device(const rondo_kernel_call* call) {
  const rondo_tensor* view = call->args.tensors[0].tensor;
  for (int64_t i = 0; i < view->shape[0]; ++i) ((double*)view->data)[i * view->strides[0]] *= 2;
  return 0;
}

static int32_t orchestrate(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  const rondo_task task = {.struct_size = sizeof task, .args = *args};
  for (int step = 0; step < STEPS; ++step) rondo_submit(orch, &task, NULL);
  return 0;
}

int main(void) {
  const rondo_worker_options options = {.struct_size = sizeof options, .device_count = 1};
  const rondo_kernel_desc kernel = {
      .struct_size = sizeof kernel, .name = "double", .stream_fn = double_on_device};
  const rondo_callable_desc desc = {.struct_size = sizeof desc,
                                    .orchestration = orchestrate,
                                    .kernels = &kernel,
                                    .kernel_count = 1};
  for (int i = 0; i < N; ++i) x[i] = i;
  rondo_tensor all;
  rondo_tensor_wrap(&all, x, RONDO_F64, 1, (int64_t[]){N});
  const rondo_arg use = {&all, RONDO_INOUT, 0};

  rondo_worker* worker = NULL;
  rondo_callable* callable = NULL;
  rondo_run_stats stats = {.struct_size = sizeof stats};
  rondo_error error;
  int failed = rondo_worker_create(&options, &worker, &error) ||
               rondo_bind_callable(worker, &desc, &callable, &error) ||
               rondo_run_prepared(callable, &(rondo_args){&use, NULL, 1, 0}, NULL, &stats, &error);
  rondo_unbind_callable(callable);
  rondo_worker_destroy(worker);
  if (failed) puts(error.message);
  for (int i = 0; i < N; ++i) failed |= x[i] != (double)(i << STEPS);
  return failed || stats.bytes_to_devices != sizeof x;
}
