/* What <rondo/plugin.h> will make once the table has one more function. */
#include <rondo/api.h>

#pragma GCC visibility push(default)

rondo_plugin_link* rondo_plugin_link_v1(void) {
  static rondo_plugin_link link = {.abi_version = RONDO_ABI_VERSION,
                                   .api_size = sizeof(rondo_api) + sizeof(void*)};
  return &link;
}

rondo_status rondo_plugin_v1(const rondo_api* api, const char* name,
                             const rondo_callable_desc** out) {
  (void)api;
  (void)name;
  (void)out;
  return RONDO_NOT_FOUND;
}

#pragma GCC visibility pop
