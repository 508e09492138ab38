/* Doubles a number and then adds one, in a manual scope. Scalar 0 says whether to name the edge. */
#include <rondo/plugin.h>

static int32_t step(const rondo_kernel_call* call) {
  double* value = call->args.tensors[0].tensor->data;
  *value = call->task == 1 ? *value * 2 : *value + 1;
  return 0;
}

static int32_t two_steps(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  rondo_task_id first = 0;
  rondo_task task = {.struct_size = sizeof task, .args = *args};
  rondo_scope_begin(orch, RONDO_SCOPE_MANUAL);
  rondo_submit(orch, &task, &first);
  task.after = &first;
  task.after_count = (uint32_t)args->scalars[0];
  return rondo_submit(orch, &task, NULL);
}

static const rondo_kernel_desc kernel = {.struct_size = sizeof kernel, .name = "step", .fn = step};
static const rondo_callable_desc callable = {.struct_size = sizeof callable,
                                             .name = "steps",
                                             .orchestration = two_steps,
                                             .kernels = &kernel,
                                             .kernel_count = 1};
RONDO_PLUGIN_CALLABLES(&callable);
