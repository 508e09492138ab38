/* Each of RONDO_BARE_FEATURES works if the library has it, and is refused by name if not. */
#include "test_board.h"

enum { COUNT = 100 };
static int32_t values[16], total;

static void submit_on(rondo_orch* orch, const rondo_tensor* view, uint32_t access,
                      uint64_t scalar) {
  const rondo_task task = {.struct_size = sizeof task,
                           .args = {&(rondo_arg){view, access, 0}, &scalar, 1, 1}};
  rondo_submit(orch, &task, NULL);
}

static int32_t add_scalar(const rondo_kernel_call* call) {
  *(int32_t*)call->args.tensors[0].tensor->data += (int32_t)call->args.scalars[0];
  return 0;
}

static int32_t add_up(rondo_orch* orch, const rondo_args* args, void* access) {
  (void)args;
  rondo_tensor sum;
  CHECK_OK(rondo_tensor_wrap(&sum, &total, RONDO_I32, 0, NULL));
  total = 0;
  for (uint64_t term = 1; term <= COUNT; ++term) submit_on(orch, &sum, *(uint32_t*)access, term);
  return 0;
}

/* Halves its view until one element is left, to which it adds its index. */
static int32_t split(const rondo_kernel_call* call) {
  const rondo_tensor* view = call->args.tensors[0].tensor;
  const int64_t length = view->shape[0], half = length / 2;
  if (length == 1) return add_scalar(call);
  rondo_orch* orch;
  if (rondo_kernel_orch(call, &orch) != RONDO_OK) return 0;
  rondo_tensor part;
  CHECK_OK(rondo_tensor_slice(&part, view, 0, 0, half, 1));
  submit_on(orch, &part, RONDO_INOUT, call->args.scalars[0]);
  CHECK_OK(rondo_tensor_slice(&part, view, 0, half, length, 1));
  submit_on(orch, &part, RONDO_INOUT, call->args.scalars[0] + (uint64_t)half);
  return 0;
}

static int32_t split_all(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)args, (void)user_data;
  rondo_tensor all;
  CHECK_OK(rondo_tensor_wrap(&all, values, RONDO_I32, 1, (int64_t[]){16}));
  submit_on(orch, &all, RONDO_INOUT, 0);
  return 0;
}

/* Together the blocks are far more than the heap. */
static int32_t release_each(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)args, (void)user_data;
  for (int turn = 0; turn < COUNT; ++turn) {
    rondo_tensor block;
    rondo_alloc(orch, RONDO_I32, 1, (int64_t[]){100}, &block);
    submit_on(orch, &block, RONDO_INOUT, 0);
    rondo_release(orch, &block);
  }
  return 0;
}

static rondo_status count_down(void* left) {
  return --*(int32_t*)left > 0 ? RONDO_PENDING : RONDO_OK;
}

static int32_t poll_total(const rondo_kernel_call* call) {
  total = 3;
  return rondo_kernel_poll(call, count_down, &total);
}

static void check_feature(rondo_status status, const char* name) {
  CHECK(status == (HAS_FEATURES ? RONDO_OK : RONDO_UNSUPPORTED));
  CHECK(HAS_FEATURES ||
        (strstr(error.message, "RONDO_BARE_FEATURES") && strstr(error.message, name)));
}

int main(void) {
  rondo_worker* worker;
  CHECK_OK(rondo_worker_create(NULL, &worker, &error));
  CHECK_OK(run_once(worker, add_up, add_scalar, &(uint32_t){RONDO_COMMUTE}, NULL));
  CHECK(total == 5050);
  check_feature(run_once(worker, add_up, add_scalar, &(uint32_t){RONDO_INTO_SUM}, NULL),
                "reductions");
  CHECK(total == (HAS_FEATURES ? 5050 : 0));
  check_feature(run_once(worker, split_all, split, NULL, NULL), "nesting");
  for (int index = 0; index < 16; ++index) CHECK(values[index] == (HAS_FEATURES ? index : 0));
  check_feature(run_once(worker, release_each, add_scalar, NULL, NULL), "release");
  rondo_task task = {.struct_size = sizeof task};
  const rondo_status polled = run_once(worker, submit_given, poll_total, &task, NULL);
  check_feature(polled == RONDO_KERNEL_FAILED ? error.user_code : polled, "polling");
  CHECK(total == (HAS_FEATURES ? 0 : 3));
#if HAS_FEATURES
  rondo_layout layout;
  int64_t ranks[4];
  CHECK_OK(rondo_layout_make(&layout, 2, (int64_t[]){2, 2}, (int64_t[]){1, 4}, 2, (uint8_t[]){1, 1},
                             &error));
  CHECK_OK(rondo_layout_ranks(&layout, ranks, 4, &error));
  CHECK(memcmp(ranks, ((int64_t[]){0, 4, 1, 5}), sizeof ranks) == 0);
#endif
  CHECK_OK(rondo_worker_destroy(worker));
  return 0;
}
