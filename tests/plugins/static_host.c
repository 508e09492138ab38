/* static_host PLUGIN: one source, linked in and as a plugin, under a runtime that exports nothing.
 */
#include <rondo/plugin.h>

#include "host.h"

int main(int argc, char** argv) {
  REQUIRE(argc == 2);
  const rondo_api* api = rondo_get_api(RONDO_ABI_VERSION);
  rondo_worker* worker = create_worker(api);

  const rondo_callable_desc* linked_in = NULL;
  REQUIRE(rondo_plugin_v1(api, "odd", &linked_in) == RONDO_OK);
  check_odd(api, worker, linked_in);

  const rondo_callable_desc loaded = from_plugin(argv[1], "odd");
  check_odd(api, worker, &loaded);
  return rondo_worker_destroy(worker);
}
