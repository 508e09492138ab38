/* c = a + b, one task for each chunk. */
#include <rondo/rondo.h>
#include <stdio.h>

enum { N = 4096, CHUNK = 512 };
static float a[N], b[N], c[N];

static int32_t add(const rondo_kernel_call* call) {
  const rondo_arg* arg = call->args.tensors;
  const float *x = arg[0].tensor->data, *y = arg[1].tensor->data;
  float* sum = arg[2].tensor->data;
  for (int64_t i = 0; i < arg[2].tensor->shape[0]; ++i) sum[i] = x[i] + y[i];
  return 0;
}

/* Sequential code. Rondo orders the tasks whose views overlap, and runs the rest in parallel. */
static int32_t orchestrate(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  rondo_tensor part[3];
  const rondo_arg uses[] = {{part, RONDO_IN, 0}, {part + 1, RONDO_IN, 0}, {part + 2, RONDO_OUT, 0}};
  const rondo_task task = {.struct_size = sizeof task, .kernel = 0, .args = {uses, NULL, 3, 0}};
  for (int64_t i = 0; i < N; i += CHUNK) {
    for (int t = 0; t < 3; ++t)
      rondo_tensor_slice(&part[t], args->tensors[t].tensor, 0, i, i + CHUNK, 1);
    rondo_submit(orch, &task, NULL); /* A refusal fails the run, so there is nothing to check. */
  }
  return 0;
}

int main(void) {
  for (int i = 0; i < N; ++i) a[i] = (float)i, b[i] = 2 * a[i];
  float* const arrays[] = {a, b, c};
  rondo_tensor all[3];
  for (int t = 0; t < 3; ++t) rondo_tensor_wrap(&all[t], arrays[t], RONDO_F32, 1, (int64_t[]){N});
  const rondo_arg uses[] = {{all, RONDO_IN, 0}, {all + 1, RONDO_IN, 0}, {all + 2, RONDO_OUT, 0}};
  const rondo_kernel_desc kernel = {.struct_size = sizeof kernel, .name = "add", .fn = add};
  const rondo_callable_desc desc = {.struct_size = sizeof desc,
                                    .orchestration = orchestrate,
                                    .kernels = &kernel,
                                    .kernel_count = 1};

  rondo_worker* worker = NULL;
  rondo_callable* callable = NULL;
  rondo_error error;
  int failed = rondo_worker_create(NULL, &worker, &error) ||
               rondo_bind_callable(worker, &desc, &callable, &error) ||
               rondo_run_prepared(callable, &(rondo_args){uses, NULL, 3, 0}, NULL, NULL, &error);
  rondo_unbind_callable(callable);
  rondo_worker_destroy(worker);
  for (int i = 0; i < N; ++i) failed |= c[i] != a[i] + b[i];
  puts(error.status ? error.message : failed ? "wrong result" : "c = a + b: correct");
  return failed;
}
