/* dlopen_rounds RUNTIME PLUGIN: the runtime comes and goes, and leaves nothing behind. */
#include <dirent.h>

#include "host.h"

static int count_descriptors(void) {
  DIR* folder = opendir("/proc/self/fd");
  REQUIRE(folder != NULL);
  int count = 0;
  while (readdir(folder) != NULL) ++count; /* NOLINT(concurrency-mt-unsafe): one thread. */
  closedir(folder);
  return count;
}

int main(int argc, char** argv) {
  REQUIRE(argc == 3);
  const rondo_callable_desc desc = from_plugin(argv[2], "odd");
  const int descriptors = count_descriptors();
  for (int round = 0; round < 200; ++round) {
    void* runtime = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    const rondo_api* api = api_of(runtime);
    rondo_worker* worker = create_worker(api);
    check_odd(api, worker, &desc);
    REQUIRE(api->worker_destroy(worker) == RONDO_OK);
    REQUIRE(dlclose(runtime) == 0);
    REQUIRE(dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) == NULL);
    REQUIRE(dlopen(argv[2], RTLD_NOW | RTLD_NOLOAD) == NULL);
  }
  REQUIRE(count_descriptors() == descriptors);
  return 0;
}
