/* Filters a stream of samples with no operating system. A timer plays the converter's DMA: each
 * transfer is a task, which the timer's interrupt completes. */
#include "board.h"
#include "stream.h"

enum { FRAMES = 50, TRANSFER_MICROSECONDS = 50 };

/* The default rings have windows of 4, and each further core takes a little more. */
static _Alignas(RONDO_HEAP_ALIGN) unsigned char arena[(15 + BOARD_PROCESSORS) * 1024];

const rondo_board rondo_bare_board = {.arena = arena,
                                      .arena_bytes = sizeof arena,
                                      .now_ns = board_now_ns,
                                      .wait = board_wait,
                                      .wake = board_wake,
                                      .processor = board_processor,
                                      .processor_count = BOARD_PROCESSORS};

static struct {
  int16_t* samples;
  rondo_completion* completion;
  uint32_t count;
} transfer;

static void on_transfer_done(void) {
  sample_block(transfer.samples);
  ++transfer.count;
  rondo_complete(transfer.completion, 0);
}

int32_t acquire(const rondo_kernel_call* call) {
  transfer.samples = call->args.tensors[0].tensor->data;
  const rondo_status status = rondo_kernel_defer(call, &transfer.completion);
  if (status == RONDO_OK) board_start_timer(TRANSFER_MICROSECONDS, on_transfer_done);
  return status;
}

static void report(const char* before, uint64_t number, const char* after) {
  board_print(before);
  board_print_number(number);
  board_print(after);
}

static void exit_on_error(rondo_status status, const rondo_error* error) {
  if (status == RONDO_OK) return;
  board_print(error->message);
  board_print("\n");
  board_exit(1);
}

static int is_shared(void) {
  int busy_cores = 0;
  for (int core = 0; core < BOARD_PROCESSORS; ++core) busy_cores += filter_tasks_by_core[core] != 0;
  return busy_cores > 1 || BOARD_PROCESSORS == 1;
}

int main(void) {
  static rondo_error error;
  uint64_t needed;
  exit_on_error(rondo_worker_bytes_needed(NULL, &pipeline, NULL, &needed, &error), &error);
  report("arena: ", needed, " of ");
  report("", sizeof arena, " bytes needed\n");

  rondo_worker* worker;
  rondo_callable* callable;
  exit_on_error(rondo_worker_create(NULL, &worker, &error), &error);
  exit_on_error(rondo_bind_callable(worker, &pipeline, &callable, &error), &error);
  int is_right = 1;
  uint64_t frames = 0;
  /* A busy host can hold emulated processors back, so it goes on until a second has had a turn. */
  while (is_right && frames < (is_shared() ? FRAMES : 100 * FRAMES)) {
    exit_on_error(filter_frame(callable, &is_right, &error), &error);
    ++frames;
  }
  rondo_unbind_callable(callable);
  rondo_worker_destroy(worker);

  report("the timer's interrupt completed ", transfer.count, " tasks\n");
  for (uint32_t core = 0; core < BOARD_PROCESSORS; ++core) {
    report("core ", core, " ran ");
    report("", filter_tasks_by_core[core], " tasks of the filter\n");
  }
  report("filtered ", frames * FRAME,
         is_right ? " samples: correct\n" : " samples: wrong result\n");
  return !is_right || !is_shared();
}
