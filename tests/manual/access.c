/* Strips that commute, a sum by reduction, and a window that slides in a small heap. */
#include "../minimal/check.h"

enum { STRIP = 16, NODES = 8 * STRIP + 1, WINDOW = 4, STEPS = 100 };
enum { ADD, SUM, FILL };

static double* data_of(const rondo_kernel_call* call, int index) {
  return call->args.tensors[index].tensor->data;
}

static int32_t add(const rondo_kernel_call* call) {
  for (int i = 0; i <= STRIP; ++i) data_of(call, 0)[i] += 1;
  return 0;
}

static int32_t sum(const rondo_kernel_call* call) {
  for (int i = 0; i < STRIP; ++i) *data_of(call, 1) += data_of(call, 0)[i];
  return 0;
}

static int32_t fill(const rondo_kernel_call* call) {
  for (int i = 0; i < STRIP; ++i) data_of(call, 0)[i] = 1;
  return 0;
}

static void assemble(rondo_orch* orch, const rondo_tensor* nodes) {
  rondo_tensor strip;
  const rondo_arg uses[] = {{&strip, RONDO_COMMUTE, 0}};
  const rondo_task task = {.struct_size = sizeof task, .kernel = ADD, .args = {uses, NULL, 1, 0}};
  for (int first = 0; first + STRIP < NODES; first += STRIP) {
    rondo_tensor_slice(&strip, nodes, 0, first, first + STRIP + 1, 1);
    rondo_submit(orch, &task, NULL);
  }
}

static void add_up(rondo_orch* orch, rondo_tensor block, const rondo_tensor* total) {
  const rondo_arg uses[] = {{&block, RONDO_IN, 0}, {total, RONDO_INTO_SUM, 0}};
  const rondo_task task = {.struct_size = sizeof task, .kernel = SUM, .args = {uses, NULL, 2, 0}};
  rondo_submit(orch, &task, NULL);
}

static void produce(rondo_orch* orch, const rondo_tensor* block) {
  const rondo_arg uses[] = {{block, RONDO_OUT, 0}};
  const rondo_task task = {.struct_size = sizeof task, .kernel = FILL, .args = {uses, NULL, 1, 0}};
  rondo_submit(orch, &task, NULL);
}

static void slide(rondo_orch* orch, const rondo_tensor* total) {
  rondo_tensor window[WINDOW];
  for (int step = 0; step < STEPS; ++step) {
    rondo_tensor* block = &window[step % WINDOW];
    if (step >= WINDOW) rondo_release(orch, block);
    rondo_alloc(orch, RONDO_F64, 1, (int64_t[]){STRIP}, block);
    produce(orch, block);
    if (step >= WINDOW) add_up(orch, window[(step + 1) % WINDOW], total);
  }
}

static int32_t orchestrate(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  assemble(orch, args->tensors[0].tensor);
  slide(orch, args->tensors[1].tensor);
  return 0;
}

int main(void) {
  static double nodes[NODES], total;
  rondo_tensor views[2];
  CHECK_OK(rondo_tensor_wrap(&views[0], nodes, RONDO_F64, 1, (int64_t[]){NODES}));
  CHECK_OK(rondo_tensor_wrap(&views[1], &total, RONDO_F64, 0, NULL));
  const rondo_arg uses[] = {{&views[0], RONDO_INOUT, 0}, {&views[1], RONDO_INOUT, 0}};
  const rondo_kernel_desc kernels[] = {{.struct_size = sizeof kernels[0], .fn = add},
                                       {.struct_size = sizeof kernels[0], .fn = sum},
                                       {.struct_size = sizeof kernels[0], .fn = fill}};
  const rondo_callable_desc desc = {.struct_size = sizeof desc,
                                    .orchestration = orchestrate,
                                    .kernels = kernels,
                                    .kernel_count = 3};
  const rondo_call_config config = {.struct_size = sizeof config, .runtime_env.ring_heap = {1024}};
  rondo_worker* worker;
  rondo_callable* callable;
  CHECK_OK(rondo_worker_create(NULL, &worker, &error));
  CHECK_OK(rondo_bind_callable(worker, &desc, &callable, &error));
  CHECK_OK(rondo_run_prepared(callable, &(rondo_args){uses, NULL, 2, 0}, &config, NULL, &error));
  CHECK((int)nodes[1] == 1 && (int)nodes[STRIP] == 2 && (int)total == (STEPS - WINDOW) * STRIP);
  rondo_unbind_callable(callable);
  return rondo_worker_destroy(worker);
}
