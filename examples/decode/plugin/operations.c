#include "operations.h"

#include <math.h>

#include "vector.h"

/* A tile of a product is STREAMS rows by one token, or MOST_SUMS / TILE_TOKENS by TILE_TOKENS. */
enum { MOST_SUMS = 8, TILE_TOKENS = 4, STREAMS = 4, PREFETCH_BYTES = 512 };

static int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

INLINE float* row_of(matrix m, int64_t row) { return m.data + row * m.stride; }

INLINE matrix from_row(matrix m, int64_t first) {
  return (matrix){row_of(m, first), m.rows - first, m.columns, m.stride};
}

INLINE matrix from_column(matrix m, int64_t first) {
  return (matrix){m.data + first, m.rows, m.columns - first, m.stride};
}

INLINE weights rows_of(weights w, int64_t first, int64_t count) {
  w.data = (const char*)w.data + first * w.columns * (w.is_bfloat16 ? 2 : 4);
  w.rows = count;
  return w;
}

/* The first row's weights at `column`, and those half a row further. */
INLINE void load_pair(weights w, int64_t column, floats* low, floats* high) {
  const float* at = (const float*)w.data + column;
  *low = w.is_bfloat16 ? (floats)((words)load(at) << 16) : load(at);
  *high = w.is_bfloat16 ? (floats)((words)load(at) & 0xFFFF0000U) : load(at + w.columns / 2);
}

/* ---- Products ---- */

/* `rows` rows of weights, each `gap` rows after the last, against `tokens` rows of input. */
INLINE void multiply_tile(weights w, int rows, int64_t gap, matrix in, int tokens, bool add,
                          matrix out) {
  const int64_t half = w.columns / 2;
  floats sums[MOST_SUMS] = {{0}};
  for (int64_t column = 0; column < half; column += LANES) {
    UNROLL for (int r = 0; r < rows; ++r) {
      const weights row = rows_of(w, r * gap, 1);
      floats low;
      floats high;
      load_pair(row, column, &low, &high);
      /* The processor's own prefetcher starts afresh at every page. */
      __builtin_prefetch((const void*)((uintptr_t)row.data + 4 * column + PREFETCH_BYTES));
      UNROLL for (int t = 0; t < tokens; ++t) {
        sums[r * tokens + t] += low * load(row_of(in, t) + column);
        sums[r * tokens + t] += high * load(row_of(in, t) + half + column);
      }
    }
  }
  UNROLL for (int i = 0; i < rows * tokens; ++i) {
    float* result = row_of(out, i % tokens) + i / tokens * gap;
    *result = add ? *result + sum_lanes(sums[i]) : sum_lanes(sums[i]);
  }
}

/* A tile's rows lie far apart, since memory serves several streams faster than one. */
INLINE void multiply_rows(weights w, int streams, matrix in, int tokens, bool add, matrix out) {
  const int64_t gap = w.rows / streams;
  for (int64_t row = 0; row < gap; ++row) {
    multiply_tile(rows_of(w, row, 1), streams, gap, in, tokens, add, from_column(out, row));
  }
  for (int64_t row = gap * streams; row < w.rows; ++row) {
    multiply_tile(rows_of(w, row, 1), 1, 0, in, tokens, add, from_column(out, row));
  }
}

INLINE void multiply_as(bool is_bfloat16, weights w, matrix in, bool add, matrix out) {
  w.is_bfloat16 = is_bfloat16;
  int64_t t = 0;
  for (; t + TILE_TOKENS <= in.rows; t += TILE_TOKENS) {
    multiply_rows(w, MOST_SUMS / TILE_TOKENS, from_row(in, t), TILE_TOKENS, add, from_row(out, t));
  }
  for (; t < in.rows; ++t) multiply_rows(w, STREAMS, from_row(in, t), 1, add, from_row(out, t));
}

static void multiply(weights w, matrix in, bool add, matrix out) {
  if (w.is_bfloat16) {
    multiply_as(true, w, in, add, out);
  } else {
    multiply_as(false, w, in, add, out);
  }
}

static void project(weights w, matrix in, matrix out) { multiply(w, in, false, out); }

static void project_add(weights w, matrix in, matrix out) { multiply(w, in, true, out); }

/* out[i] = silu(pairs[2 i]) * pairs[2 i + 1]. */
static void apply_gate(const float* pairs, int64_t count, float* out) {
  for (int64_t first = 0; first < count; first += LANES, pairs += 2 * LANES) {
    floats gate = {0};
    floats up = {0};
    UNROLL for (int i = 0; i < LANES; ++i) gate[i] = pairs[2 * i], up[i] = pairs[2 * i + 1];
    store(out + first, gate / (1 + exponential(-gate)) * up);
  }
}

static void project_gated(weights w, matrix in, matrix out) {
  enum { MOST_PAIRS = 256 };
  float buffer[TILE_TOKENS * 2 * MOST_PAIRS];
  for (int64_t first = 0; first < out.columns; first += MOST_PAIRS) {
    const int64_t count = smaller(MOST_PAIRS, out.columns - first);
    for (int64_t token = 0; token < in.rows; token += TILE_TOKENS) {
      matrix some = from_row(in, token);
      some.rows = smaller(some.rows, TILE_TOKENS);
      const matrix pairs = {buffer, some.rows, 2 * count, 2 * count};
      project(rows_of(w, 2 * first, 2 * count), some, pairs);
      for (int64_t t = 0; t < some.rows; ++t) {
        apply_gate(row_of(pairs, t), count, row_of(out, token + t) + first);
      }
    }
  }
}

/* ---- Single rows ---- */

static void embed(weights table, const int32_t* tokens, matrix out) {
  const int64_t half = table.columns / 2;
  for (int64_t t = 0; t < out.rows; ++t) {
    for (int64_t column = 0; column < half; column += LANES) {
      floats low;
      floats high;
      load_pair(rows_of(table, tokens[t], 1), column, &low, &high);
      store(row_of(out, t) + column, low);
      store(row_of(out, t) + half + column, high);
    }
  }
}

static void normalise(matrix in, const float* gain, float epsilon, matrix out) {
  for (int64_t t = 0; t < in.rows; ++t) {
    const float* x = row_of(in, t);
    floats squares = {0};
    for (int64_t i = 0; i < in.columns; i += LANES) {
      __builtin_prefetch(gain + i);
      squares += load(x + i) * load(x + i);
    }
    const float scale = 1 / sqrtf(sum_lanes(squares) / (float)in.columns + epsilon);
    for (int64_t i = 0; i < in.columns; i += LANES) {
      store(row_of(out, t) + i, load(x + i) * scale * load(gain + i));
    }
  }
}

/* ---- Attention ---- */

static float* key_at(history past, int64_t position) {
  return past.pages + past.page_table[position / PAGE_TOKENS] * past.page_stride +
         position % PAGE_TOKENS * past.head_size;
}

static float* value_at(history past, int64_t position) {
  return key_at(past, position) + PAGE_TOKENS * past.head_size;
}

static void rotate(float* head, const float* rotation, int64_t half) {
  for (int64_t i = 0; i < half; i += LANES) {
    const floats cosine = load(rotation + i);
    const floats sine = load(rotation + half + i);
    const floats low = load(head + i);
    const floats high = load(head + half + i);
    store(head + i, low * cosine - high * sine);
    store(head + half + i, high * cosine + low * sine);
  }
}

/* out = keep * out + the sum of `count` values, each times its share. */
static void blend(const float* values, const float* shares, int64_t count, int64_t size, float keep,
                  float* out) {
  for (int64_t i = 0; i < size; i += 2 * LANES) {
    floats low = keep * load(out + i);
    floats high = keep * load(out + i + LANES);
    for (int64_t t = 0; t < count; ++t) {
      low += shares[t] * load(values + t * size + i);
      high += shares[t] * load(values + t * size + i + LANES);
    }
    store(out + i, low);
    store(out + i + LANES, high);
  }
}

/* The softmax is kept up to date page by page, so the scores are never held whole. */
static void attend_one(history past, int64_t length, float* query, float* out) {
  const int64_t size = past.head_size;
  const float scale = 1 / sqrtf((float)size);
  float largest = -INFINITY;
  float total = 0;
  memset(out, 0, size * sizeof *out);
  for (int64_t first = 0; first < length; first += PAGE_TOKENS) {
    const int64_t count = smaller(PAGE_TOKENS, length - first);
    float scores[PAGE_TOKENS];
    for (int t = 0; t < PAGE_TOKENS; ++t) scores[t] = -INFINITY;
    project((weights){key_at(past, first), count, size, false}, (matrix){query, 1, size, size},
            (matrix){scores, 1, count, count});

    const float before = largest;
    for (int t = 0; t < count; ++t) largest = scores[t] > largest ? scores[t] : largest;
    const float keep = expf((before - largest) * scale);
    floats sums = {0};
    for (int t = 0; t < count; t += LANES) {
      const floats shares = exponential((load(scores + t) - largest) * scale);
      store(scores + t, shares);
      sums += shares;
    }
    total = keep * total + sum_lanes(sums);
    blend(value_at(past, first), scores, count, size, keep, out);
  }
  for (int64_t i = 0; i < size; i += LANES) store(out + i, load(out + i) / total);
}

static void attend(history past, int64_t position, matrix qkv, matrix out) {
  const int64_t size = past.head_size;
  for (int64_t t = 0; t < qkv.rows; ++t, ++position) {
    float* queries = row_of(qkv, t);
    float* key = queries + out.columns;
    for (float* head = queries; head <= key; head += size) {
      rotate(head, past.rotations + position * size, size / 2);
    }
    memcpy(key_at(past, position), key, size * sizeof *key);
    memcpy(value_at(past, position), key + size, size * sizeof *key);
    for (int64_t head = 0; head < out.columns; head += size) {
      attend_one(past, position + 1, queries + head, row_of(out, t) + head);
    }
  }
}

const operations OPERATIONS = {embed, normalise, project, project_add, project_gated, attend};
