/* Tasks that interrupt handlers complete, wherever in the runtime the interrupt finds its core. */
#include <stdatomic.h>

#include "test_board.h"

/* The clock can be made to jump in place of each wait, so that no test lasts as long as a timeout.
 */
static atomic_uint skipped_seconds, jump_seconds;

static uint64_t skipped_ns(void) { return skipped_seconds * 1000000000ULL; }

static uint64_t now_ns(void) { return board_now_ns() + skipped_ns(); }

static void wait(uint64_t deadline_ns) {
  if (jump_seconds != 0 && board_processor() == 0) {
    skipped_seconds += jump_seconds;
  } else {
    board_wait(deadline_ns == UINT64_MAX ? deadline_ns : deadline_ns - skipped_ns());
  }
}

static _Alignas(RONDO_HEAP_ALIGN) unsigned char memory[32 << 10];
const rondo_board rondo_bare_board = {memory,     sizeof memory,   now_ns,          wait,
                                      board_wake, board_processor, BOARD_PROCESSORS};

enum { CHAINS = 3, STEPS = 3000 };

/* A transfer of each chain may be under way. Processor 0's timer ends whichever are. */
static struct {
  _Atomic(rondo_completion*) completion;
  uint32_t step;
} transfers[CHAINS];
static uint32_t values[CHAINS];
static atomic_uint completed_count;
static atomic_int is_ticking;
static uint32_t failing_step;

static uint32_t advance(uint32_t value, uint32_t step) { return value * 31 + step; }

static void tick(void) {
  static uint32_t pause;
  for (int chain = 0; chain < CHAINS; ++chain) {
    rondo_completion* completion = atomic_exchange(&transfers[chain].completion, NULL);
    if (completion == NULL) continue;
    values[chain] = advance(values[chain], transfers[chain].step);
    ++completed_count;
    rondo_complete(completion, transfers[chain].step == failing_step ? -42 : 0);
  }
  if (is_ticking) board_start_timer(20 + ++pause % 41, tick);
}

/* Its scalar is its step. Every other step of a chain is a transfer. */
static int32_t step_kernel(const rondo_kernel_call* call) {
  if (call->block_index != 0) return 0;
  const uint32_t step = (uint32_t)call->args.scalars[0], chain = step % CHAINS;
  if (step % 2 == 0) {
    values[chain] = advance(values[chain], step);
    return 0;
  }
  rondo_completion* completion;
  CHECK_OK(rondo_kernel_defer(call, &completion));
  transfers[chain].step = step;
  transfers[chain].completion = completion;
  return 0;
}

/* Priorities, blocks and gangs make the cores take every lock that they have. */
static int32_t submit_steps(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)args;
  const int has_plans = *(const int*)user_data;
  for (uint64_t step = 0; step < STEPS; ++step) {
    rondo_tensor view;
    CHECK_OK(rondo_tensor_wrap(&view, &values[step % CHAINS], RONDO_U32, 0, NULL));
    rondo_task task = {.struct_size = sizeof task,
                       .args = {&(rondo_arg){&view, RONDO_INOUT, 0}, &step, 1, 1}};
    if (has_plans) {
      task.priority = step % 11 == 0 ? INT32_MIN : (int32_t)(step % 5) - 2;
      task.block_count = step % 7 == 0 ? 3 : 1;
      if (step % 49 == 1) task.flags = RONDO_TASK_SYNC_START, task.block_count = BOARD_PROCESSORS;
    }
    if (rondo_submit(orch, &task, NULL) != RONDO_OK) break;
  }
  return 0;
}

static void check_steps(rondo_worker* worker, int has_plans) {
  uint32_t expected[CHAINS] = {0};
  for (uint32_t step = 0; step < STEPS; ++step)
    expected[step % CHAINS] = advance(expected[step % CHAINS], step);
  memset(values, 0, sizeof values);
  completed_count = 0;
  failing_step = 0;
  CHECK_OK(run_once(worker, submit_steps, step_kernel, &has_plans, NULL));
  CHECK(memcmp(values, expected, sizeof values) == 0 && completed_count == STEPS / 2);

  failing_step = 101;
  CHECK_FAILS(run_once(worker, submit_steps, step_kernel, &has_plans, NULL), RONDO_KERNEL_FAILED,
              "task 102 (kernel 'only') was completed with code -42");
  CHECK(error.task == 102 && error.user_code == -42);
}

/* The interrupt comes while the kernel that deferred is still running. */
static int32_t outstay_transfer(const rondo_kernel_call* call) {
  rondo_completion* completion;
  CHECK_OK(rondo_kernel_defer(call, &completion));
  const unsigned before = completed_count;
  transfers[0].step = 1;
  transfers[0].completion = completion;
  while (completed_count == before) board_wait(board_now_ns() + 100000);
  return 0;
}

/* One block more than there are completions defers, and none is completed until then. */
static int32_t defer_too_often(const rondo_kernel_call* call) {
  static rondo_completion* open[RONDO_MAX_COMPLETIONS];
  if (call->block_index < RONDO_MAX_COMPLETIONS)
    return rondo_kernel_defer(call, &open[call->block_index]);
  rondo_completion* refused;
  CHECK(rondo_kernel_defer(call, &refused) == RONDO_OUT_OF_MEMORY);
  for (int index = 0; index < RONDO_MAX_COMPLETIONS; ++index) rondo_complete(open[index], 0);
  return 0;
}

static int32_t defer_and_forget(const rondo_kernel_call* call) {
  rondo_completion* completion;
  return rondo_kernel_defer(call, &completion);
}

/* Transfers that never end are given up, and that uses no completion up. */
static void check_lost_transfers(rondo_worker* worker) {
  rondo_task blocks = {.struct_size = sizeof blocks, .block_count = RONDO_MAX_COMPLETIONS};
  const rondo_call_config config = {.struct_size = sizeof config, .timeout_ms = 60000};
  jump_seconds = 20;
  for (int round = 0; round < 20; ++round)
    CHECK(run_once(worker, submit_given, defer_and_forget, &blocks, &config) == RONDO_TIMED_OUT);
  jump_seconds = 0;
}

int main(void) {
  is_ticking = 1;
  tick();
  for (uint32_t flags = 0; flags <= RONDO_WORKER_NO_INLINE; flags += RONDO_WORKER_NO_INLINE) {
    const rondo_worker_options options = with_cores(0, flags);
    rondo_worker* worker;
    CHECK_OK(rondo_worker_create(&options, &worker, &error));
    check_steps(worker, flags != 0);
    rondo_task task = {.struct_size = sizeof task};
    CHECK_OK(run_once(worker, submit_given, outstay_transfer, &task, NULL));
    CHECK_OK(rondo_worker_destroy(worker));
  }
  is_ticking = 0;

  const rondo_worker_options alone = with_cores(1, 0);
  rondo_worker* worker;
  CHECK_OK(rondo_worker_create(&alone, &worker, &error));
  check_lost_transfers(worker);
  rondo_task blocks = {.struct_size = sizeof blocks, .block_count = RONDO_MAX_COMPLETIONS + 1};
  for (int round = 0; round < 20; ++round)
    CHECK_OK(run_once(worker, submit_given, defer_too_often, &blocks, NULL));
  CHECK_OK(rondo_worker_destroy(worker));
  return 0;
}
