#include <rondo/plugin.h>

#include "sample_kernels.h"

static void increment(int32_t* values, int32_t count) {
  for (int32_t i = 0; i < count; ++i) ++values[i];
}

static int32_t apply_kernels(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  for (uint32_t kernel = 0; kernel < 2; ++kernel) {
    const rondo_task task = {.struct_size = sizeof task, .kernel = kernel, .args = *args};
    rondo_submit(orch, &task, NULL);
  }
  return 0;
}

static int32_t name_platform(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)args;
  (void)user_data;
  *(const char**)rondo_orch_run_data(orch) = rondo_platform_name();
  return 0;
}

static const rondo_kernel_desc kernels[] = {
    {.struct_size = sizeof(rondo_kernel_desc), .name = "double", .fn = double_row},
    {.struct_size = sizeof(rondo_kernel_desc),
     .name = "increment",
     .foreign_fn = (void (*)(void))increment,
     .signature = "void(i32* t0, i32 t0.size)"}};

static const rondo_callable_desc odd = {.struct_size = sizeof odd,
                                        .name = "odd",
                                        .orchestration = apply_kernels,
                                        .kernels = kernels,
                                        .kernel_count = 2};

static const rondo_callable_desc platform = {
    .struct_size = sizeof platform, .name = "platform", .orchestration = name_platform};

RONDO_PLUGIN_CALLABLES(&odd, &platform);
