/* A seeded graph on overlapping, strided tiles and heap temporaries, whose result depends on the
 * order of every two tasks that conflict. */
#ifndef RONDO_TESTS_MIXING_H
#define RONDO_TESTS_MIXING_H

#include "check.h"

enum { SIDE = 24, MIXING_STEPS = 400 };

static inline uint32_t* cell(const rondo_tensor* view, int64_t row, int64_t column) {
  return (uint32_t*)view->data + row * view->strides[0] + column * view->strides[1];
}

static inline void mix(const rondo_tensor* from, const rondo_tensor* to, int reads_to) {
  uint32_t hash = 1;
  for (int64_t row = 0; row < from->shape[0]; ++row)
    for (int64_t column = 0; column < from->shape[1]; ++column)
      hash = hash * 31 + *cell(from, row, column);
  for (int64_t row = 0; row < to->shape[0]; ++row)
    for (int64_t column = 0; column < to->shape[1]; ++column)
      *cell(to, row, column) = (reads_to ? *cell(to, row, column) * 7 : 0) + hash++;
}

static inline int32_t mix_kernel(const rondo_kernel_call* call) {
  const rondo_arg* arg = call->args.tensors;
  mix(arg[0].tensor, arg[1].tensor, arg[1].access == RONDO_INOUT);
  return 0;
}

static inline int64_t below(uint64_t* state, int64_t bound) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (int64_t)(*state >> 33) % bound;
}

static inline rondo_tensor random_tile(const rondo_tensor* grid, uint64_t* state) {
  rondo_tensor tile = *grid;
  for (uint32_t dim = 0; dim < 2; ++dim) {
    const int64_t first = below(state, SIDE - 6), last = first + below(state, 6);
    const int64_t step = 1 + below(state, 2);
    CHECK_OK(below(state, 4) ? rondo_tensor_slice(&tile, &tile, dim, first, last + 1, step)
                             : rondo_tensor_slice(&tile, &tile, dim, last, first - 1, -step));
  }
  return tile;
}

/* Without `orch`, this and mixing() are the serial program that the graph must equal. */
static inline void submit_mix(rondo_orch* orch, const rondo_tensor* from, const rondo_tensor* to,
                              uint32_t access) {
  const rondo_arg uses[] = {{from, RONDO_IN, 0}, {to, access, 0}};
  const rondo_task task = {.struct_size = sizeof task, .args = {uses, NULL, 2, 0}};
  if (orch) {
    CHECK_OK(rondo_submit(orch, &task, NULL));
  } else {
    mix(from, to, access == RONDO_INOUT);
  }
}

static inline int32_t mixing(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  const int64_t shape[] = {4, 8};
  uint32_t serial_memory[4 * 8];
  uint64_t state = args->scalars[0];
  for (int step = 0; step < MIXING_STEPS; ++step) {
    const rondo_tensor from = random_tile(args->tensors[0].tensor, &state);
    const rondo_tensor to = random_tile(args->tensors[0].tensor, &state);
    rondo_tensor between;
    if (orch) CHECK_OK(rondo_scope_begin(orch, 0));
    CHECK_OK(orch ? rondo_alloc(orch, RONDO_U32, 2, shape, &between)
                  : rondo_tensor_wrap(&between, serial_memory, RONDO_U32, 2, shape));
    submit_mix(orch, &from, &between, RONDO_OUT);
    submit_mix(orch, &between, &to, RONDO_INOUT);
    if (orch) CHECK_OK(rondo_scope_end(orch));
  }
  return 0;
}

static const rondo_kernel_desc mixing_kernel = {
    .struct_size = sizeof mixing_kernel, .name = "mix", .fn = mix_kernel, .scratch_bytes = 100};
static const rondo_callable_desc mixing_desc = {.struct_size = sizeof mixing_desc,
                                                .name = "mixing",
                                                .orchestration = mixing,
                                                .kernels = &mixing_kernel,
                                                .kernel_count = 1};

static inline rondo_call_config rings_of(uint64_t window, uint64_t heap, uint64_t pool) {
  return (rondo_call_config){
      .struct_size = sizeof(rondo_call_config),
      .runtime_env = {
          {window, window, window, window}, {heap, heap, heap, heap}, {pool, pool, pool, pool}}};
}

static inline rondo_run_stats check_mixing(rondo_callable* callable,
                                           const rondo_call_config* config, uint64_t seed) {
  static uint32_t expected[SIDE * SIDE], actual[SIDE * SIDE];
  for (uint32_t i = 0; i < SIDE * SIDE; ++i) expected[i] = actual[i] = i;
  rondo_tensor grid;
  const rondo_args args = {&(rondo_arg){&grid, RONDO_INOUT, 0}, &seed, 1, 1};
  CHECK_OK(rondo_tensor_wrap(&grid, expected, RONDO_U32, 2, (int64_t[]){SIDE, SIDE}));
  mixing(NULL, &args, NULL);
  grid.data = actual;
  rondo_run_stats stats = {.struct_size = sizeof stats};
  CHECK_OK(rondo_run_prepared(callable, &args, config, &stats, &error));
  CHECK(stats.task_count == 2 * MIXING_STEPS);
  CHECK(memcmp(expected, actual, sizeof actual) == 0);
  return stats;
}

/* A worker's whole life. */
static inline void check_life(const rondo_worker_options* options, const rondo_callable_desc* desc,
                              const rondo_call_config* config) {
  rondo_worker* worker;
  rondo_callable* callable;
  CHECK_OK(rondo_worker_create(options, &worker, &error));
  CHECK_OK(rondo_bind_callable(worker, desc, &callable, &error));
  for (uint64_t seed = 1; seed <= 4; ++seed) check_mixing(callable, config, seed);
  rondo_unbind_callable(callable);
  CHECK_OK(rondo_worker_destroy(worker));
}

#endif
