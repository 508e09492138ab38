/* The tutorial's program: divides each row of a matrix by its sum. */
#include <inttypes.h>
#include <rondo/rondo.h>
#include <stdio.h>

static int32_t sum_row(const rondo_kernel_call* call) {
  const rondo_tensor* row = call->args.tensors[0].tensor;
  const double* values = row->data;
  double* sum = call->args.tensors[1].tensor->data;
  *sum = 0;
  for (int64_t i = 0; i < row->shape[1]; ++i) *sum += values[i * row->strides[1]];
  return *sum != 0 ? 0 : rondo_kernel_fail(call, 1, "the row sums to zero");
}

static int32_t divide_row(const rondo_kernel_call* call) {
  const rondo_tensor* row = call->args.tensors[0].tensor;
  double* values = row->data;
  const double* sum = call->args.tensors[1].tensor->data;
  for (int64_t i = 0; i < row->shape[1]; ++i) values[i * row->strides[1]] /= *sum;
  return 0;
}

enum { SUM, DIVIDE };
static const rondo_kernel_desc kernels[] = {
    [SUM] = {.struct_size = sizeof *kernels, .name = "sum", .fn = sum_row},
    [DIVIDE] = {.struct_size = sizeof *kernels, .name = "divide", .fn = divide_row}};

static void submit(rondo_orch* orch, uint32_t kernel, const rondo_arg uses[2]) {
  const rondo_task task = {
      .struct_size = sizeof task, .kernel = kernel, .args = {uses, NULL, 2, 0}};
  rondo_submit(orch, &task, NULL);
}

static int32_t normalise(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  const rondo_tensor* matrix = args->tensors[0].tensor;
  for (int64_t i = 0; i < matrix->shape[0]; ++i) {
    rondo_tensor row, sum;
    rondo_tensor_slice(&row, matrix, 0, i, i + 1, 1);
    rondo_scope_begin(orch, 0);
    rondo_alloc(orch, RONDO_F64, 0, NULL, &sum);
    submit(orch, SUM, (rondo_arg[]){{&row, RONDO_IN, 0}, {&sum, RONDO_OUT, 0}});
    submit(orch, DIVIDE, (rondo_arg[]){{&row, RONDO_INOUT, 0}, {&sum, RONDO_IN, 0}});
    rondo_scope_end(orch);
  }
  return 0;
}

static void run(rondo_callable* callable, double values[2][2]) {
  rondo_tensor matrix;
  rondo_tensor_wrap(&matrix, values, RONDO_F64, 2, (int64_t[]){2, 2});
  const rondo_args args = {&(rondo_arg){&matrix, RONDO_INOUT, 0}, NULL, 1, 0};
  rondo_run_stats stats = {.struct_size = sizeof stats};
  rondo_error error;
  if (rondo_run_prepared(callable, &args, NULL, &stats, &error) != RONDO_OK) {
    printf("%s: %s\n", rondo_status_name(error.status), error.message);
    return;
  }
  printf("%g %g / %g %g from %" PRIu64 " tasks, %s\n", values[0][0], values[0][1], values[1][0],
         values[1][1], stats.task_count, stats.replayed ? "replayed" : "streamed");
}

int main(void) {
  const rondo_callable_desc desc = {.struct_size = sizeof desc,
                                    .flags = RONDO_CALLABLE_STATIC_GRAPH,
                                    .orchestration = normalise,
                                    .kernels = kernels,
                                    .kernel_count = 2};
  rondo_worker* worker = NULL;
  rondo_callable* callable = NULL;
  rondo_error error;
  if (rondo_worker_create(NULL, &worker, &error) == RONDO_OK &&
      rondo_bind_callable(worker, &desc, &callable, &error) == RONDO_OK) {
    run(callable, (double[2][2]){{1, 3}, {2, 2}});
    run(callable, (double[2][2]){{9, 1}, {1, 4}});
    run(callable, (double[2][2]){{1, 1}, {5, -5}});
  } else {
    fprintf(stderr, "%s\n", error.message);
  }
  rondo_unbind_callable(callable);
  rondo_worker_destroy(worker);
  return error.status;
}
