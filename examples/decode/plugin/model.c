#include "model.h"

static bool is_dense(const rondo_tensor* tensor, uint32_t ndim, const int64_t* shape) {
  if (tensor->ndim != ndim) return false;
  int64_t stride = 1;
  for (uint32_t dim = ndim; dim-- > 0; stride *= shape[dim]) {
    if (tensor->shape[dim] != shape[dim] || shape[dim] < 1) return false;
    if (shape[dim] > 1 && tensor->strides[dim] != stride) return false;
  }
  return true;
}

static const char* fault_in_tensors(const model* m) {
  enum { WEIGHTS = 0 };
  const int64_t queries = m->kv_heads * m->group * m->head_size;
  const int64_t qkv = queries + 2 * m->kv_heads * m->head_size;
  const int64_t table_length = m->tensors[PAGE_TABLE]->shape[0];
  const int64_t pages = m->tensors[CACHE]->shape[0];
  const struct {
    const char* fault;
    uint32_t dtype, ndim;
    int64_t shape[RONDO_MAX_DIMS];
  } expected[TENSOR_COUNT] = {
#define EXPECT(name, ...) [name] = {#name " has the wrong type, shape or strides", __VA_ARGS__}
      EXPECT(TOKENS, RONDO_I32, 1, {m->tensors[TOKENS]->shape[0]}),
      EXPECT(EMBEDDING, WEIGHTS, 2, {m->vocabulary, m->hidden}),
      EXPECT(GAINS, RONDO_F32, 2, {2 * m->layers + 1, m->hidden}),
      EXPECT(QKV, WEIGHTS, 3, {m->layers, qkv, m->hidden}),
      EXPECT(MIX, WEIGHTS, 3, {m->layers, m->hidden, queries}),
      EXPECT(GATE_UP, WEIGHTS, 3, {m->layers, 2 * m->feed_forward, m->hidden}),
      EXPECT(DOWN, WEIGHTS, 3, {m->layers, m->hidden, m->feed_forward}),
      EXPECT(UNEMBEDDING, WEIGHTS, 2, {m->vocabulary, m->hidden}),
      EXPECT(ROTATIONS, RONDO_F32, 2, {table_length * PAGE_TOKENS, m->head_size}),
      EXPECT(PAGE_TABLE, RONDO_I32, 1, {table_length}),
      EXPECT(CACHE, RONDO_F32, 6, {pages, m->layers, m->kv_heads, 2, PAGE_TOKENS, m->head_size}),
      EXPECT(LOGITS, RONDO_F32, 2, {1, m->vocabulary}),
#undef EXPECT
  };
  for (int i = 0; i < TENSOR_COUNT; ++i) {
    const uint32_t dtype = m->tensors[i]->dtype;
    const bool type_fits = expected[i].dtype == WEIGHTS ? dtype == RONDO_BF16 || dtype == RONDO_F32
                                                        : dtype == expected[i].dtype;
    if (!type_fits || !is_dense(m->tensors[i], expected[i].ndim, expected[i].shape)) {
      return expected[i].fault;
    }
  }
  return NULL;
}

const char* read_model(const rondo_args* args, model* out) {
  if (args->tensor_count != TENSOR_COUNT || args->scalar_count != SCALAR_COUNT) {
    return "expected the 12 tensors and 2 scalars of model.h";
  }
  for (int i = 0; i < TENSOR_COUNT; ++i) out->tensors[i] = args->tensors[i].tensor;
  const rondo_tensor* cache = out->tensors[CACHE];
  if (cache->ndim != 6 || !is_dense(cache, 6, cache->shape)) return "CACHE must be dense, in 6-D";
  out->epsilon = args->scalars[EPSILON];
  out->blocks = (int64_t)args->scalars[BLOCKS];
  out->layers = cache->shape[1];
  out->kv_heads = cache->shape[2];
  out->head_size = cache->shape[5];
  out->group = out->tensors[MIX]->shape[2] / (out->kv_heads * out->head_size);
  out->vocabulary = out->tensors[EMBEDDING]->shape[0];
  out->hidden = out->tensors[EMBEDDING]->shape[1];
  out->feed_forward = out->tensors[DOWN]->shape[2];
  if (out->blocks < 1 || out->blocks > INT32_MAX) return "BLOCKS must be from 1 to 2^31 - 1";
  if ((out->hidden | out->feed_forward | out->head_size) % WIDTH_MULTIPLE != 0) {
    return "the hidden, feed-forward and head sizes must be multiples of 16";
  }
  return fault_in_tensors(out);
}

int64_t block_rows(int64_t rows, int64_t blocks) {
  const int64_t multiple = 8;
  return (rows + blocks * multiple - 1) / (blocks * multiple) * multiple;
}
