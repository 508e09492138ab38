/* Runs paged attention at the default rings and at a window of 16, against plain attention. */
#include <math.h>

#include "paged_attention.h"
#include "support/example.h"

static const int64_t heads = 16;
static const int64_t head_size = 64;
static const int64_t page_tokens = 32;

typedef struct batch {
  int64_t sequences, blocks;
  float *query, *keys, *values, *output;
  int32_t *block_table, *lengths;
} batch;

static float* random_floats(int64_t count, uint64_t* seed) {
  float* values = allocate(count, sizeof *values);
  for (int64_t i = 0; i < count; ++i) values[i] = (float)(4 * next_random(seed) - 2);
  return values;
}

/* Sequences of different lengths, up to `tokens`, whose pages are shuffled through the cache. */
static batch make_batch(int64_t sequences, int64_t tokens) {
  uint64_t seed = 1;
  batch b = {.sequences = sequences, .blocks = (tokens + page_tokens - 1) / page_tokens};
  const int64_t pages = sequences * b.blocks;
  b.query = random_floats(sequences * heads * head_size, &seed);
  b.keys = random_floats(pages * page_tokens * head_size, &seed);
  b.values = random_floats(pages * page_tokens * head_size, &seed);
  b.output = allocate(sequences * heads * head_size, sizeof *b.output);
  b.block_table = allocate(pages, sizeof *b.block_table);
  b.lengths = allocate(sequences, sizeof *b.lengths);
  for (int32_t page = 0; page < pages; ++page) {
    const int32_t other = (int32_t)(next_random(&seed) * (page + 1));
    b.block_table[page] = b.block_table[other];
    b.block_table[other] = page;
  }
  for (int64_t s = 0; s < sequences; ++s) b.lengths[s] = (int32_t)(tokens - s * tokens / sequences);
  return b;
}

/* Counts the outputs of one head that differ from softmax(q K^T / sqrt(d)) V, taken whole. */
static int64_t count_wrong(const batch* b, int64_t sequence, int64_t head) {
  const int64_t row = (sequence * heads + head) * head_size;
  double* total = allocate(head_size, sizeof *total);
  double sum = 0;
  for (int64_t t = 0; t < b->lengths[sequence]; ++t) {
    const int64_t page = b->block_table[sequence * b->blocks + t / page_tokens];
    const int64_t token = (page * page_tokens + t % page_tokens) * head_size;
    double score = 0;
    for (int64_t d = 0; d < head_size; ++d) score += (double)b->query[row + d] * b->keys[token + d];
    const double weight = exp(score / sqrt((double)head_size));
    for (int64_t d = 0; d < head_size; ++d) total[d] += weight * b->values[token + d];
    sum += weight;
  }
  int64_t wrong = 0;
  for (int64_t d = 0; d < head_size; ++d) {
    wrong += !(fabs(b->output[row + d] - total[d] / sum) < 1e-4); /* NaN counts too. */
  }
  free(total);
  return wrong;
}

/* Returns whether the output is right. A window of 0 is the default one. */
static int run(rondo_callable* callable, const batch* b, const char* label, uint64_t window) {
  const int64_t query[] = {b->sequences, heads, head_size};
  const int64_t cache[] = {b->sequences * b->blocks, page_tokens, head_size};
  const int64_t table[] = {b->sequences, b->blocks};
  rondo_tensor tensors[ATTENTION_TENSOR_COUNT];
  rondo_tensor_wrap(&tensors[ATTENTION_QUERY], b->query, RONDO_F32, 3, query);
  rondo_tensor_wrap(&tensors[ATTENTION_KEY_CACHE], b->keys, RONDO_F32, 3, cache);
  rondo_tensor_wrap(&tensors[ATTENTION_VALUE_CACHE], b->values, RONDO_F32, 3, cache);
  rondo_tensor_wrap(&tensors[ATTENTION_BLOCK_TABLE], b->block_table, RONDO_I32, 2, table);
  rondo_tensor_wrap(&tensors[ATTENTION_LENGTHS], b->lengths, RONDO_I32, 1, &b->sequences);
  rondo_tensor_wrap(&tensors[ATTENTION_OUTPUT], b->output, RONDO_F32, 3, query);
  rondo_arg uses[ATTENTION_TENSOR_COUNT];
  for (int i = 0; i < ATTENTION_TENSOR_COUNT; ++i) {
    uses[i] = (rondo_arg){&tensors[i], i == ATTENTION_OUTPUT ? RONDO_OUT : RONDO_IN, 0};
  }
  const rondo_args args = {.tensors = uses, .tensor_count = ATTENTION_TENSOR_COUNT};
  const rondo_call_config config = {
      .struct_size = sizeof config,
      .runtime_env = {.ring_task_window = {window, window, window, window}}};

  for (int64_t i = 0; i < b->sequences * heads * head_size; ++i) b->output[i] = NAN;
  rondo_run_stats stats = {.struct_size = sizeof stats};
  rondo_error error;
  exit_on_error(rondo_run_prepared(callable, &args, &config, &stats, &error), &error);

  int64_t wrong = 0;
  for (int64_t i = 0; i < b->sequences * heads; ++i) wrong += count_wrong(b, i / heads, i % heads);
  printf("%-14s %llu tasks in %.2f ms: %s\n", label, (unsigned long long)stats.task_count,
         1e-6 * (double)stats.host_wall_ns, wrong ? "WRONG" : "equal to plain attention");
  return wrong == 0;
}

int main(int argc, char** argv) {
  check_usage(argc, argv, 2, "paged_attention [SEQUENCES=16 [TOKENS=2000]]");
  const int64_t sequences = count_argument(argc, argv, 1, "SEQUENCES", 16, 256);
  const int64_t tokens = count_argument(argc, argv, 2, "TOKENS", 2000, 32768);

  rondo_error error;
  rondo_worker* worker = NULL;
  rondo_callable* callable = NULL;
  exit_on_error(rondo_worker_create(NULL, &worker, &error), &error);
  exit_on_error(rondo_bind_callable(worker, &paged_attention_callable, &callable, &error), &error);

  const batch b = make_batch(sequences, tokens);
  int correct = run(callable, &b, "default rings", 0);
  correct &= run(callable, &b, "window of 16", 16);

  rondo_unbind_callable(callable);
  rondo_worker_destroy(worker);
  void* const arrays[] = {b.query, b.keys, b.values, b.output, b.block_table, b.lengths};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; ++i) free(arrays[i]);
  return !correct;
}
