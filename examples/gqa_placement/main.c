/* Two groups of attention heads share one simulated chip, each on its own half of the cubes.
 * Then eight groups share a host of four such chips. */
#include <math.h>

#include "attention.h"
#include "support/example.h"

enum { CHIP_GROUPS = 2, CHIPS = 4, GROUPS = CHIPS * CHIP_GROUPS, HEADS = GROUPS * GROUP_HEADS };

typedef float head_data[TOKENS][HEAD_SIZE];
static head_data query[HEADS], key[GROUPS], value[GROUPS], result[HEADS];
static int32_t places[HEADS];

static void fill(head_data* heads, int count, uint64_t seed) {
  for (int head = 0; head < count; ++head) {
    for (int at = 0; at < TOKENS * HEAD_SIZE; ++at)
      heads[head][at / HEAD_SIZE][at % HEAD_SIZE] = (float)(4 * next_random(&seed) - 2);
  }
}

/* Whether a row of the result is softmax(q K' / sqrt(d)) V, computed plainly in doubles. */
static int row_is_right(int head, int token) {
  const int group = head / GROUP_HEADS;
  double total = 0, sums[HEAD_SIZE] = {0};
  for (int other = 0; other < TOKENS; ++other) {
    double score = 0;
    for (int d = 0; d < HEAD_SIZE; ++d) score += query[head][token][d] * key[group][other][d];
    const double weight = exp(score / sqrt(HEAD_SIZE));
    for (int d = 0; d < HEAD_SIZE; ++d) sums[d] += weight * value[group][other][d];
    total += weight;
  }
  int right = 1;
  for (int d = 0; d < HEAD_SIZE; ++d)
    right &= fabs(sums[d] / total - result[head][token][d]) < 1e-5;
  return right;
}

/* Ends the program unless every head is right, and was computed on its own cube. */
static void check_heads(int groups, int cube_step) {
  for (int head = 0; head < groups * GROUP_HEADS; ++head) {
    const int cube = head / GROUP_HEADS % CHIP_GROUPS * cube_step + head % GROUP_HEADS;
    int right = 1;
    for (int token = 0; token < TOKENS; ++token) right &= row_is_right(head, token);
    if (right && places[head] == cube) continue;
    fprintf(stderr, "head %d is %s, and ran on cube %d; its own is %d\n", head,
            right ? "right" : "wrong", (int)places[head], cube);
    exit(1);
  }
}

/* Computes and checks the first `groups` groups, and returns the modelled time in microseconds. */
static double run(rondo_callable* callable, int groups, int cube_step, rondo_mesh* chips) {
  memset(result, 0, sizeof result);
  memset(places, -1, sizeof places);
  void* const arrays[TENSOR_COUNT] = {query, key, value, result, places};
  rondo_tensor tensors[TENSOR_COUNT];
  rondo_arg uses[TENSOR_COUNT];
  for (int t = 0; t < TENSOR_COUNT; ++t) {
    const int64_t shape[] = {groups * (t == KEY || t == VALUE ? 1 : GROUP_HEADS), TOKENS,
                             HEAD_SIZE};
    rondo_tensor_wrap(&tensors[t], arrays[t], t == PLACES ? RONDO_I32 : RONDO_F32,
                      t == PLACES ? 1 : 3, shape);
    uses[t] = (rondo_arg){&tensors[t], t < RESULT ? RONDO_IN : RONDO_OUT, 0};
  }
  const uint64_t step = (uint64_t)cube_step;
  const rondo_args args = {uses, &step, TENSOR_COUNT, 1};
  const rondo_call_config config = {.struct_size = sizeof config, .run_data = chips};
  rondo_run_stats stats = {.struct_size = sizeof stats};
  rondo_error error;
  exit_on_error(rondo_run_prepared(callable, &args, &config, &stats, &error), &error);
  check_heads(groups, cube_step);
  return (double)stats.device_wall_ns / 1e3;
}

static int show_one_chip(void) {
  const rondo_worker_options options = {.struct_size = sizeof options,
                                        .platform_options = "{\"cubes\": 16}"};
  rondo_worker* worker;
  rondo_callable* callable;
  rondo_error error;
  exit_on_error(rondo_worker_create(&options, &worker, &error), &error);
  exit_on_error(rondo_bind_callable(worker, &attention_on_cubes, &callable, &error), &error);
  const double alone = run(callable, 1, 0, NULL), stacked = run(callable, CHIP_GROUPS, 0, NULL);
  const double apart = run(callable, CHIP_GROUPS, GROUP_CUBES, NULL);
  rondo_unbind_callable(callable);
  rondo_worker_destroy(worker);

  printf("one group at cube_start 0:         %5.1f us of modelled time\n", alone);
  printf("two groups, both at cube_start 0:  %5.1f us\n", stacked);
  printf("two groups, at cube_start 0 and 8: %5.1f us\n", apart);
  /* One after the other, they would take twice as long as one. */
  const int overlapped = apart < 1.25 * alone;
  puts(overlapped ? "the groups overlap in modelled time" : "the groups do not overlap");
  return overlapped;
}

static void show_host(void) {
  const rondo_mesh_desc shape = {.struct_size = sizeof shape,
                                 .dim_count = 1,
                                 .shape = (int64_t[]){CHIPS},
                                 .names = (const char*[]){"chip"}};
  const rondo_worker_options options = {.struct_size = sizeof options,
                                        .level = RONDO_LEVEL_HOST,
                                        .child_count = CHIPS,
                                        .flags = RONDO_WORKER_FORK,
                                        .platform_options = "{\"cubes\": 16}"};
  rondo_mesh* chips;
  rondo_worker* host;
  rondo_callable* callable;
  rondo_error error;
  exit_on_error(rondo_mesh_create(&shape, &chips, &error), &error);
  exit_on_error(rondo_worker_create(&options, &host, &error), &error);
  exit_on_error(rondo_bind_callable(host, &attention_on_chips, &callable, &error), &error);
  run(callable, GROUPS, GROUP_CUBES, chips);
  rondo_unbind_callable(callable);
  rondo_worker_destroy(host);
  rondo_mesh_destroy(chips);
  printf("%d groups ran over %d chips of 16 cubes\n", GROUPS, CHIPS);
}

int main(int argc, char** argv) {
  check_usage(argc, argv, 0, "gqa_placement");
  fill(query, HEADS, 1);
  fill(key, GROUPS, 2);
  fill(value, GROUPS, 3);
  if (!show_one_chip()) return 1;
  show_host();
  puts("every head equals plain attention, and ran on its own cube");
  return 0;
}
