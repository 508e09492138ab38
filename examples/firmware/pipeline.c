#include "pipeline.h"

#include <string.h>

const int32_t low_pass_taps[TAPS] = {1, 6, 15, 20, 15, 6, 1};
uint32_t filter_tasks_by_core[MOST_CORES];

/* Each stage takes an input, an output and perhaps its state. */
static void* data(const rondo_kernel_call* call, int index) {
  return call->args.tensors[index].tensor->data;
}

static int32_t count_task(const rondo_kernel_call* call) {
  ++filter_tasks_by_core[call->core];
  return 0;
}

static int32_t remove_offset(const rondo_kernel_call* call) {
  const int16_t* in = data(call, 0);
  int32_t *out = data(call, 1), *scaled_offset = data(call, 2);
  for (int i = 0; i < BLOCK; ++i) {
    out[i] = in[i] - *scaled_offset / (1 << OFFSET_SHIFT);
    *scaled_offset += out[i];
  }
  return count_task(call);
}

static int32_t low_pass(const rondo_kernel_call* call) {
  const int32_t* in = data(call, 0);
  int32_t *out = data(call, 1), *recent = data(call, 2);
  for (int i = 0; i < BLOCK; ++i) {
    memmove(recent + 1, recent, (TAPS - 1) * sizeof *recent);
    recent[0] = in[i];
    int32_t sum = 0;
    for (int tap = 0; tap < TAPS; ++tap) sum += low_pass_taps[tap] * recent[tap];
    out[i] = sum / TAP_SUM;
  }
  return count_task(call);
}

static int32_t decimate(const rondo_kernel_call* call) {
  const int32_t* in = data(call, 0);
  int16_t* out = data(call, 1);
  for (int i = 0; i < BLOCK / DECIMATION; ++i) {
    const int32_t value = in[i * DECIMATION];
    out[i] = (int16_t)(value > INT16_MAX ? INT16_MAX : value < INT16_MIN ? INT16_MIN : value);
  }
  return count_task(call);
}

enum { ACQUIRE, REMOVE_OFFSET, LOW_PASS, DECIMATE, KERNEL_COUNT };

static void submit_stage(rondo_orch* orch, uint32_t kernel, const rondo_tensor* in,
                         const rondo_tensor* out, const rondo_tensor* state) {
  const rondo_arg uses[] = {{in, RONDO_IN, 0}, {out, RONDO_OUT, 0}, {state, RONDO_INOUT, 0}};
  const rondo_task task = {
      .struct_size = sizeof task, .kernel = kernel, .args = {uses, NULL, state ? 3 : 2, 0}};
  rondo_submit(orch, &task, NULL);
}

static void submit_transfer(rondo_orch* orch, const rondo_tensor* out,
                            const rondo_tensor* converter) {
  const rondo_arg uses[] = {{out, RONDO_OUT, 0}, {converter, RONDO_INOUT, 0}};
  const rondo_task task = {
      .struct_size = sizeof task, .kernel = ACQUIRE, .args = {uses, NULL, 2, 0}};
  rondo_submit(orch, &task, NULL);
}

/* A scope for each block hands its two buffers back, so a heap of 1 KiB serves any length. */
static int32_t orchestrate(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  const rondo_arg* arg = args->tensors;
  const int64_t length = BLOCK;
  for (int64_t at = 0; at < arg[SAMPLES].tensor->shape[0]; at += BLOCK) {
    rondo_tensor raw, centred, smooth, kept;
    rondo_tensor_slice(&raw, arg[SAMPLES].tensor, 0, at, at + BLOCK, 1);
    rondo_tensor_slice(&kept, arg[FILTERED].tensor, 0, at / DECIMATION, (at + BLOCK) / DECIMATION,
                       1);
    submit_transfer(orch, &raw, arg[CONVERTER].tensor);
    rondo_scope_begin(orch, 0);
    rondo_alloc(orch, RONDO_I32, 1, &length, &centred);
    rondo_alloc(orch, RONDO_I32, 1, &length, &smooth);
    submit_stage(orch, REMOVE_OFFSET, &raw, &centred, arg[OFFSET_STATE].tensor);
    submit_stage(orch, LOW_PASS, &centred, &smooth, arg[TAP_STATE].tensor);
    submit_stage(orch, DECIMATE, &smooth, &kept, NULL);
    rondo_scope_end(orch);
  }
  return 0;
}

static const rondo_kernel_desc kernels[KERNEL_COUNT] = {
    {.struct_size = sizeof *kernels, .name = "acquire", .fn = acquire},
    {.struct_size = sizeof *kernels, .name = "remove_offset", .fn = remove_offset},
    {.struct_size = sizeof *kernels, .name = "low_pass", .fn = low_pass},
    {.struct_size = sizeof *kernels, .name = "decimate", .fn = decimate}};

const rondo_callable_desc pipeline = {.struct_size = sizeof pipeline,
                                      .name = "pipeline",
                                      .orchestration = orchestrate,
                                      .kernels = kernels,
                                      .kernel_count = KERNEL_COUNT};
