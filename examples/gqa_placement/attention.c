#include "attention.h"

#include <math.h>

static float* row(const rondo_tensor* tensor, int64_t head, int64_t token) {
  return (float*)tensor->data + head * tensor->strides[0] + token * tensor->strides[1];
}

/* Online softmax: one pass over the keys, rescaling as the highest score rises. */
static void attend_row(const float* query, const rondo_tensor* key, const rondo_tensor* value,
                       float* result) {
  float highest = -INFINITY, total = 0;
  for (int d = 0; d < HEAD_SIZE; ++d) result[d] = 0;
  for (int token = 0; token < TOKENS; ++token) {
    float score = 0;
    for (int d = 0; d < HEAD_SIZE; ++d) score += query[d] * row(key, 0, token)[d];
    score /= sqrtf(HEAD_SIZE);
    const float raised = fmaxf(highest, score);
    const float kept = expf(highest - raised), weight = expf(score - raised);
    for (int d = 0; d < HEAD_SIZE; ++d)
      result[d] = result[d] * kept + weight * row(value, 0, token)[d];
    total = total * kept + weight;
    highest = raised;
  }
  for (int d = 0; d < HEAD_SIZE; ++d) result[d] /= total;
}

static int32_t attend(const rondo_kernel_call* call) {
  const rondo_arg* arg = call->args.tensors;
  for (int64_t head = 0; head < arg[QUERY].tensor->shape[0]; ++head) {
    for (int token = 0; token < TOKENS; ++token) {
      attend_row(row(arg[QUERY].tensor, head, token), arg[KEY].tensor, arg[VALUE].tensor,
                 row(arg[RESULT].tensor, head, token));
    }
    ((int32_t*)arg[PLACES].tensor->data)[head] = (int32_t)call->cube;
  }
  return 0;
}

/* A nanosecond for each multiply-add. */
static uint64_t attend_cost_ns(const rondo_kernel_call* call) {
  return (uint64_t)call->args.tensors[QUERY].tensor->shape[0] * 2 * TOKENS * TOKENS * HEAD_SIZE;
}

/* [place a group] */
static void submit_group(rondo_orch* orch, const rondo_args* all, int64_t group,
                         int32_t cube_start) {
  rondo_tensor views[TENSOR_COUNT];
  rondo_arg uses[TENSOR_COUNT];
  rondo_dp_policy policies[TENSOR_COUNT];
  for (int t = 0; t < TENSOR_COUNT; ++t) {
    const int shared = t == KEY || t == VALUE; /* Every head of the group reads these whole. */
    const int64_t rows = shared ? 1 : GROUP_HEADS;
    rondo_tensor_slice(&views[t], all->tensors[t].tensor, 0, group * rows, (group + 1) * rows, 1);
    uses[t] = (rondo_arg){&views[t], all->tensors[t].access, 0};
    policies[t] = (rondo_dp_policy){.struct_size = sizeof policies[t],
                                    .cube = shared ? RONDO_DP_REPLICATE : RONDO_DP_ROW_WISE,
                                    .num_cubes = GROUP_CUBES,
                                    .cube_start = cube_start};
  }
  const rondo_task task = {.struct_size = sizeof task, .args = {uses, NULL, TENSOR_COUNT, 0}};
  const rondo_sharding sharding = {
      .struct_size = sizeof sharding, .tensor_count = TENSOR_COUNT, .policies = policies};
  rondo_submit_shards(orch, &task, &sharding, NULL);
}
/* [place a group] */

static int32_t place_on_cubes(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  for (int32_t group = 0; group < args->tensors[KEY].tensor->shape[0]; ++group)
    submit_group(orch, args, group, group * (int32_t)args->scalars[0]);
  return 0;
}

static const rondo_kernel_desc attend_kernel = {.struct_size = sizeof attend_kernel,
                                                .name = "attend",
                                                .core_kind = RONDO_CORE_MATRIX,
                                                .fn = attend,
                                                .cost_ns = attend_cost_ns};

const rondo_callable_desc attention_on_cubes = {.struct_size = sizeof attention_on_cubes,
                                                .name = "attention_on_cubes",
                                                .orchestration = place_on_cubes,
                                                .kernels = &attend_kernel,
                                                .kernel_count = 1};

static int32_t place_on_chips(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  const int32_t split_first_dim = 0;
  const rondo_task task = {.struct_size = sizeof task, .args = *args};
  const rondo_sharding sharding = {.struct_size = sizeof sharding,
                                   .tensor_count = 1,
                                   .mesh = rondo_orch_run_data(orch),
                                   .placements = &split_first_dim};
  rondo_submit_shards(orch, &task, &sharding, NULL);
  return 0;
}

static const rondo_kernel_desc chip_kernel = {
    .struct_size = sizeof chip_kernel, .name = "chip", .child = &attention_on_cubes};

const rondo_callable_desc attention_on_chips = {.struct_size = sizeof attention_on_chips,
                                                .name = "attention_on_chips",
                                                .orchestration = place_on_chips,
                                                .kernels = &chip_kernel,
                                                .kernel_count = 1};
