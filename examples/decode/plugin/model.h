/* The arguments of a run, and the sizes that they imply.
 *
 * Layers are stacked, since a run takes at most RONDO_MAX_TENSORS tensors. Every tensor is dense.
 * "Weights" are RONDO_BF16 or RONDO_F32, laid out as operations.h says. */
#ifndef DECODE_MODEL_H
#define DECODE_MODEL_H

#include <rondo/rondo.h>

#include "operations.h"

enum {
  TOKENS,      /* i32 [count]: the run's new tokens. */
  EMBEDDING,   /* weights [vocabulary, hidden] */
  GAINS,       /* f32 [2 layers + 1, hidden]: of each RMSNorm in turn. */
  QKV,         /* weights [layers, KV heads x (group + 2) x head size, hidden] */
  MIX,         /* weights [layers, hidden, KV heads x group x head size] */
  GATE_UP,     /* weights [layers, 2 feed-forward, hidden] */
  DOWN,        /* weights [layers, hidden, feed-forward] */
  UNEMBEDDING, /* weights [vocabulary, hidden] */
  ROTATIONS,   /* f32 [positions, head size] */
  PAGE_TABLE,  /* i32 [positions / PAGE_TOKENS]: where in the cache each page lies. */
  CACHE,       /* f32 [pages, layers, KV heads, 2, PAGE_TOKENS, head size] */
  LOGITS,      /* f32 [1, vocabulary]: of the last token. */
  TENSOR_COUNT
};

enum {
  EPSILON, /* Of RMSNorm, as a double. */
  BLOCKS,  /* How many row blocks to cut each product of a layer into. */
  SCALAR_COUNT
};

/* The one run scalar: where in the sequence the first new token lies. */
enum { POSITION };

typedef struct model {
  const rondo_tensor* tensors[TENSOR_COUNT];
  uint64_t epsilon;
  int64_t blocks, layers, hidden, feed_forward, kv_heads, group, head_size, vocabulary;
} model;

/* Fills `out`, or returns what is wrong with the arguments. */
const char* read_model(const rondo_args* args, model* out);

/* The rows in each block of a product, if `rows` are cut into about `blocks`. */
int64_t block_rows(int64_t rows, int64_t blocks);

/* The unembedding is as large as many layers together, so it has this many times their blocks. */
enum { UNEMBEDDING_BLOCK_FACTOR = 8 };

#endif
