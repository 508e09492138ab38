/* A plugin whose kernel leaves OpenMP's threads running. */
#include <rondo/plugin.h>

static int32_t count_threads(const rondo_kernel_call* call) {
  int count = 0;
  (void)call;
#pragma omp parallel num_threads(2) reduction(+ : count)
  ++count;
  return count == 2 ? 0 : 1;
}

static int32_t submit_one(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)args, (void)user_data;
  return rondo_submit(orch, &(rondo_task){.struct_size = sizeof(rondo_task)}, NULL);
}

static const rondo_kernel_desc kernel = {.struct_size = sizeof kernel, .fn = count_threads};
static const rondo_callable_desc count = {.struct_size = sizeof count,
                                          .name = "count",
                                          .orchestration = submit_one,
                                          .kernels = &kernel,
                                          .kernel_count = 1};

RONDO_PLUGIN_CALLABLES(&count);
