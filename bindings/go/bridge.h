/* What the Go package needs in C: callbacks that C can point to, and views passed by value. */
#ifndef RONDO_GO_BRIDGE_H
#define RONDO_GO_BRIDGE_H

#include <rondo/rondo.h>
#include <stdbool.h>
#include <stdlib.h>

/* Names a run with Go callbacks. A run whose `run_data` is not NULL cannot reuse a CUDA graph. So
 * one run at a time uses its callable's, which is the orchestration's `user_data`. Only a run that
 * is started meanwhile points its `run_data` to one of its own. */
typedef struct bridge_run {
  uintptr_t handle; /* A cgo.Handle. */
  const rondo_worker* worker;
} bridge_run;

/* The `user_data` of a kernel with Go callbacks. */
typedef struct bridge_kernel_data {
  const bridge_run* callables_run;
  uint32_t index;
} bridge_kernel_data;

int32_t bridge_orchestration(rondo_orch* orch, const rondo_args* args, void* user_data);
int32_t bridge_kernel(const rondo_kernel_call* call);
int32_t bridge_device_kernel(const rondo_kernel_call* call);
uint64_t bridge_cost(const rondo_kernel_call* call);

/* Sets `on_thread` to call the function of that cgo.Handle. */
void bridge_set_thread_hook(rondo_worker_options* options, uintptr_t handle);

/* Sets `on_done` to tell that run. */
void bridge_set_on_done(rondo_call_config* config, bridge_run* run);

/* rondo_kernel_poll, for the test of that cgo.Handle. */
rondo_status bridge_poll(const rondo_kernel_call* call, uintptr_t handle);

/* The call if this thread's innermost callback is a kernel on a core, or else NULL. */
const rondo_kernel_call* bridge_innermost_call(void);

/* Whether this thread is in a callback of the worker, where waiting for its runs would not end. */
bool bridge_is_inside(const rondo_worker* worker);

/* The run's handle if this thread's innermost callback is an orchestration, or else 0. */
uintptr_t bridge_orchestrating(void);

/* Sends spans to the io.Writer of that cgo.Handle, or to stderr for 0. */
rondo_status bridge_set_log(uintptr_t handle);

/* A view for arithmetic alone. Its address is a number, so that Go memory needs no pin. */
typedef struct bridge_view {
  rondo_tensor layout; /* `data` is NULL. A refusal zeroes it all. */
  uintptr_t address;
} bridge_view;

typedef struct bridge_extents {
  int64_t at[RONDO_MAX_DIMS];
} bridge_extents;

bridge_view bridge_wrap(uintptr_t address, uint32_t dtype, uint32_t ndim, bridge_extents shape);
bridge_view bridge_box(bridge_view in, bridge_extents offsets, bridge_extents shape);
bridge_view bridge_slice(bridge_view in, uint32_t dim, int64_t start, int64_t stop, int64_t step);
bridge_view bridge_transpose(bridge_view in, uint32_t dim_a, uint32_t dim_b);
bridge_view bridge_reshape(bridge_view in, uint32_t ndim, bridge_extents shape);

#endif
