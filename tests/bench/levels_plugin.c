/* A callable that does nothing, for a chip or a host. */
#include <rondo/plugin.h>

static int32_t submit_nothing(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)orch, (void)args, (void)user_data;
  return 0;
}

static const rondo_callable_desc empty = {
    .struct_size = sizeof empty, .name = "empty", .orchestration = submit_nothing};

RONDO_PLUGIN_CALLABLES(&empty);
