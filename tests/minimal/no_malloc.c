/* The link is static, so --wrap also sees the C library's own calls of these functions. */
#include "arena.h"
#include "mixing.h"

static int calls;

#define COUNT_CALLS(result, name, parameters, arguments) \
  result __real_##name parameters;                       \
  result __wrap_##name parameters {                      \
    ++calls;                                             \
    return __real_##name arguments;                      \
  }

COUNT_CALLS(void*, malloc, (size_t bytes), (bytes))
COUNT_CALLS(void*, calloc, (size_t count, size_t bytes), (count, bytes))
COUNT_CALLS(void*, realloc, (void* old, size_t bytes), (old, bytes))
COUNT_CALLS(void*, aligned_alloc, (size_t align, size_t bytes), (align, bytes))
COUNT_CALLS(int, posix_memalign, (void** out, size_t align, size_t bytes), (out, align, bytes))

static _Alignas(RONDO_HEAP_ALIGN) unsigned char memory[8 << 20];

static int32_t give_up(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)args, (void)user_data;
  return rondo_orch_fail(orch, 5, "no signal");
}

static void check_other_calls(const rondo_worker_options* options,
                              const rondo_call_config* config) {
  const rondo_callable_desc desc = {.struct_size = sizeof desc, .orchestration = give_up};
  rondo_worker* worker;
  rondo_callable* callable;
  rondo_run* run;
  rondo_tensor block;
  CHECK_OK(rondo_worker_create(options, &worker, &error));
  CHECK_OK(rondo_bind_callable(worker, &desc, &callable, &error));
  CHECK_OK(rondo_malloc(worker, 0, RONDO_U8, 1, (int64_t[]){100}, &block, &error));
  CHECK_OK(rondo_copy(worker, &block, &block, &error));
  CHECK_OK(rondo_run_start(callable, NULL, config, &run, &error));
  CHECK_FAILS(rondo_run_wait(run, UINT64_MAX, NULL, &error), RONDO_ORCHESTRATION_FAILED,
              "no signal");
  rondo_run_release(run);
  rondo_unbind_callable(callable);
  CHECK_OK(rondo_worker_destroy(worker));
}

int main(void) {
  arena pool = {.memory = memory, .capacity = sizeof memory};
  rondo_worker_options options = {
      .struct_size = sizeof options,
      .core_count = 1,
      .allocator = &(rondo_allocator){arena_allocate, arena_deallocate, &pool}};
  const rondo_call_config config = rings_of(16, 1024, 32);
  rondo_callable_desc recorded = mixing_desc;
  recorded.flags = RONDO_CALLABLE_STATIC_GRAPH;

  calls = 0;
  uint64_t needed;
  CHECK_OK(rondo_worker_bytes_needed(&options, &mixing_desc, &config, &needed, &error));
  check_life(&options, &mixing_desc, &config);
  check_other_calls(&options, &config);
  options.flags = RONDO_WORKER_NO_INLINE;
  check_life(&options, &mixing_desc, &config);
  check_life(&options, &recorded, &config);
  CHECK(calls == 0 && pool.live == 0);

  options.allocator = NULL; /* Shows that the count works. */
  check_life(&options, &mixing_desc, &config);
  CHECK(calls > 0);
  return 0;
}
