/* A port without any optional part refuses each of them, and still has meshes. */
#include <rondo/api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : (puts("failed: " #condition), exit(1)))

static int32_t do_nothing(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)orch, (void)args, (void)user_data;
  return 0;
}

int main(void) {
  CHECK(strcmp(rondo_get_api(RONDO_ABI_VERSION)->platform_name(), "standard") == 0);
  rondo_layout layout;
  CHECK(rondo_layout_make(&layout, 2, (int64_t[]){2, 3}, (int64_t[]){3, 1}, 0, NULL, NULL) == 0);
  CHECK(rondo_layout_size(&layout) == 6);

  rondo_plugin* plugin;
  rondo_call_config* read;
  rondo_worker* worker;
  CHECK(rondo_plugin_open("some.so", 0, &plugin, NULL) == RONDO_UNSUPPORTED);
  CHECK(rondo_call_config_from_json("{}", 2, NULL, &read, NULL) == RONDO_UNSUPPORTED);
  rondo_worker_options options = {.struct_size = sizeof options, .level = RONDO_LEVEL_HOST};
  CHECK(rondo_worker_create(&options, &worker, NULL) == RONDO_UNSUPPORTED);
  options = (rondo_worker_options){.struct_size = sizeof options, .device_count = 1};
  CHECK(rondo_worker_create(&options, &worker, NULL) == RONDO_UNSUPPORTED);

  CHECK(rondo_worker_create(NULL, &worker, NULL) == RONDO_OK);
  rondo_callable* callable;
  const rondo_kernel_desc foreign = {
      .struct_size = sizeof foreign, .foreign_fn = abort, .signature = "void()"};
  rondo_callable_desc desc = {.struct_size = sizeof desc,
                              .orchestration = do_nothing,
                              .kernels = &foreign,
                              .kernel_count = 1};
  CHECK(rondo_bind_callable(worker, &desc, &callable, NULL) == RONDO_UNSUPPORTED);
  desc.kernel_count = 0;
  CHECK(rondo_bind_callable(worker, &desc, &callable, NULL) == RONDO_OK);
  const rondo_call_config traced = {.struct_size = sizeof traced,
                                    .diagnostics = RONDO_DIAGNOSTIC_SPANS};
  rondo_error error;
  CHECK(rondo_run_prepared(callable, NULL, &traced, NULL, &error) == RONDO_UNSUPPORTED);
  CHECK(strstr(error.message, "diagnostics") != NULL);
  rondo_unbind_callable(callable);
  return rondo_worker_destroy(worker);
}
