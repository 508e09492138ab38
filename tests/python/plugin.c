/* Native kernels and orchestrations for the Python tests and benchmark. */
#include <rondo/plugin.h>
#include <sched.h>
#include <stdatomic.h>

#define EXPORTED __attribute__((visibility("default")))

/* A foreign kernel. */
EXPORTED void scale(double factor, double* values, int64_t count) {
  for (int64_t i = 0; i < count; ++i) values[i] *= factor;
}

EXPORTED void await_value(_Atomic int32_t* word, int32_t value) {
  while (*word != value) sched_yield();
}

EXPORTED void open_and_await(_Atomic int32_t* gate, _Atomic int32_t* word, int32_t value) {
  *gate = 1;
  await_value(word, value);
}

/* Adds the double at `user_data` to an element. */
EXPORTED int32_t add_user_data(const rondo_kernel_call* call) {
  *(double*)call->args.tensors[0].tensor->data += *(const double*)call->user_data;
  return 0;
}

/* Counts its calls in an i32, which another thread watches. */
static int32_t count(const rondo_kernel_call* call) {
  atomic_fetch_add((_Atomic int32_t*)call->args.tensors[0].tensor->data, 1);
  return 0;
}

/* Sets an i32 to say that it has begun, and lasts until the run is stopped. */
static int32_t endless(const rondo_kernel_call* call) {
  count(call);
  while (!rondo_kernel_cancelled(call)) sched_yield();
  return 0;
}

static int32_t refuse(const rondo_kernel_call* call) {
  return rondo_kernel_fail(call, 7, "not today");
}

static int32_t add(const rondo_kernel_call* call) {
  const rondo_arg* arg = call->args.tensors;
  *(double*)arg[2].tensor->data = *(double*)arg[0].tensor->data + *(double*)arg[1].tensor->data;
  return 0;
}

/* Stores the double at `run_data`, times the first run scalar. */
static int32_t report(const rondo_kernel_call* call) {
  double factor;
  memcpy(&factor, call->run_scalars, sizeof factor);
  *(double*)call->args.tensors[0].tensor->data = *(const double*)call->run_data * factor;
  return 0;
}

#define KERNEL(function) \
  { .struct_size = sizeof(rondo_kernel_desc), .name = #function, .fn = (function) }
static const rondo_kernel_desc kernels[] = {KERNEL(count), KERNEL(endless), KERNEL(refuse),
                                            KERNEL(add), KERNEL(report)};

/* Submits the kernel that the first scalar numbers, on all the tensors. */
static int32_t submit_one(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  const rondo_task task = {
      .struct_size = sizeof task, .kernel = (uint32_t)args->scalars[0], .args = *args};
  rondo_submit(orch, &task, NULL);
  return 0;
}

static const rondo_callable_desc one = {.struct_size = sizeof one,
                                        .name = "one",
                                        .orchestration = submit_one,
                                        .kernels = kernels,
                                        .kernel_count = sizeof kernels / sizeof *kernels};

RONDO_PLUGIN_CALLABLES(&one);
