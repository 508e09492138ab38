/* The decode example's operations and row blocks under `parallel for`, and a plain read of its
 * weights. Each is wrapped as an orchestration that submits nothing, so that the example's driver
 * can call it on the same memory. */
#include <rondo/plugin.h>
#include <stdlib.h>

#include "model.h"

typedef void projection(weights w, matrix in, matrix out);

static matrix row_at(float* data, int64_t columns) { return (matrix){data, 1, columns, columns}; }

static weights rows_of(const rondo_tensor* stack, int64_t first, int64_t count) {
  const int64_t columns = stack->shape[stack->ndim - 1];
  const bool is_bfloat16 = stack->dtype == RONDO_BF16;
  return (weights){(const char*)stack->data + first * columns * (is_bfloat16 ? 2 : 4), count,
                   columns, is_bfloat16};
}

static void project(projection* operation, int64_t blocks, const rondo_tensor* stack, int64_t layer,
                    matrix in, matrix out) {
  const int64_t rows = stack->shape[stack->ndim - 2];
  const int64_t rows_a_column = rows / out.columns;
  const int64_t width = block_rows(out.columns, blocks);
#pragma omp parallel for schedule(runtime)
  for (int64_t first = 0; first < out.columns; first += width) {
    const int64_t count = first + width < out.columns ? width : out.columns - first;
    operation(rows_of(stack, layer * rows + rows_a_column * first, rows_a_column * count), in,
              row_at(out.data + first, count));
  }
}

static void attend(const operations* ops, const model* m, int64_t layer, int64_t position,
                   matrix qkv, matrix attended) {
  const rondo_tensor* cache = m->tensors[CACHE];
  const int64_t qkv_width = qkv.columns / m->kv_heads;
  const int64_t query_width = attended.columns / m->kv_heads;
#pragma omp parallel for schedule(runtime)
  for (int64_t head = 0; head < m->kv_heads; ++head) {
    const history past = {
        (float*)cache->data + layer * cache->strides[1] + head * cache->strides[2],
        cache->strides[0], m->head_size, m->tensors[PAGE_TABLE]->data, m->tensors[ROTATIONS]->data};
    ops->attend(past, position, row_at(qkv.data + head * qkv_width, qkv_width),
                row_at(attended.data + head * query_width, query_width));
  }
}

/* An orchestration cannot see run scalars, so the position is its run data. */
static int32_t step(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  model m;
  const char* fault = read_model(args, &m);
  if (fault) return rondo_orch_fail(orch, 1, fault);
  const int64_t position = (int64_t)(uintptr_t)rondo_orch_run_data(orch);
  const operations* ops = choose_operations();
  const float* gains = m.tensors[GAINS]->data;
  double epsilon = 0;
  memcpy(&epsilon, &m.epsilon, sizeof epsilon);

  const int64_t qkv_width = m.tensors[QKV]->shape[1];
  const int64_t query_width = m.tensors[MIX]->shape[2];
  float* memory =
      aligned_alloc(64, sizeof(float) * (2 * m.hidden + qkv_width + query_width + m.feed_forward));
  if (!memory) return rondo_orch_fail(orch, 1, "out of memory");
  const matrix state = row_at(memory, m.hidden);
  const matrix normal = row_at(state.data + m.hidden, m.hidden);
  const matrix qkv = row_at(normal.data + m.hidden, qkv_width);
  const matrix attended = row_at(qkv.data + qkv_width, query_width);
  const matrix gated = row_at(attended.data + query_width, m.feed_forward);

  ops->embed(rows_of(m.tensors[EMBEDDING], 0, m.vocabulary), m.tensors[TOKENS]->data, state);
  for (int64_t layer = 0; layer < m.layers; ++layer) {
    ops->normalise(state, gains + 2 * layer * m.hidden, (float)epsilon, normal);
    project(ops->project, m.blocks, m.tensors[QKV], layer, normal, qkv);
    attend(ops, &m, layer, position, qkv, attended);
    project(ops->project_add, m.blocks, m.tensors[MIX], layer, attended, state);
    ops->normalise(state, gains + (2 * layer + 1) * m.hidden, (float)epsilon, normal);
    project(ops->project_gated, m.blocks, m.tensors[GATE_UP], layer, normal, gated);
    project(ops->project_add, m.blocks, m.tensors[DOWN], layer, gated, state);
  }
  ops->normalise(state, gains + 2 * m.layers * m.hidden, (float)epsilon, normal);
  project(ops->project, m.blocks * UNEMBEDDING_BLOCK_FACTOR, m.tensors[UNEMBEDDING], 0, normal,
          row_at(m.tensors[LOGITS]->data, m.vocabulary));
  free(memory);
  return 0;
}

/* Loads one word of every cache line of each tensor. Scalar: the streams that each thread reads at
 * once, since processors differ in how many they need. */
static int32_t read_all(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)orch, (void)user_data;
  const int64_t streams = (int64_t)args->scalars[0];
  const int64_t line = 64;
  const int64_t piece = 1 << 20;
  uint64_t sum = 0;
#pragma omp parallel reduction(+ : sum)
  for (uint32_t index = 0; index < args->tensor_count; ++index) {
    const rondo_tensor* tensor = args->tensors[index].tensor;
    const int64_t bytes =
        tensor->shape[0] * tensor->strides[0] * (int64_t)rondo_dtype_size(tensor->dtype);
#pragma omp for schedule(dynamic) nowait
    for (int64_t first = 0; first < bytes; first += piece) {
      const unsigned char* data = (const unsigned char*)tensor->data + first;
      const int64_t length = (first + piece < bytes ? piece : bytes - first) / streams;
      for (int64_t at = 0; at < length; at += line) {
        for (int64_t stream = 0; stream < streams; ++stream) sum += data[stream * length + at];
      }
    }
  }
  volatile uint64_t kept = sum;
  (void)kept;
  return 0;
}

static const rondo_callable_desc step_callable = {
    .struct_size = sizeof step_callable, .name = "step", .orchestration = step};
static const rondo_callable_desc read_callable = {
    .struct_size = sizeof read_callable, .name = "read", .orchestration = read_all};

RONDO_PLUGIN_CALLABLES(&step_callable, &read_callable);
