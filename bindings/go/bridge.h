/* What the Go package needs in C: callbacks that C can point to, and views passed by value. */
#ifndef RONDO_GO_BRIDGE_H
#define RONDO_GO_BRIDGE_H

#include <rondo/rondo.h>
#include <stdbool.h>
#include <stdlib.h>

/* The `run_data` of a run with Go callbacks. A kernel's `user_data` points to its index. */
typedef struct bridge_run {
  uintptr_t handle; /* A cgo.Handle. */
  const rondo_worker* worker;
} bridge_run;

int32_t bridge_orchestration(rondo_orch* orch, const rondo_args* args, void* user_data);
int32_t bridge_kernel(const rondo_kernel_call* call);
uint64_t bridge_cost(const rondo_kernel_call* call);

/* Whether this thread is in a callback of the worker, where waiting for its runs would not end. */
bool bridge_is_inside(const rondo_worker* worker);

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
