/* Callables for the program's tests. Most hand their arguments to one
 * kernel. */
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

/* Scalar 0 steps, each a scope with two tasks and a temporary. They take turns among the elements
 * of a vector, so there are that many independent chains. */
static int32_t submit_steps(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  const rondo_tensor* vector = args->tensors[0].tensor;
  rondo_tensor state;
  rondo_tensor temporary;
  const rondo_arg first[] = {{&state, RONDO_IN, 0}, {&temporary, RONDO_OUT, 0}};
  const rondo_arg second[] = {{&temporary, RONDO_IN, 0}, {&state, RONDO_OUT, 0}};
  const rondo_task tasks[] = {
      {.struct_size = sizeof *tasks, .args = {first, NULL, 2, 0}},
      {.struct_size = sizeof *tasks, .kernel = 1, .args = {second, NULL, 2, 0}}};
  for (int64_t step = 0; step < (int64_t)args->scalars[0]; ++step) {
    const int64_t chain = step % vector->shape[0];
    rondo_tensor_slice(&state, vector, 0, chain, chain + 1, 1);
    rondo_scope_begin(orch, 0);
    if (rondo_alloc(orch, RONDO_F64, 1, (int64_t[]){32}, &temporary) != RONDO_OK) return 1;
    rondo_submit(orch, &tasks[0], NULL);
    rondo_submit(orch, &tasks[1], NULL);
    rondo_scope_end(orch);
  }
  return 0;
}

/* Scalar 0 phases on a vector. Each has scalar 1 tasks on elements of their own, and then a chain
 * of scalar 2 tasks. It holds scalar 4 bytes of heap. If scalar 3 is set, it ends in a rondo_wait;
 * the next phase has other elements, so nothing else orders the two. A last task reads them all.
 * Every task has scalar 5 blocks. */
static int32_t submit_phases(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  const rondo_tensor* vector = args->tensors[0].tensor;
  const int64_t width = (int64_t)args->scalars[1];
  rondo_tensor view;
  const rondo_arg use = {&view, RONDO_INOUT, 0};
  rondo_task task = {.struct_size = sizeof task, .args = {&use, NULL, 1, 0}};
  task.block_count = (uint32_t)args->scalars[5];
  for (int64_t phase = 0; phase < (int64_t)args->scalars[0]; ++phase) {
    const int64_t first = phase * (width + 1);
    const int64_t bytes = (int64_t)args->scalars[4];
    if (bytes != 0 && rondo_alloc(orch, RONDO_U8, 1, &bytes, &view) != RONDO_OK) return 1;
    for (int64_t at = 0; at < width + (int64_t)args->scalars[2]; ++at) {
      const int64_t element = first + (at < width ? at : width);
      rondo_tensor_slice(&view, vector, 0, element, element + 1, 1);
      rondo_submit(orch, &task, NULL);
    }
    rondo_tensor_slice(&view, vector, 0, first, first + width + 1, 1);
    if (args->scalars[3] != 0) rondo_wait(orch, &view, RONDO_IN);
  }
  view = *vector;
  task.kernel = 1;
  return rondo_submit(orch, &task, NULL);
}

/* Scalar 0 passes over a vector, in scalar 1 tiles. Each adds 1 on a device of the simulator. */
static int32_t submit_tiles(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  const rondo_tensor* vector = args->tensors[0].tensor;
  const int64_t size = vector->shape[0] / (int64_t)args->scalars[1];
  rondo_tensor tile;
  const rondo_arg use = {&tile, RONDO_INOUT, 0};
  const uint64_t addends[] = {0, 1};
  const rondo_task task = {.struct_size = sizeof task, .args = {&use, addends, 1, 2}};
  for (uint64_t pass = 0; pass < args->scalars[0]; ++pass) {
    for (int64_t first = 0; first < vector->shape[0]; first += size) {
      rondo_tensor_slice(&tile, vector, 0, first, first + size, 1);
      rondo_submit(orch, &task, NULL);
    }
  }
  return 0;
}

static const rondo_kernel_desc tile_kernel = {
    .struct_size = sizeof(rondo_kernel_desc), .name = "bump", .stream_fn = add};
static const rondo_callable_desc tiles_callable = {.struct_size = sizeof(rondo_callable_desc),
                                                   .name = "tiles",
                                                   .orchestration = submit_tiles,
                                                   .kernels = &tile_kernel,
                                                   .kernel_count = 1};

#define MARKUP "</script><!--<img src=x onerror=document.body.remove()>\"\\\n\x1b\xff@data@"
static const rondo_kernel_desc step_kernels[] = {
    {.struct_size = sizeof(rondo_kernel_desc), .name = "produce", .fn = keep},
    {.struct_size = sizeof(rondo_kernel_desc), .name = MARKUP, .fn = keep}};
static const rondo_callable_desc steps_callable = {.struct_size = sizeof(rondo_callable_desc),
                                                   .name = "steps <b>",
                                                   .orchestration = submit_steps,
                                                   .kernels = step_kernels,
                                                   .kernel_count = 2};

static const rondo_callable_desc phases_callable = {.struct_size = sizeof(rondo_callable_desc),
                                                    .name = "phases",
                                                    .orchestration = submit_phases,
                                                    .kernels = step_kernels,
                                                    .kernel_count = 2};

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
RONDO_PLUGIN_CALLABLES(&keep_callable, &add_callable, &fail_callable, &linger_callable,
                       &steps_callable, &phases_callable, &tiles_callable);
