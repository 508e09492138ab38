/* The forward pass as sequential code. Every edge between its tasks is inferred from their views.
 *
 * A refused call fails the run, and all later ones with it, so none is checked here. */
#include <rondo/plugin.h>

#include "kernels.h"
#include "model.h"

/* A prompt goes through the layers this many tokens at a time, which bounds the heap. */
enum { CHUNK_TOKENS = 32 };

static rondo_tensor slice(const rondo_tensor* of, uint32_t dim, int64_t first, int64_t count) {
  rondo_tensor out;
  const int64_t stop = first + count < of->shape[dim] ? first + count : of->shape[dim];
  rondo_tensor_slice(&out, of, dim, first, stop, 1);
  return out;
}

static rondo_tensor layer_of(const rondo_tensor* stack, int64_t layer) {
  rondo_tensor out = slice(stack, 0, layer, 1);
  rondo_tensor_reshape(&out, &out, 2, stack->shape + 1);
  return out;
}

/* A matrix from the heap of the innermost scope. */
static rondo_tensor temporary(rondo_orch* orch, int64_t rows, int64_t columns) {
  rondo_tensor out = {0};
  rondo_alloc(orch, RONDO_F32, 2, (int64_t[]){rows, columns}, &out);
  return out;
}

static rondo_arg in(const rondo_tensor* tensor) { return (rondo_arg){tensor, RONDO_IN, 0}; }
static rondo_arg out(const rondo_tensor* tensor) { return (rondo_arg){tensor, RONDO_OUT, 0}; }
static rondo_arg inout(const rondo_tensor* tensor) { return (rondo_arg){tensor, RONDO_INOUT, 0}; }

static void submit(rondo_orch* orch, uint32_t kernel, rondo_args args) {
  const rondo_task task = {.struct_size = sizeof task, .kernel = kernel, .args = args};
  rondo_submit(orch, &task, NULL);
}

/* A task for each block of the matrix's rows, which gives some columns of the result. */
static void project(rondo_orch* orch, uint32_t kernel, int64_t blocks, rondo_tensor matrix,
                    const rondo_tensor* input, rondo_arg result) {
  const int64_t columns = result.tensor->shape[1];
  const int64_t width = block_rows(columns, blocks);
  const int64_t rows_a_column = kernel == PROJECT_GATE_UP ? 2 : 1;
  for (int64_t first = 0; first < columns; first += width) {
    const rondo_tensor rows = slice(&matrix, 0, rows_a_column * first, rows_a_column * width);
    const rondo_tensor part = slice(result.tensor, 1, first, width);
    const rondo_arg uses[] = {in(&rows), in(input), {&part, result.access, 0}};
    submit(orch, kernel, (rondo_args){uses, NULL, 3, 0});
  }
}

static rondo_tensor normalise(rondo_orch* orch, const model* m, int64_t index,
                              const rondo_tensor* state) {
  const rondo_tensor gain = slice(m->tensors[GAINS], 0, index, 1);
  const rondo_tensor normal = temporary(orch, state->shape[0], m->hidden);
  const rondo_arg uses[] = {in(&gain), in(state), out(&normal)};
  submit(orch, NORMALISE, (rondo_args){uses, &m->epsilon, 3, 1});
  return normal;
}

static void add_attention(rondo_orch* orch, const model* m, int64_t layer, uint64_t tokens_before,
                          const rondo_tensor* state) {
  const int64_t query_width = m->group * m->head_size;
  const int64_t qkv_width = query_width + 2 * m->head_size;
  const rondo_tensor normal = normalise(orch, m, 2 * layer, state);
  const rondo_tensor qkv = temporary(orch, state->shape[0], m->kv_heads * qkv_width);
  project(orch, PROJECT_QKV, m->blocks, layer_of(m->tensors[QKV], layer), &normal, out(&qkv));

  const rondo_tensor attended = temporary(orch, state->shape[0], m->kv_heads * query_width);
  const rondo_tensor layer_pages = slice(m->tensors[CACHE], 1, layer, 1);
  for (int64_t head = 0; head < m->kv_heads; ++head) {
    const rondo_tensor pages = slice(&layer_pages, 2, head, 1);
    const rondo_tensor own_qkv = slice(&qkv, 1, head * qkv_width, qkv_width);
    const rondo_tensor part = slice(&attended, 1, head * query_width, query_width);
    const rondo_arg uses[] = {in(m->tensors[ROTATIONS]), in(m->tensors[PAGE_TABLE]), inout(&pages),
                              inout(&own_qkv), out(&part)};
    submit(orch, ATTEND, (rondo_args){uses, &tokens_before, 5, 1});
  }
  project(orch, PROJECT_MIX, m->blocks, layer_of(m->tensors[MIX], layer), &attended, inout(state));
}

static void add_feed_forward(rondo_orch* orch, const model* m, int64_t layer,
                             const rondo_tensor* state) {
  const rondo_tensor normal = normalise(orch, m, 2 * layer + 1, state);
  const rondo_tensor gated = temporary(orch, state->shape[0], m->feed_forward);
  project(orch, PROJECT_GATE_UP, m->blocks, layer_of(m->tensors[GATE_UP], layer), &normal,
          out(&gated));
  project(orch, PROJECT_DOWN, m->blocks, layer_of(m->tensors[DOWN], layer), &gated, inout(state));
}

static int32_t forward(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  model m;
  const char* fault = read_model(args, &m);
  if (fault) return rondo_orch_fail(orch, 1, fault);

  const int64_t count = m.tensors[TOKENS]->shape[0];
  for (int64_t first = 0; first < count; first += CHUNK_TOKENS) {
    rondo_scope_begin(orch, 0);
    const rondo_tensor tokens = slice(m.tensors[TOKENS], 0, first, CHUNK_TOKENS);
    const rondo_tensor state = temporary(orch, tokens.shape[0], m.hidden);
    const rondo_arg uses[] = {in(m.tensors[EMBEDDING]), in(&tokens), out(&state)};
    submit(orch, EMBED, (rondo_args){uses, NULL, 3, 0});
    for (int64_t layer = 0; layer < m.layers; ++layer) {
      rondo_scope_begin(orch, 0);
      add_attention(orch, &m, layer, (uint64_t)first, &state);
      add_feed_forward(orch, &m, layer, &state);
      rondo_scope_end(orch);
    }
    if (first + CHUNK_TOKENS >= count) {
      const rondo_tensor last = slice(&state, 0, tokens.shape[0] - 1, 1);
      const rondo_tensor normal = normalise(orch, &m, 2 * m.layers, &last);
      project(orch, PROJECT_LOGITS, m.blocks * UNEMBEDDING_BLOCK_FACTOR, *m.tensors[UNEMBEDDING],
              &normal, out(m.tensors[LOGITS]));
    }
    if (rondo_scope_end(orch) != RONDO_OK) break;
  }
  return 0;
}

/* Prompts differ in length, so they stream. Every step has the same graph, so it is replayed. */
static const rondo_callable_desc prefill = {.struct_size = sizeof prefill,
                                            .name = "prefill",
                                            .orchestration = forward,
                                            .kernels = kernels,
                                            .kernel_count = KERNEL_COUNT};
static const rondo_callable_desc step = {.struct_size = sizeof step,
                                         .flags = RONDO_CALLABLE_STATIC_GRAPH,
                                         .name = "decode_step",
                                         .orchestration = forward,
                                         .kernels = kernels,
                                         .kernel_count = KERNEL_COUNT};

RONDO_PLUGIN_CALLABLES(&prefill, &step);
