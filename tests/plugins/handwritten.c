/* A plugin without <rondo/plugin.h>, which makes a desc for each bind. */
#include <rondo/rondo.h>
#include <stdlib.h>
#include <string.h>

static int32_t answer(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)orch;
  (void)user_data;
  *(int32_t*)args->tensors[0].tensor->data = 42;
  return 0;
}

__attribute__((visibility("default"))) rondo_status rondo_plugin_v1(
    const rondo_api* api, const char* name, const rondo_callable_desc** out) {
  (void)api;
  if (strcmp(name, "nothing") == 0) return RONDO_OK;
  if (strcmp(name, "answer") != 0 && strcmp(name, "broken") != 0) return RONDO_NOT_FOUND;
  rondo_callable_desc* desc = calloc(1, sizeof *desc);
  if (desc == NULL) return RONDO_OUT_OF_MEMORY;
  desc->struct_size = sizeof *desc;
  desc->orchestration = strcmp(name, "answer") == 0 ? answer : NULL;
  desc->user_data = desc;
  desc->release = free;
  *out = desc;
  return RONDO_OK;
}
