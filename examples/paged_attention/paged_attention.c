/* Kernels and orchestration. Each block of a sequence gets a softmax of its own, which is merged
 * into a running one (online softmax), so that no sequence's scores are ever held whole. */
#include "paged_attention.h"

#include <math.h>

enum { START, SCORE, SOFTMAX, WEIGH, MERGE, FINISH, KERNEL_COUNT };

/* Columns of the [heads, 2] statistics of a softmax: its largest score, and its denominator. */
enum { MAXIMUM, SUM, STATISTIC_COUNT };

static const rondo_tensor* view(const rondo_kernel_call* call, int index) {
  return call->args.tensors[index].tensor;
}

static float* at(const rondo_tensor* matrix, int64_t row, int64_t column) {
  return (float*)matrix->data + row * matrix->strides[0] + column * matrix->strides[1];
}

/* () -> statistics, total: the softmax over no tokens. */
static int32_t start(const rondo_kernel_call* call) {
  const rondo_tensor* statistics = view(call, 0);
  const rondo_tensor* total = view(call, 1);
  for (int64_t head = 0; head < total->shape[0]; ++head) {
    *at(statistics, head, MAXIMUM) = -INFINITY;
    *at(statistics, head, SUM) = 0;
    for (int64_t d = 0; d < total->shape[1]; ++d) *at(total, head, d) = 0;
  }
  return 0;
}

/* a, b -> a b */
static int32_t multiply(const rondo_kernel_call* call) {
  const rondo_tensor* a = view(call, 0);
  const rondo_tensor* b = view(call, 1);
  const rondo_tensor* product = view(call, 2);
  for (int64_t i = 0; i < product->shape[0]; ++i) {
    for (int64_t j = 0; j < product->shape[1]; ++j) {
      float sum = 0;
      for (int64_t k = 0; k < a->shape[1]; ++k) sum += *at(a, i, k) * *at(b, k, j);
      *at(product, i, j) = sum;
    }
  }
  return 0;
}

/* scores -> statistics, with the scores turned into weights in place. Scalar: the head size. */
static int32_t softmax(const rondo_kernel_call* call) {
  const rondo_tensor* scores = view(call, 0);
  const rondo_tensor* statistics = view(call, 1);
  const float scale = 1 / sqrtf((float)call->args.scalars[0]);
  for (int64_t head = 0; head < scores->shape[0]; ++head) {
    float maximum = -INFINITY;
    float sum = 0;
    for (int64_t t = 0; t < scores->shape[1]; ++t) {
      maximum = fmaxf(maximum, scale * *at(scores, head, t));
    }
    for (int64_t t = 0; t < scores->shape[1]; ++t) {
      float* score = at(scores, head, t);
      *score = expf(scale * *score - maximum);
      sum += *score;
    }
    *at(statistics, head, MAXIMUM) = maximum;
    *at(statistics, head, SUM) = sum;
  }
  return 0;
}

/* Adds a block's statistics and weighted values to the running ones, under a common maximum. */
static int32_t merge(const rondo_kernel_call* call) {
  const rondo_tensor* block_statistics = view(call, 0);
  const rondo_tensor* block_total = view(call, 1);
  const rondo_tensor* statistics = view(call, 2);
  const rondo_tensor* total = view(call, 3);
  for (int64_t head = 0; head < total->shape[0]; ++head) {
    const float old_maximum = *at(statistics, head, MAXIMUM);
    const float block_maximum = *at(block_statistics, head, MAXIMUM);
    const float maximum = fmaxf(old_maximum, block_maximum);
    const float keep = expf(old_maximum - maximum);
    const float add = expf(block_maximum - maximum);
    *at(statistics, head, MAXIMUM) = maximum;
    *at(statistics, head, SUM) =
        keep * *at(statistics, head, SUM) + add * *at(block_statistics, head, SUM);
    for (int64_t d = 0; d < total->shape[1]; ++d) {
      *at(total, head, d) = keep * *at(total, head, d) + add * *at(block_total, head, d);
    }
  }
  return 0;
}

/* statistics, total -> output */
static int32_t finish(const rondo_kernel_call* call) {
  const rondo_tensor* output = view(call, 2);
  for (int64_t head = 0; head < output->shape[0]; ++head) {
    for (int64_t d = 0; d < output->shape[1]; ++d) {
      *at(output, head, d) = *at(view(call, 1), head, d) / *at(view(call, 0), head, SUM);
    }
  }
  return 0;
}

/* stack[index, :rows, :] as a matrix. */
static rondo_tensor matrix_of(const rondo_tensor* stack, int64_t index, int64_t rows) {
  const int64_t columns = stack->shape[2];
  rondo_tensor out;
  rondo_tensor_view(&out, stack, (int64_t[]){index, 0, 0}, (int64_t[]){1, rows, columns});
  rondo_tensor_reshape(&out, &out, 2, (int64_t[]){rows, columns});
  return out;
}

/* A matrix from the heap of the innermost scope. */
static rondo_tensor temporary(rondo_orch* orch, int64_t rows, int64_t columns) {
  rondo_tensor out = {0};
  rondo_alloc(orch, RONDO_F32, 2, (int64_t[]){rows, columns}, &out);
  return out;
}

static void submit(rondo_orch* orch, uint32_t kernel, rondo_args args) {
  const rondo_task task = {.struct_size = sizeof task, .kernel = kernel, .args = args};
  rondo_submit(orch, &task, NULL);
}

static rondo_arg in(const rondo_tensor* tensor) { return (rondo_arg){tensor, RONDO_IN, 0}; }
static rondo_arg out(const rondo_tensor* tensor) { return (rondo_arg){tensor, RONDO_OUT, 0}; }
static rondo_arg inout(const rondo_tensor* tensor) { return (rondo_arg){tensor, RONDO_INOUT, 0}; }

/* One sequence's query and running softmax. */
typedef struct sequence {
  rondo_tensor query, statistics, total;
} sequence;

/* The block's intermediates go back to the heap once its scope has ended and its tasks are done. */
static void attend_block(rondo_orch* orch, const sequence* state, const rondo_tensor* keys,
                         const rondo_tensor* values) {
  const int64_t heads = state->query.shape[0];
  const uint64_t head_size = (uint64_t)state->query.shape[1];
  rondo_tensor transposed_keys;
  rondo_tensor_transpose(&transposed_keys, keys, 0, 1);

  rondo_scope_begin(orch, 0);
  const rondo_tensor scores = temporary(orch, heads, keys->shape[0]);
  const rondo_tensor statistics = temporary(orch, heads, STATISTIC_COUNT);
  const rondo_tensor total = temporary(orch, heads, (int64_t)head_size);
  const rondo_arg scoring[] = {in(&state->query), in(&transposed_keys), out(&scores)};
  const rondo_arg softening[] = {inout(&scores), out(&statistics)};
  const rondo_arg weighing[] = {in(&scores), in(values), out(&total)};
  const rondo_arg merging[] = {in(&statistics), in(&total), inout(&state->statistics),
                               inout(&state->total)};
  submit(orch, SCORE, (rondo_args){scoring, NULL, 3, 0});
  submit(orch, SOFTMAX, (rondo_args){softening, &head_size, 2, 1});
  submit(orch, WEIGH, (rondo_args){weighing, NULL, 3, 0});
  submit(orch, MERGE, (rondo_args){merging, NULL, 4, 0});
  rondo_scope_end(orch);
}

static int32_t attend_sequence(rondo_orch* orch, const rondo_arg* arg, int64_t index) {
  const rondo_tensor* queries = arg[ATTENTION_QUERY].tensor;
  const rondo_tensor* key_cache = arg[ATTENTION_KEY_CACHE].tensor;
  const rondo_tensor* table = arg[ATTENTION_BLOCK_TABLE].tensor;
  const rondo_tensor* lengths = arg[ATTENTION_LENGTHS].tensor;
  const int64_t heads = queries->shape[1];
  const int64_t page_tokens = key_cache->shape[1];
  const int64_t length = ((const int32_t*)lengths->data)[index * lengths->strides[0]];
  if (length < 1 || length > table->shape[1] * page_tokens) {
    return rondo_orch_fail(orch, 1, "a length is below 1, or more than the block table covers");
  }

  rondo_scope_begin(orch, 0);
  sequence state = {.query = matrix_of(queries, index, heads)};
  state.statistics = temporary(orch, heads, STATISTIC_COUNT);
  state.total = temporary(orch, heads, queries->shape[2]);
  const rondo_arg starting[] = {out(&state.statistics), out(&state.total)};
  submit(orch, START, (rondo_args){starting, NULL, 2, 0});

  const int32_t* pages = (const int32_t*)table->data + index * table->strides[0];
  for (int64_t first = 0; first < length; first += page_tokens) {
    const int64_t page = pages[first / page_tokens * table->strides[1]];
    if (page < 0 || page >= key_cache->shape[0]) {
      return rondo_orch_fail(orch, 1, "the block table names a page outside the cache");
    }
    const int64_t tokens = length - first < page_tokens ? length - first : page_tokens;
    const rondo_tensor keys = matrix_of(key_cache, page, tokens);
    const rondo_tensor values = matrix_of(arg[ATTENTION_VALUE_CACHE].tensor, page, tokens);
    attend_block(orch, &state, &keys, &values);
  }

  const rondo_tensor output = matrix_of(arg[ATTENTION_OUTPUT].tensor, index, heads);
  const rondo_arg finishing[] = {in(&state.statistics), in(&state.total), out(&output)};
  submit(orch, FINISH, (rondo_args){finishing, NULL, 3, 0});
  return rondo_scope_end(orch);
}

static int is(const rondo_tensor* tensor, uint32_t dtype, uint32_t ndim, const int64_t* shape) {
  int same = tensor->dtype == dtype && tensor->ndim == ndim;
  for (uint32_t d = 0; d < ndim; ++d) same &= tensor->shape[d] == shape[d];
  return same;
}

/* What is wrong with the arguments, or NULL. */
static const char* fault_in(const rondo_args* args) {
  if (args->tensor_count != ATTENTION_TENSOR_COUNT) {
    return "expected 6 tensors: query, key cache, value cache, block table, lengths, output";
  }
  const rondo_arg* arg = args->tensors;
  const int64_t* query = arg[ATTENTION_QUERY].tensor->shape;
  const int64_t* keys = arg[ATTENTION_KEY_CACHE].tensor->shape;
  const int64_t cache[] = {keys[0], keys[1], query[2]};
  const int64_t table[] = {query[0], arg[ATTENTION_BLOCK_TABLE].tensor->shape[1]};
  if (!is(arg[ATTENTION_QUERY].tensor, RONDO_F32, 3, query) ||
      !is(arg[ATTENTION_OUTPUT].tensor, RONDO_F32, 3, query)) {
    return "query and output must both be f32 [sequences, heads, head size]";
  }
  if (!is(arg[ATTENTION_KEY_CACHE].tensor, RONDO_F32, 3, cache) ||
      !is(arg[ATTENTION_VALUE_CACHE].tensor, RONDO_F32, 3, cache)) {
    return "the key and value caches must both be f32 [pages, tokens a page, head size]";
  }
  if (!is(arg[ATTENTION_BLOCK_TABLE].tensor, RONDO_I32, 2, table) ||
      !is(arg[ATTENTION_LENGTHS].tensor, RONDO_I32, 1, query)) {
    return "the block table must be i32 [sequences, blocks], and the lengths i32 [sequences]";
  }
  return NULL;
}

/* The graph depends on what the tables hold, so the callable is not a static graph. */
static int32_t attend(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  const char* fault = fault_in(args);
  if (fault) return rondo_orch_fail(orch, 1, fault);
  const rondo_arg* arg = args->tensors;
  int32_t code = rondo_wait(orch, arg[ATTENTION_BLOCK_TABLE].tensor, RONDO_IN);
  if (code == 0) code = rondo_wait(orch, arg[ATTENTION_LENGTHS].tensor, RONDO_IN);
  for (int64_t i = 0; code == 0 && i < arg[ATTENTION_QUERY].tensor->shape[0]; ++i) {
    code = attend_sequence(orch, arg, i);
  }
  return code;
}

#define KERNEL(label, kind, function)                                               \
  {                                                                                 \
    .struct_size = sizeof(rondo_kernel_desc), .core_kind = (kind), .name = (label), \
    .fn = (function)                                                                \
  }

static const rondo_kernel_desc kernels[KERNEL_COUNT] = {
    [START] = KERNEL("start", RONDO_CORE_VECTOR, start),
    [SCORE] = KERNEL("score", RONDO_CORE_MATRIX, multiply),
    [SOFTMAX] = KERNEL("softmax", RONDO_CORE_VECTOR, softmax),
    [WEIGH] = KERNEL("weigh", RONDO_CORE_MATRIX, multiply),
    [MERGE] = KERNEL("merge", RONDO_CORE_VECTOR, merge),
    [FINISH] = KERNEL("finish", RONDO_CORE_VECTOR, finish),
};

const rondo_callable_desc paged_attention_callable = {
    .struct_size = sizeof(rondo_callable_desc),
    .name = "paged_attention",
    .orchestration = attend,
    .kernels = kernels,
    .kernel_count = KERNEL_COUNT,
};
