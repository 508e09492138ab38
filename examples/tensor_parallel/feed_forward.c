/* The plugin: y = relu(x * up) * down on one chip, for whichever rows and hidden units it is given.
 */
#include <rondo/plugin.h>

enum { ROWS_A_TASK = 8 };

/* t2 = t0 * t1, and no less than 0 if s0 is set. */
static int32_t multiply(const rondo_kernel_call* call) {
  const rondo_arg* arg = call->args.tensors;
  const rondo_tensor *a = arg[0].tensor, *b = arg[1].tensor, *c = arg[2].tensor;
  for (int64_t i = 0; i < c->shape[0]; ++i) {
    float* row = (float*)c->data + i * c->strides[0];
    for (int64_t j = 0; j < c->shape[1]; ++j) row[j] = 0;
    for (int64_t k = 0; k < a->shape[1]; ++k) {
      const float factor = ((const float*)a->data)[i * a->strides[0] + k];
      const float* other = (const float*)b->data + k * b->strides[0];
      for (int64_t j = 0; j < c->shape[1]; ++j) row[j] += factor * other[j];
    }
    for (int64_t j = 0; call->args.scalars[0] && j < c->shape[1]; ++j)
      row[j] = row[j] > 0 ? row[j] : 0;
  }
  return 0;
}

static void submit_product(rondo_orch* orch, const rondo_tensor* a, const rondo_tensor* b,
                           const rondo_tensor* c, uint64_t rectifies) {
  const rondo_arg uses[] = {{a, RONDO_IN, 0}, {b, RONDO_IN, 0}, {c, RONDO_OUT, 0}};
  rondo_submit(orch,
               &(rondo_task){.struct_size = sizeof(rondo_task), .args = {uses, &rectifies, 3, 1}},
               NULL);
}

/* The tensors are x, up, down and y. */
static int32_t on_chip(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  const rondo_arg* arg = args->tensors;
  const int64_t rows = arg[0].tensor->shape[0];
  for (int64_t first = 0; first < rows; first += ROWS_A_TASK) {
    const int64_t end = first + ROWS_A_TASK < rows ? first + ROWS_A_TASK : rows;
    rondo_tensor x, hidden, y;
    rondo_tensor_slice(&x, arg[0].tensor, 0, first, end, 1);
    rondo_tensor_slice(&y, arg[3].tensor, 0, first, end, 1);
    rondo_scope_begin(orch, 0);
    rondo_alloc(orch, RONDO_F32, 2, (int64_t[]){end - first, arg[1].tensor->shape[1]}, &hidden);
    submit_product(orch, &x, arg[1].tensor, &hidden, 1);
    submit_product(orch, &hidden, arg[2].tensor, &y, 0);
    rondo_scope_end(orch);
  }
  return 0;
}

/* A pod's task runs on a host, which here hands it to a chip. */
static int32_t on_host(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  return rondo_submit(orch, &(rondo_task){.struct_size = sizeof(rondo_task), .args = *args}, NULL);
}

static const rondo_kernel_desc product = {
    .struct_size = sizeof product, .name = "multiply", .fn = multiply};
static const rondo_callable_desc chip = {.struct_size = sizeof chip,
                                         .flags = RONDO_CALLABLE_STATIC_GRAPH,
                                         .name = "on_chip",
                                         .orchestration = on_chip,
                                         .kernels = &product,
                                         .kernel_count = 1};
static const rondo_kernel_desc any_chip = {
    .struct_size = sizeof any_chip, .name = "on_chip", .child = &chip};
static const rondo_callable_desc host = {.struct_size = sizeof host,
                                         .name = "on_host",
                                         .orchestration = on_host,
                                         .kernels = &any_chip,
                                         .kernel_count = 1};

RONDO_PLUGIN_CALLABLES(&chip, &host);
