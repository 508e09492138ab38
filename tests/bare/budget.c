/* The arena and the limits that doxygen/bare.md states. */
#include "arena.h"
#include "mixing.h"
#include "test_board.h"

enum { BYTES_A_CORE = 1536 };

static _Alignas(RONDO_HEAP_ALIGN) unsigned char memory[48 << 10], own_memory[40 << 10];
const rondo_board rondo_bare_board = BOARD_WITH(memory, sizeof memory);

/* A worker that holds all of the board's arena but `bytes`, which are in one piece. */
static rondo_worker* hold_all_but(size_t bytes) {
  const rondo_worker_options options = with_cores(1, 0);
  rondo_worker* worker;
  rondo_tensor block;
  CHECK_OK(rondo_worker_create(&options, &worker, &error));
  int64_t size = sizeof memory;
  while (rondo_malloc(worker, 0, RONDO_U8, 1, &size, &block, NULL) != RONDO_OK)
    size -= RONDO_HEAP_ALIGN;
  CHECK_OK(rondo_free(worker, &block, &error));
  size -= (int64_t)bytes;
  CHECK_OK(rondo_malloc(worker, 0, RONDO_U8, 1, &size, &block, &error));
  return worker;
}

static unsigned check_exact(uint32_t cores, uint32_t flags, uint64_t window) {
  const rondo_call_config config = rings_of(window, 1024, 2 * window);
  rondo_worker_options options = with_cores(cores, flags);
  uint64_t needed;
  CHECK_OK(rondo_worker_bytes_needed(&options, &mixing_desc, &config, &needed, &error));

  arena pool = {.memory = own_memory, .capacity = (size_t)needed};
  options.allocator = &(rondo_allocator){arena_allocate, arena_deallocate, &pool};
  check_life(&options, &mixing_desc, &config);
  CHECK(pool.used == needed && pool.live == 0);

  /* The board's arena serves with just as much left in it, and not with less. */
  options.allocator = NULL;
  for (size_t lacking = 0; lacking <= RONDO_HEAP_ALIGN; lacking += RONDO_HEAP_ALIGN) {
    rondo_worker* holder = hold_all_but((size_t)needed - lacking);
    if (lacking == 0) {
      check_life(&options, &mixing_desc, &config);
    } else {
      rondo_worker* worker;
      rondo_callable* callable;
      CHECK_OK(rondo_worker_create(&options, &worker, &error));
      CHECK_OK(rondo_bind_callable(worker, &mixing_desc, &callable, &error));
      CHECK_FAILS(rondo_prewarm(callable, &config, &error), RONDO_OUT_OF_MEMORY, "ring_");
      rondo_unbind_callable(callable);
      CHECK_OK(rondo_worker_destroy(worker));
    }
    CHECK_OK(rondo_worker_destroy(holder));
  }
  printf("windows of %u on %u cores: %u bytes\n", (unsigned)window, (unsigned)cores,
         (unsigned)needed);
  return (unsigned)needed;
}

static int32_t sum_scalars(const rondo_kernel_call* call) {
  for (uint32_t index = 0; index < call->args.tensor_count; ++index)
    *(uint64_t*)call->args.tensors[index].tensor->data +=
        call->args.scalars[index % call->args.scalar_count];
  return 0;
}

enum { WIDE_TASKS = 20 };
static uint64_t sums[WIDE_TASKS + RONDO_MAX_TENSORS];

/* Tasks with all the arguments that there may be, and `excess` more tensors and scalars. */
static int32_t submit_widest(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)args;
  const uint32_t* excess = user_data;
  static rondo_tensor views[RONDO_MAX_TENSORS + 1];
  static rondo_arg uses[RONDO_MAX_TENSORS + 1];
  static uint64_t ones[RONDO_MAX_SCALARS + 1];
  for (int index = 0; index <= RONDO_MAX_SCALARS; ++index) ones[index] = 1;
  for (int first = 0; first < WIDE_TASKS; ++first) {
    for (int index = 0; index <= RONDO_MAX_TENSORS; ++index) {
      CHECK_OK(rondo_tensor_wrap(&views[index], &sums[first + index], RONDO_U64, 0, NULL));
      uses[index] = (rondo_arg){&views[index], RONDO_INOUT, 0};
    }
    const rondo_task task = {
        .struct_size = sizeof task,
        .priority = first % 2,
        .args = {uses, ones, RONDO_MAX_TENSORS + excess[0], RONDO_MAX_SCALARS + excess[1]}};
    rondo_submit(orch, &task, NULL);
  }
  return 0;
}

static int32_t open_scopes(rondo_orch* orch, const rondo_args* args, void* depth) {
  (void)args;
  for (int left = *(int*)depth; left > 0; --left) rondo_scope_begin(orch, 0);
  return 0;
}

static void check_limits(rondo_worker* worker) {
  CHECK_OK(run_once(worker, submit_widest, sum_scalars, (uint32_t[]){0, 0}, NULL));
  CHECK(sums[0] == 1 && sums[RONDO_MAX_TENSORS] == RONDO_MAX_TENSORS);
  CHECK_FAILS(run_once(worker, submit_widest, sum_scalars, (uint32_t[]){1, 0}, NULL),
              RONDO_INVALID_ARGUMENT, "tensor_count 9 is above RONDO_MAX_TENSORS (8)");
  CHECK_FAILS(run_once(worker, submit_widest, sum_scalars, (uint32_t[]){0, 1}, NULL),
              RONDO_INVALID_ARGUMENT, "scalar_count 9 is above RONDO_MAX_SCALARS (8)");
  CHECK_OK(run_once(worker, open_scopes, sum_scalars, &(int){RONDO_MAX_SCOPE_DEPTH}, NULL));
  CHECK_FAILS(run_once(worker, open_scopes, sum_scalars, &(int){RONDO_MAX_SCOPE_DEPTH + 1}, NULL),
              RONDO_INVALID_ARGUMENT, "RONDO_MAX_SCOPE_DEPTH (8)");
  rondo_task endless = {.struct_size = sizeof endless, .block_count = UINT32_MAX};
  CHECK_FAILS(run_once(worker, submit_given, sum_scalars, &endless, NULL), RONDO_INVALID_ARGUMENT,
              "block_count 4294967295 is above");
}

int main(void) {
  const unsigned of_4 = check_exact(1, RONDO_WORKER_NO_INLINE, 4);
  const unsigned of_16 = check_exact(1, 0, 16);
  const unsigned on_all = check_exact(BOARD_PROCESSORS, RONDO_WORKER_NO_INLINE, 16);
  CHECK(of_4 <= 16 << 10 && of_16 <= 32 << 10);
  CHECK(on_all - of_16 <= (BOARD_PROCESSORS - 1) * BYTES_A_CORE);

  uint64_t needed;
  const rondo_call_config large = rings_of(64, 1024, 128);
  CHECK_FAILS(rondo_worker_bytes_needed(NULL, NULL, &large, &needed, &error), RONDO_OUT_OF_MEMORY,
              "rondo_bare_board.arena");

  rondo_worker* worker;
  CHECK_OK(rondo_worker_create(NULL, &worker, &error));
  check_limits(worker);
  CHECK_OK(rondo_worker_destroy(worker));
  return 0;
}
