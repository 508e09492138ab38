/* What the C hosts share. They reach the runtime through its table, linked or not. */
#ifndef RONDO_TEST_HOST_H
#define RONDO_TEST_HOST_H

#include <rondo/api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static rondo_error error;

static inline void require(int holds, const char* text, const char* file, int line) {
  if (holds) return;
  (void)fprintf(stderr, "%s:%d: %s is false; last error: %s\n", file, line, text, error.message);
  abort();
}
#define REQUIRE(condition) require((condition), #condition, __FILE__, __LINE__)

#ifndef _WIN32
#include <dlfcn.h>

static inline const rondo_api* api_of(void* runtime) {
  const rondo_api* (*get_api)(uint32_t) = NULL;
  REQUIRE(runtime != NULL);
  *(void**)&get_api = dlsym(runtime, "rondo_get_api");
  REQUIRE(get_api != NULL);
  return get_api(RONDO_ABI_VERSION);
}
#endif

static inline rondo_worker* create_worker(const rondo_api* api) {
  const rondo_worker_options options = {.struct_size = sizeof options, .core_count = 3};
  rondo_worker* worker = NULL;
  REQUIRE(api->worker_create(&options, &worker, &error) == RONDO_OK);
  return worker;
}

static inline rondo_callable_desc from_plugin(const char* library, const char* name) {
  const rondo_callable_desc desc = {.struct_size = sizeof desc, .name = name, .library = library};
  return desc;
}

/* Binds, runs and unbinds the sample's "odd". */
static inline void check_odd(const rondo_api* api, rondo_worker* worker,
                             const rondo_callable_desc* desc) {
  int32_t values[] = {1, 20};
  const int64_t shape[] = {2};
  rondo_tensor row;
  REQUIRE(api->tensor_wrap(&row, values, RONDO_I32, 1, shape) == RONDO_OK);
  const rondo_arg arg = {&row, RONDO_INOUT, 0};
  const rondo_args args = {&arg, NULL, 1, 0};
  rondo_callable* callable = NULL;
  REQUIRE(api->bind_callable(worker, desc, &callable, &error) == RONDO_OK);
  REQUIRE(api->run_prepared(callable, &args, NULL, NULL, &error) == RONDO_OK);
  REQUIRE(values[0] == 3 && values[1] == 41);
  api->unbind_callable(callable);
}

#endif
