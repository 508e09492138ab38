/* Asking for what the minimal library lacks is RONDO_UNSUPPORTED, and does no harm. */
#include <rondo/api.h>

#include "mixing.h"

static void check_json(void) {
  rondo_call_config given = rings_of(16, 1024, 32), *read = &given;
  CHECK_FAILS(rondo_call_config_from_json("{}", 2, NULL, &read, &error), RONDO_UNSUPPORTED, "JSON");
  CHECK(read == NULL);
  rondo_call_config_destroy(read);
  char text[] = "old";
  size_t length = 1;
  CHECK_FAILS(rondo_call_config_to_json(&given, text, sizeof text, &length, &error),
              RONDO_UNSUPPORTED, "JSON");
  CHECK(text[0] == '\0' && length == 0);
}

static void check_meshes(void) {
  rondo_layout layout = {0};
  CHECK_FAILS(rondo_layout_coalesce(&layout, &layout, &error), RONDO_UNSUPPORTED, "no layouts");
  rondo_mesh* mesh = (rondo_mesh*)&layout;
  CHECK_FAILS(rondo_mesh_create(NULL, &mesh, &error), RONDO_UNSUPPORTED, "meshes");
  CHECK(mesh == NULL);
}

static void check_binding(rondo_worker* worker) {
  rondo_callable* callable;
  const rondo_kernel_desc foreign = {
      .struct_size = sizeof foreign, .foreign_fn = abort, .signature = "void()"};
  rondo_callable_desc desc = mixing_desc;
  desc.kernels = &foreign;
  CHECK_FAILS(rondo_bind_callable(worker, &desc, &callable, &error), RONDO_UNSUPPORTED, "libffi");
  desc = (rondo_callable_desc){.struct_size = sizeof desc, .name = "f", .library = "filters.so"};
  CHECK_FAILS(rondo_bind_callable(worker, &desc, &callable, &error), RONDO_UNSUPPORTED,
              "\"filters.so\": this build loads no plugins");
  rondo_plugin* plugin;
  CHECK_FAILS(rondo_plugin_open("filters.so", 0, &plugin, &error), RONDO_UNSUPPORTED, "no plugins");
}

int main(void) {
  CHECK(strcmp(rondo_get_api(RONDO_ABI_VERSION)->platform_name(), "minimal") == 0);
  check_json();
  check_meshes();
  rondo_worker* worker;
  const rondo_worker_options host = {
      .struct_size = sizeof host, .level = RONDO_LEVEL_HOST, .child_count = 2};
  CHECK(rondo_worker_create(&host, &worker, &error) == RONDO_UNSUPPORTED);

  CHECK_OK(rondo_worker_create(NULL, &worker, &error));
  check_binding(worker);
  rondo_callable* callable;
  CHECK_OK(rondo_bind_callable(worker, &mixing_desc, &callable, &error));
  const rondo_call_config traced = {
      .struct_size = sizeof traced, .diagnostics = 1, .output_prefix = "trace"};
  CHECK_FAILS(rondo_run_prepared(callable, NULL, &traced, NULL, &error), RONDO_UNSUPPORTED,
              "diagnostics");
  check_mixing(callable, NULL, 1);
  rondo_unbind_callable(callable);
  CHECK_OK(rondo_worker_destroy(worker));
  return 0;
}
