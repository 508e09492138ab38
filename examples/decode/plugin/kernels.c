/* Each kernel hands its views to one operation. */
#include "kernels.h"

#include <string.h>

#include "model.h"

static const operations* chosen;

__attribute__((constructor)) static void choose(void) { chosen = choose_operations(); }

static const rondo_tensor* view(const rondo_kernel_call* call, int index) {
  return call->args.tensors[index].tensor;
}

static matrix matrix_at(const rondo_kernel_call* call, int index) {
  const rondo_tensor* t = view(call, index);
  return (matrix){t->data, t->shape[0], t->shape[1], t->strides[0]};
}

static weights weights_at(const rondo_kernel_call* call, int index) {
  const rondo_tensor* t = view(call, index);
  return (weights){t->data, t->shape[0], t->shape[1], t->dtype == RONDO_BF16};
}

static bool all_below(const int32_t* indices, int64_t count, int64_t limit) {
  for (int64_t i = 0; i < count; ++i) {
    if (indices[i] < 0 || indices[i] >= limit) return false;
  }
  return true;
}

static int32_t embed(const rondo_kernel_call* call) {
  const rondo_tensor* tokens = view(call, 1);
  if (!all_below(tokens->data, tokens->shape[0], view(call, 0)->shape[0])) {
    return rondo_kernel_fail(call, 1, "a token lies outside the vocabulary");
  }
  chosen->embed(weights_at(call, 0), tokens->data, matrix_at(call, 2));
  return 0;
}

static int32_t normalise(const rondo_kernel_call* call) {
  double epsilon = 0;
  memcpy(&epsilon, call->args.scalars, sizeof epsilon);
  chosen->normalise(matrix_at(call, 1), view(call, 0)->data, (float)epsilon, matrix_at(call, 2));
  return 0;
}

static int32_t project(const rondo_kernel_call* call) {
  chosen->project(weights_at(call, 0), matrix_at(call, 1), matrix_at(call, 2));
  return 0;
}

static int32_t project_add(const rondo_kernel_call* call) {
  chosen->project_add(weights_at(call, 0), matrix_at(call, 1), matrix_at(call, 2));
  return 0;
}

static int32_t project_gated(const rondo_kernel_call* call) {
  chosen->project_gated(weights_at(call, 0), matrix_at(call, 1), matrix_at(call, 2));
  return 0;
}

/* The position is known only here, so that one recording serves every step. */
static int32_t attend(const rondo_kernel_call* call) {
  const rondo_tensor* rotations = view(call, 0);
  const rondo_tensor* pages = view(call, 2);
  const history past = {pages->data, pages->strides[0], rotations->shape[1], view(call, 1)->data,
                        rotations->data};
  const matrix qkv = matrix_at(call, 3);
  const int64_t before = (int64_t)call->args.scalars[0];
  const int64_t latest_start = rotations->shape[0] - before - qkv.rows;
  if (call->run_scalar_count <= POSITION || latest_start < 0 ||
      call->run_scalars[POSITION] > (uint64_t)latest_start) {
    return rondo_kernel_fail(call, 1, "the position is missing, or past the page table");
  }
  const int64_t position = (int64_t)call->run_scalars[POSITION] + before;
  if (!all_below(past.page_table, (position + qkv.rows - 1) / PAGE_TOKENS + 1, pages->shape[0])) {
    return rondo_kernel_fail(call, 1, "the page table names a page outside the cache");
  }
  chosen->attend(past, position, qkv, matrix_at(call, 4));
  return 0;
}

#define KERNEL(label, function) \
  { .struct_size = sizeof(rondo_kernel_desc), .name = (label), .fn = (function) }

const rondo_kernel_desc kernels[KERNEL_COUNT] = {
    [EMBED] = KERNEL("embed", embed),
    [NORMALISE] = KERNEL("normalise", normalise),
    [PROJECT_QKV] = KERNEL("qkv", project),
    [ATTEND] = KERNEL("attend", attend),
    [PROJECT_MIX] = KERNEL("mix", project_add),
    [PROJECT_GATE_UP] = KERNEL("gate_up", project_gated),
    [PROJECT_DOWN] = KERNEL("down", project_add),
    [PROJECT_LOGITS] = KERNEL("logits", project),
};
