/* loader RUNTIME PLUGIN: runs a plugin's callable with no Rondo library linked. */
#include <dlfcn.h>
#include <rondo/api.h>
#include <stdio.h>

static int fail(const char* message) {
  fprintf(stderr, "%s\n", message);
  return 1;
}

int main(int argc, char** argv) {
  if (argc != 3) return fail("usage: loader RUNTIME PLUGIN");
  void* library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  if (!library) return fail(dlerror());
  const rondo_api* (*get_api)(uint32_t);
  *(void**)&get_api = dlsym(library, "rondo_get_api");
  const rondo_api* api = get_api ? get_api(RONDO_ABI_VERSION) : NULL;
  if (!api || api->struct_size < sizeof *api) return fail("the library is older than the header");

  float x[] = {1, 2, 3, 4}, y[4];
  rondo_tensor views[2];
  api->tensor_wrap(&views[0], x, RONDO_F32, 2, (int64_t[]){2, 2});
  api->tensor_wrap(&views[1], y, RONDO_F32, 2, (int64_t[]){2, 2});
  const rondo_arg uses[] = {{views, RONDO_IN, 0}, {views + 1, RONDO_OUT, 0}};
  const rondo_args args = {uses, (uint64_t[]){1, 0x4008000000000000 /* 3.0 */}, 2, 2};
  const rondo_callable_desc desc = {
      .struct_size = sizeof desc, .library = argv[2], .name = "scale"};
  rondo_worker* worker;
  rondo_callable* callable;
  rondo_error error;
  if (api->worker_create(NULL, &worker, &error) ||
      api->bind_callable(worker, &desc, &callable, &error) ||
      api->run_prepared(callable, &args, NULL, NULL, &error)) {
    return fail(error.message);
  }
  printf("%s: %g %g %g %g\n", api->platform_name(), y[0], y[1], y[2], y[3]);
  api->unbind_callable(callable);
  api->worker_destroy(worker);
  return dlclose(library);
}
