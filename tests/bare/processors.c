/* How workers share the processors and the arena. */
#include <stdatomic.h>

#include "test_board.h"

static atomic_uint processors_seen;

static int32_t note_processor(const rondo_kernel_call* call) {
  processors_seen |= 1U << board_processor();
  return rondo_kernel_barrier(call);
}

/* A bit for each processor that is a core of the worker. */
static unsigned processors_of(rondo_worker* worker) {
  rondo_task gang = {.struct_size = sizeof gang,
                     .block_count = rondo_worker_core_count(worker),
                     .flags = RONDO_TASK_SYNC_START};
  processors_seen = 0;
  CHECK_OK(run_once(worker, submit_given, note_processor, &gang, NULL));
  return processors_seen;
}

static void check_refusals(void) {
  rondo_worker* worker;
  CHECK_FAILS(rondo_bare_become_core(&error), RONDO_INVALID_STATE, "processor 0 cannot");
  rondo_worker_options options = with_cores(BOARD_PROCESSORS + 1, 0);
  CHECK_FAILS(rondo_worker_create(&options, &worker, &error), RONDO_INVALID_ARGUMENT, "core_count");
  options = with_cores(1, 0);
  options.cube_count = 2;
  CHECK_FAILS(rondo_worker_create(&options, &worker, &error), RONDO_INVALID_ARGUMENT, "cube_count");
  options.cube_count = 0;
  options.stack_bytes = 1 << 20;
  CHECK_FAILS(rondo_worker_create(&options, &worker, &error), RONDO_INVALID_ARGUMENT,
              "stack_bytes");
  options.stack_bytes = 0;
  options.level = RONDO_LEVEL_HOST;
  CHECK(rondo_worker_create(&options, &worker, &error) == RONDO_UNSUPPORTED);
}

static void check_two_workers(void) {
  const rondo_worker_options two = with_cores(2, 0), too_many = with_cores(4, 0);
  rondo_worker *first, *second;
  CHECK_OK(rondo_worker_create(&two, &first, &error));
  CHECK_FAILS(rondo_worker_create(&too_many, &second, &error), RONDO_INVALID_ARGUMENT,
              "above the 3 processors that no other worker has");
  CHECK_OK(rondo_worker_create(NULL, &second, &error));
  CHECK(processors_of(first) == 0x3 && processors_of(second) == 0xD);
  CHECK_OK(rondo_worker_destroy(first));
  CHECK(processors_of(second) == 0xD);
  CHECK_OK(rondo_worker_destroy(second));
}

/* Blocks that are freed in any order join up again. */
static void check_arena(rondo_worker* worker) {
  enum { COUNT = 7 };
  const int64_t part = (int64_t)rondo_bare_board.arena_bytes / 8, whole = COUNT * part;
  rondo_tensor blocks[COUNT], large;
  /* The table of blocks grows first, so that none of it comes to lie between them. */
  for (int index = 0; index < 13; ++index)
    CHECK_OK(rondo_malloc(worker, 0, RONDO_U8, 0, NULL, &large, &error));
  for (int stride = 1; stride < COUNT; ++stride) {
    for (int index = 0; index < COUNT; ++index) {
      CHECK_OK(rondo_malloc(worker, 0, RONDO_U8, 1, &part, &blocks[index], &error));
      CHECK((uintptr_t)blocks[index].data % RONDO_HEAP_ALIGN == 0);
      memset(blocks[index].data, index, (size_t)part);
    }
    CHECK(rondo_malloc(worker, 0, RONDO_U8, 1, &part, &large, &error) == RONDO_OUT_OF_MEMORY);
    for (int turn = 0; turn < COUNT; ++turn) {
      const int index = turn * stride % COUNT;
      const unsigned char* bytes = blocks[index].data;
      CHECK(bytes[0] == index && bytes[part - 1] == index);
      CHECK_OK(rondo_free(worker, &blocks[index], &error));
      CHECK(rondo_free(worker, &blocks[index], &error) == RONDO_STALE_TENSOR);
    }
    CHECK_OK(rondo_malloc(worker, 0, RONDO_U8, 1, &whole, &large, &error));
    CHECK_OK(rondo_free(worker, &large, &error));
  }
}

int main(void) {
  check_refusals();
  if (BOARD_PROCESSORS == 4) check_two_workers();
  for (int round = 0; round < 20; ++round) {
    rondo_worker* worker;
    CHECK_OK(rondo_worker_create(NULL, &worker, &error));
    CHECK(processors_of(worker) == (1U << BOARD_PROCESSORS) - 1);
    if (round == 0) check_arena(worker);
    CHECK_OK(rondo_worker_destroy(worker));
  }
  return 0;
}
