/* Filters a stream of samples, a frame at a time, on one core and in one static arena. */
#include "pipeline.h"
#include "support/example.h"

enum { FRAME = 16 * BLOCK, ARENA_BYTES = 256 * 1024 };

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

static int16_t samples[FRAME], filtered[FRAME / DECIMATION];

/* In place of a converter: a triangle wave with an offset and noise. */
static void acquire_frame(void) {
  static uint64_t noise = 1;
  for (int i = 0; i < FRAME; ++i)
    samples[i] = (int16_t)(9000 + 200 * abs(i % 64 - 32) + (int)(2000 * next_random(&noise)));
}

/* The same filter, a sample at a time. */
static int frame_is_right(void) {
  static int32_t scaled_offset, centred[TAPS - 1 + FRAME];
  int right = 1;
  for (int i = 0; i < FRAME; ++i) {
    int32_t* now = &centred[TAPS - 1 + i];
    *now = samples[i] - scaled_offset / (1 << OFFSET_SHIFT);
    scaled_offset += *now;
    int32_t sum = 0;
    for (int tap = 0; tap < TAPS; ++tap) sum += low_pass_taps[tap] * now[-tap];
    if (i % DECIMATION == 0) right &= filtered[i / DECIMATION] == sum / TAP_SUM;
  }
  memcpy(centred, centred + FRAME, (TAPS - 1) * sizeof *centred);
  return right;
}

static int filter_stream(rondo_callable* callable, int64_t frames) {
  int32_t offset_state = 0, tap_state[TAPS] = {0};
  rondo_tensor views[ARGUMENT_COUNT];
  rondo_tensor_wrap(&views[SAMPLES], samples, RONDO_I16, 1, (int64_t[]){FRAME});
  rondo_tensor_wrap(&views[FILTERED], filtered, RONDO_I16, 1, (int64_t[]){FRAME / DECIMATION});
  rondo_tensor_wrap(&views[OFFSET_STATE], &offset_state, RONDO_I32, 1, (int64_t[]){1});
  rondo_tensor_wrap(&views[TAP_STATE], tap_state, RONDO_I32, 1, (int64_t[]){TAPS});
  const rondo_arg uses[] = {{&views[SAMPLES], RONDO_IN, 0},
                            {&views[FILTERED], RONDO_OUT, 0},
                            {&views[OFFSET_STATE], RONDO_INOUT, 0},
                            {&views[TAP_STATE], RONDO_INOUT, 0}};
  const rondo_args args = {uses, NULL, ARGUMENT_COUNT, 0};
  for (int64_t frame = 0; frame < frames; ++frame) {
    rondo_error error;
    acquire_frame();
    exit_on_error(rondo_run_prepared(callable, &args, NULL, NULL, &error), &error);
    if (!frame_is_right()) return 0;
  }
  return 1;
}

int main(int argc, char** argv) {
  check_usage(argc, argv, 1, "firmware [FRAMES]");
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
  const int right = filter_stream(callable, frames);
  rondo_unbind_callable(callable);
  rondo_worker_destroy(worker);

  printf("filtered %lld samples in %zu bytes: %s\n", (long long)frames * FRAME, arena_used,
         right ? "correct" : "wrong result");
  return !right;
}
