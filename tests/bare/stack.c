/* The stack that doxygen/bare.md states. It is painted, and then searched for the lowest byte that
 * has changed. The figures include this program's own orchestrations and kernels. */
#include "mixing.h"
#include "test_board.h"

enum { CALLER_STACK = HAS_FEATURES ? 10240 : 6144, CORE_STACK = 3072, HANDLER_STACK = 1024 };
enum { PAINT = 0xC5 };

__attribute__((noinline)) static unsigned char* paint_stack(void) {
  unsigned char* top = __builtin_frame_address(0);
  for (volatile unsigned char* at = board_stacks[board_processor()]; at < top - 32; ++at)
    *at = PAINT;
  return top;
}

static unsigned depth_below(const unsigned char* top, uint32_t processor, unsigned char paint) {
  const volatile unsigned char* at = board_stacks[processor];
  while (*at == paint) ++at;
  return (unsigned)(top - at);
}

static int32_t fail_block(const rondo_kernel_call* call) {
  return rondo_kernel_fail(call, 1, "a failure is the deepest path of a core");
}

/* Kernels then run inside rondo_submit, below the orchestration. */
static int32_t fill_window(rondo_orch* orch, const rondo_args* args, void* task) {
  for (int count = 0; count < 10; ++count) submit_given(orch, args, task);
  return 0;
}

/* And inside rondo_alloc, which waits for the block before. */
static int32_t fill_heap(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  rondo_tensor block;
  rondo_task task = {.struct_size = sizeof task,
                     .args = {&(rondo_arg){&block, RONDO_OUT, 0}, NULL, 1, 0}};
  while (rondo_scope_begin(orch, 0) == RONDO_OK) {
    rondo_alloc(orch, RONDO_U8, 1, &(int64_t){1024}, &block);
    submit_given(orch, args, &task);
    if (HAS_FEATURES) rondo_release(orch, &block);
    rondo_scope_end(orch);
  }
  return 0;
}

static unsigned handler_depth;

static int32_t fail_completion(const rondo_kernel_call* call) {
  rondo_completion* completion;
  CHECK_OK(rondo_kernel_defer(call, &completion));
  const unsigned char* top = paint_stack();
  rondo_complete(completion, 1);
  handler_depth = depth_below(top, board_processor(), PAINT);
  return 0;
}

int main(void) {
  rondo_worker_options options = with_cores(1, 0);
  rondo_worker* worker;
  rondo_task task = {.struct_size = sizeof task};
  CHECK_OK(rondo_worker_create(&options, &worker, &error));
  CHECK(run_once(worker, submit_given, fail_completion, &task, NULL) == RONDO_KERNEL_FAILED);
  CHECK_OK(rondo_worker_destroy(worker));

  const unsigned char* top = paint_stack();
  options = with_cores(0, RONDO_WORKER_NO_INLINE);
  uint64_t needed;
  CHECK_OK(rondo_worker_bytes_needed(&options, &mixing_desc, NULL, &needed, &error));
  rondo_callable_desc desc = mixing_desc;
  desc.flags = RONDO_CALLABLE_STATIC_GRAPH;
  check_life(&options, &desc, NULL);
  CHECK_OK(rondo_worker_create(&options, &worker, &error));
  CHECK(run_once(worker, fill_heap, fail_block, NULL, NULL) == RONDO_KERNEL_FAILED);
  rondo_tensor sum;
  CHECK_OK(rondo_tensor_wrap(&sum, &(int32_t){0}, RONDO_I32, 0, NULL));
  rondo_task reducing = {.struct_size = sizeof reducing,
                         .args = {&(rondo_arg){&sum, RONDO_INTO_SUM, 0}, NULL, 1, 0}};
  CHECK(run_once(worker, fill_window, fail_block, &reducing, NULL) ==
        (HAS_FEATURES ? RONDO_KERNEL_FAILED : RONDO_UNSUPPORTED));
  task.flags = RONDO_TASK_SYNC_START;
  task.block_count = BOARD_PROCESSORS;
  CHECK(run_once(worker, fill_window, fail_block, &task, NULL) == RONDO_KERNEL_FAILED);
  CHECK_OK(rondo_worker_destroy(worker));

  const unsigned caller_depth = depth_below(top, 0, PAINT);
  unsigned core_depth = 0;
  for (uint32_t processor = 1; processor < BOARD_PROCESSORS; ++processor) {
    /* QEMU starts with its memory cleared. */
    const unsigned depth = depth_below(board_stacks[processor] + BOARD_STACK_BYTES, processor, 0);
    if (depth > core_depth) core_depth = depth;
  }
  printf("stack: %u bytes for the caller, %u for a further core, %u for rondo_complete\n",
         caller_depth, core_depth, handler_depth);
  CHECK(caller_depth <= CALLER_STACK && core_depth <= CORE_STACK && handler_depth <= HANDLER_STACK);
  return 0;
}
