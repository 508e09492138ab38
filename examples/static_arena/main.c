/* The firmware's filter as a static Linux program, on one core and in one arena. */
#include "firmware/stream.h"
#include "support/example.h"

enum { ARENA_BYTES = 256 * 1024 };

const rondo_runtime_env rondo_default_ring_sizes = {.ring_task_window = {16, 16, 16, 16},
                                                    .ring_heap = {1024, 1024, 1024, 1024},
                                                    .ring_dep_pool = {32, 32, 32, 32}};

/* C99 cannot align an array, so this one has room to spare. */
static unsigned char arena[ARENA_BYTES + RONDO_HEAP_ALIGN];
static size_t arena_used;

static void* take(void* context, size_t bytes, size_t alignment) {
  (void)context;
  if (bytes > ARENA_BYTES - arena_used) return NULL;
  unsigned char* block = arena + -(uintptr_t)arena % alignment + arena_used;
  arena_used += (bytes + alignment - 1) / alignment * alignment;
  return block;
}

static void never_free(void* context, void* memory, size_t bytes) {
  (void)context, (void)memory, (void)bytes;
}

int32_t acquire(const rondo_kernel_call* call) {
  sample_block(call->args.tensors[0].tensor->data);
  return 0;
}

int main(int argc, char** argv) {
  check_usage(argc, argv, 1, "static_arena [FRAMES]");
  const int64_t frames = count_argument(argc, argv, 1, "FRAMES", 1000, 1000000000);
  const rondo_allocator allocator = {take, never_free, NULL};
  const rondo_worker_options options = {
      .struct_size = sizeof options, .core_count = 1, .allocator = &allocator};

  rondo_error error;
  uint64_t needed;
  exit_on_error(rondo_worker_bytes_needed(&options, &pipeline, NULL, &needed, &error), &error);
  printf("arena: %llu of %d bytes needed\n", (unsigned long long)needed, ARENA_BYTES);

  rondo_worker* worker;
  rondo_callable* callable;
  exit_on_error(rondo_worker_create(&options, &worker, &error), &error);
  exit_on_error(rondo_bind_callable(worker, &pipeline, &callable, &error), &error);
  int right = 1;
  for (int64_t frame = 0; right && frame < frames; ++frame)
    exit_on_error(filter_frame(callable, &right, &error), &error);
  rondo_unbind_callable(callable);
  rondo_worker_destroy(worker);

  printf("filtered %lld samples in %zu bytes: %s\n", (long long)frames * FRAME, arena_used,
         right ? "correct" : "wrong result");
  return !right;
}
