/* two_runtimes FIRST SECOND PLUGIN: one file serves two runtimes in turn, and never both at once.
 */
#include "host.h"

int main(int argc, char** argv) {
  REQUIRE(argc == 4);
  /* The first is global, as a linked one would be, so it could capture the second's symbols. */
  const rondo_api* apis[2];
  apis[0] = api_of(dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL));
  apis[1] = api_of(dlopen(argv[2], RTLD_NOW | RTLD_LOCAL));
  REQUIRE(apis[0]->submit != apis[1]->submit);
  rondo_worker* workers[] = {create_worker(apis[0]), create_worker(apis[1])};
  /* The plugin stays loaded throughout, with whatever the last runtime left in it. */
  REQUIRE(dlopen(argv[3], RTLD_NOW) != NULL);

  const rondo_callable_desc platform = from_plugin(argv[3], "platform");
  const rondo_callable_desc odd = from_plugin(argv[3], "odd");
  for (int turn = 0; turn < 4; ++turn) {
    const int own = turn % 2;
    const int other = 1 - own;
    rondo_callable* holder = NULL;
    rondo_callable* refused = NULL;
    REQUIRE(apis[own]->bind_callable(workers[own], &platform, &holder, &error) == RONDO_OK);
    check_odd(apis[own], workers[own], &odd);
    REQUIRE(apis[other]->bind_callable(workers[other], &odd, &refused, &error) ==
            RONDO_INVALID_STATE);
    REQUIRE(strstr(error.message, "another Rondo library") != NULL);

    const char* reached = NULL;
    const rondo_call_config config = {.struct_size = sizeof config, .run_data = &reached};
    REQUIRE(apis[own]->run_prepared(holder, NULL, &config, NULL, &error) == RONDO_OK);
    REQUIRE(reached == apis[own]->platform_name());
    apis[own]->unbind_callable(holder);
  }
  REQUIRE(apis[0]->worker_destroy(workers[0]) == RONDO_OK);
  REQUIRE(apis[1]->worker_destroy(workers[1]) == RONDO_OK);
  return 0;
}
