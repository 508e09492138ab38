#ifndef RONDO_TESTS_TEST_BOARD_H
#define RONDO_TESTS_TEST_BOARD_H

#include "board.h"
#include "check.h"

#define BOARD_WITH(memory, bytes) \
  { memory, bytes, board_now_ns, board_wait, board_wake, board_processor, BOARD_PROCESSORS }

static inline rondo_worker_options with_cores(uint32_t cores, uint32_t flags) {
  return (rondo_worker_options){
      .struct_size = sizeof(rondo_worker_options), .core_count = cores, .flags = flags};
}

/* Binds the orchestration and its one kernel, and runs it once. */
static inline rondo_status run_once(rondo_worker* worker, rondo_orchestration_fn orchestration,
                                    rondo_kernel_fn fn, void* user_data,
                                    const rondo_call_config* config) {
  const rondo_kernel_desc kernel = {
      .struct_size = sizeof kernel, .name = "only", .fn = fn, .user_data = user_data};
  const rondo_callable_desc desc = {.struct_size = sizeof desc,
                                    .orchestration = orchestration,
                                    .kernels = &kernel,
                                    .kernel_count = 1,
                                    .user_data = user_data};
  rondo_callable* callable;
  CHECK_OK(rondo_bind_callable(worker, &desc, &callable, &error));
  const rondo_status status = rondo_run_prepared(callable, NULL, config, NULL, &error);
  rondo_unbind_callable(callable);
  return status;
}

static inline int32_t submit_given(rondo_orch* orch, const rondo_args* args, void* task) {
  (void)args;
  rondo_submit(orch, task, NULL);
  return 0;
}

#endif
