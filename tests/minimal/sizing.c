/* rondo_worker_bytes_needed is held to the bytes really taken. */
#include "arena.h"
#include "mixing.h"

static _Alignas(RONDO_HEAP_ALIGN) unsigned char memory[16 << 20];

static void count_release(void* count) { ++*(int*)count; }

static uint64_t check_exact(uint32_t cores, uint32_t flags, rondo_call_config config) {
  arena pool = {.memory = memory};
  const rondo_worker_options options = {
      .struct_size = sizeof options,
      .core_count = cores,
      .flags = flags,
      .allocator = &(rondo_allocator){arena_allocate, arena_deallocate, &pool}};
  int releases = 0;
  rondo_callable_desc desc = mixing_desc;
  desc.user_data = &releases;
  desc.release = count_release;

  uint64_t needed, unbound;
  CHECK_OK(rondo_worker_bytes_needed(&options, &desc, &config, &needed, &error));
  CHECK_OK(rondo_worker_bytes_needed(&options, NULL, &config, &unbound, &error));
  CHECK(unbound < needed && needed <= sizeof memory && releases == 0);

  pool.capacity = (size_t)needed;
  check_life(&options, &desc, &config);
  CHECK(pool.used == needed && pool.live == 0 && releases == 1);

  /* Recording finds the arena full, and the runs are streamed. */
  pool.used = 0;
  desc.flags = RONDO_CALLABLE_STATIC_GRAPH;
  check_life(&options, &desc, &config);
  CHECK(pool.live == 0);

  pool = (arena){.memory = memory, .capacity = (size_t)needed - 1};
  rondo_worker* worker;
  rondo_callable* callable;
  CHECK_OK(rondo_worker_create(&options, &worker, &error));
  CHECK_OK(rondo_bind_callable(worker, &desc, &callable, &error));
  CHECK_FAILS(rondo_prewarm(callable, &config, &error), RONDO_OUT_OF_MEMORY, "ring_");
  rondo_unbind_callable(callable);
  CHECK_OK(rondo_worker_destroy(worker));
  return needed;
}

static void check_refusals(void) {
  uint64_t bytes = 1;
  const rondo_call_config config = rings_of(17, 1024, 32);
  CHECK_FAILS(rondo_worker_bytes_needed(NULL, NULL, &config, &bytes, &error),
              RONDO_INVALID_ARGUMENT, "ring_task_window[0] = 17");
  CHECK(bytes == 0);
  CHECK_FAILS(rondo_worker_bytes_needed(NULL, NULL, NULL, NULL, &error), RONDO_INVALID_ARGUMENT,
              "out_bytes");
  const rondo_worker_options host = {.struct_size = sizeof host, .level = RONDO_LEVEL_HOST};
  CHECK_FAILS(rondo_worker_bytes_needed(&host, NULL, NULL, &bytes, &error), RONDO_UNSUPPORTED,
              "host");
  const rondo_callable_desc empty = {.struct_size = sizeof empty};
  CHECK_FAILS(rondo_worker_bytes_needed(NULL, &empty, NULL, &bytes, &error), RONDO_INVALID_ARGUMENT,
              "orchestration");
}

int main(void) {
  const uint64_t small = check_exact(1, RONDO_WORKER_NO_INLINE, rings_of(16, 1024, 32));
  printf("windows of 16, heaps of 1 KiB and pools of 32: %llu bytes\n", (unsigned long long)small);
  CHECK(small <= 256 << 10);
  CHECK(check_exact(1, 0, rings_of(4, 1024, 4)) < small);
  CHECK(check_exact(3, 0, rings_of(16, 1024, 32)) > small);
  CHECK(check_exact(2, RONDO_WORKER_NO_INLINE, rings_of(256, 5000, 1000)) > small);
  uint64_t by_default;
  CHECK_OK(rondo_worker_bytes_needed(NULL, NULL, NULL, &by_default, &error));
  CHECK(by_default > small);
  check_refusals();
  return 0;
}
