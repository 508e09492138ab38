/* The arithmetic of a Llama-shaped model, on plain memory. It knows nothing of Rondo.
 *
 * Activations have a row for each token, and all sums are in float32. */
#ifndef DECODE_OPERATIONS_H
#define DECODE_OPERATIONS_H

#include <stdbool.h>
#include <stdint.h>

enum {
  WIDTH_MULTIPLE = 16, /* Of every row that is summed over, so that no loop has a tail. */
  PAGE_TOKENS = 32
};

typedef struct matrix {
  float* data;
  int64_t rows, columns, stride;
} matrix;

/* Dense rows of float32 or bfloat16. A bfloat16 row holds its two halves interleaved, so that a
 * shift and a mask widen one load into two vectors. */
typedef struct weights {
  const void* data;
  int64_t rows, columns;
  bool is_bfloat16;
} weights;

/* What one KV head of one layer remembers. A page is PAGE_TOKENS keys, then as many values. */
typedef struct history {
  float* pages;
  int64_t page_stride, head_size;
  const int32_t* page_table;
  const float* rotations; /* For each position, head_size / 2 cosines and as many sines. */
} history;

typedef struct operations {
  /* out = the rows of `table` that `tokens` name. */
  void (*embed)(weights table, const int32_t* tokens, matrix out);
  /* out = RMSNorm(in). */
  void (*normalise)(matrix in, const float* gain, float epsilon, matrix out);
  /* out = in w^T. */
  void (*project)(weights w, matrix in, matrix out);
  /* out += in w^T. */
  void (*project_add)(weights w, matrix in, matrix out);
  /* out = silu(in gate^T) * (in up^T), where the rows of `w` alternate between gate and up.
   * `out` has a multiple of 8 columns. */
  void (*project_gated)(weights w, matrix in, matrix out);
  /* A row of `qkv` is the group's queries, a key and a value. Rotates them in place, appends the
   * key and value at `position` and on, and attends causally. */
  void (*attend)(history past, int64_t position, matrix qkv, matrix out);
} operations;

/* operations.c is compiled once for each of these. */
extern const operations baseline_operations, avx2_operations;

/* The fastest that this processor runs, or the baseline if DECODE_BASELINE is set. */
const operations* choose_operations(void);

#endif
