#include "bridge.h"

#include "_cgo_export.h"

/* The callbacks that this thread is in; they nest when one submits, waits or runs. */
typedef struct frame {
  const rondo_worker* worker;
  uintptr_t orchestrating;       /* The run's handle, in an orchestration. */
  const rondo_kernel_call* call; /* In a kernel on a core. */
  const struct frame* outer;
} frame;

static _Thread_local const frame* innermost;

static uintptr_t enter(frame* here, const bridge_run* run) {
  *here = (frame){run->worker, 0, NULL, innermost};
  innermost = here;
  return run->handle;
}

static const bridge_run* run_of(const rondo_kernel_call* call) {
  const bridge_kernel_data* kernel = call->user_data;
  return call->run_data != NULL ? call->run_data : kernel->callables_run;
}

uintptr_t bridge_orchestrating(void) { return innermost == NULL ? 0 : innermost->orchestrating; }

const rondo_kernel_call* bridge_innermost_call(void) {
  return innermost == NULL ? NULL : innermost->call;
}

bool bridge_is_inside(const rondo_worker* worker) {
  const frame* at = innermost;
  while (at != NULL && at->worker != worker) at = at->outer;
  return at != NULL;
}

int32_t bridge_orchestration(rondo_orch* orch, const rondo_args* args, void* user_data) {
  const bridge_run* own = rondo_orch_run_data(orch);
  frame here;
  here.orchestrating = enter(&here, own != NULL ? own : user_data);
  const int32_t code = rondoGoOrchestration(here.orchestrating, orch, (rondo_args*)args);
  innermost = here.outer;
  return code;
}

int32_t bridge_kernel(const rondo_kernel_call* call) {
  frame here;
  const uintptr_t run = enter(&here, run_of(call));
  here.call = call;
  const int32_t code = rondoGoKernel(run, (rondo_kernel_call*)call);
  innermost = here.outer;
  return code;
}

int32_t bridge_device_kernel(const rondo_kernel_call* call) {
  frame here;
  const int32_t code = rondoGoDeviceKernel(enter(&here, run_of(call)), (rondo_kernel_call*)call);
  innermost = here.outer;
  return code;
}

uint64_t bridge_cost(const rondo_kernel_call* call) {
  frame here;
  const uint64_t cost_ns = rondoGoCost(enter(&here, run_of(call)), (rondo_kernel_call*)call);
  innermost = here.outer;
  return cost_ns;
}

static rondo_status call_test(void* handle) {
  const frame here = {NULL, 0, NULL, innermost};
  innermost = &here;
  const rondo_status status = rondoGoPoll((uintptr_t)handle);
  innermost = here.outer;
  return status;
}

rondo_status bridge_poll(const rondo_kernel_call* call, uintptr_t handle) {
  return rondo_kernel_poll(call, call_test, (void*)handle);
}

static void tell_of_end(void* run, rondo_status how) {
  frame here;
  rondoGoDone(enter(&here, run), how);
  innermost = here.outer;
}

void bridge_set_on_done(rondo_call_config* config, bridge_run* run) {
  config->on_done = tell_of_end;
  config->done_data = run;
}

static void call_thread_hook(void* handle, uint32_t core, int32_t starting) {
  rondoGoThread((uintptr_t)handle, core, starting);
}

void bridge_set_thread_hook(rondo_worker_options* options, uintptr_t handle) {
  options->on_thread = call_thread_hook;
  options->thread_context = (void*)handle;
}

static void write_line(const char* line, size_t length, void* handle) {
  rondoGoLog((uintptr_t)handle, (char*)line, length);
}

static void release_log(void* handle) { rondoGoReleaseLog((uintptr_t)handle); }

rondo_status bridge_set_log(uintptr_t handle) {
  if (handle == 0) return rondo_log_set_callback(NULL, NULL, NULL);
  return rondo_log_set_callback(write_line, (void*)handle, release_log);
}

static rondo_tensor joined(bridge_view view) {
  view.layout.data = (void*)view.address;
  return view.layout;
}

static bridge_view split(rondo_tensor tensor) {
  bridge_view view = {tensor, (uintptr_t)tensor.data};
  view.layout.data = NULL;
  return view;
}

bridge_view bridge_wrap(uintptr_t address, uint32_t dtype, uint32_t ndim, bridge_extents shape) {
  rondo_tensor tensor;
  rondo_tensor_wrap(&tensor, (void*)address, dtype, ndim, shape.at);
  return split(tensor);
}

bridge_view bridge_box(bridge_view in, bridge_extents offsets, bridge_extents shape) {
  rondo_tensor tensor = joined(in);
  rondo_tensor_view(&tensor, &tensor, offsets.at, shape.at);
  return split(tensor);
}

bridge_view bridge_slice(bridge_view in, uint32_t dim, int64_t start, int64_t stop, int64_t step) {
  rondo_tensor tensor = joined(in);
  rondo_tensor_slice(&tensor, &tensor, dim, start, stop, step);
  return split(tensor);
}

bridge_view bridge_transpose(bridge_view in, uint32_t dim_a, uint32_t dim_b) {
  rondo_tensor tensor = joined(in);
  rondo_tensor_transpose(&tensor, &tensor, dim_a, dim_b);
  return split(tensor);
}

bridge_view bridge_reshape(bridge_view in, uint32_t ndim, bridge_extents shape) {
  rondo_tensor tensor = joined(in);
  rondo_tensor_reshape(&tensor, &tensor, ndim, shape.at);
  return split(tensor);
}
