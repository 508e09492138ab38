/* struct_sizes PLUGIN: each call that takes a struct that grows, as older and newer callers make
 * it. */
#include "../minimal/check.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { BEYOND = 0xEE, GROWTH = 16 };

static rondo_worker* worker;
static rondo_callable* callable;
static rondo_plugin* plugin;
static int kernel_calls;

static int32_t count_call(const rondo_kernel_call* call) {
  CHECK(call->struct_size == sizeof *call);
  return ++kernel_calls < 0;
}

/* Submits the task in `user_data` alone, or as a group if there is a scalar. */
static int32_t submit_one(rondo_orch* orch, const rondo_args* args, void* user_data) {
  const rondo_task* task = user_data;
  if (args->scalar_count == 0) rondo_submit(orch, task, NULL);
  if (args->scalar_count == 1) rondo_submit_group(orch, &task, 1, 0, NULL);
  return 0;
}

static rondo_task task = {.struct_size = sizeof task};
static const rondo_kernel_desc kernel = {.struct_size = sizeof kernel, .fn = count_call};
static const rondo_callable_desc desc = {.struct_size = sizeof desc,
                                         .orchestration = submit_one,
                                         .kernels = &kernel,
                                         .kernel_count = 1,
                                         .user_data = &task};
static const rondo_worker_options options = {.struct_size = sizeof options, .core_count = 1};
static const rondo_call_config config = {.struct_size = sizeof config,
                                         .runtime_env = {.ring_task_window = {32}}};
static const rondo_run_stats no_stats = {.struct_size = sizeof no_stats};

static rondo_status bind_and_run(const rondo_callable_desc* given, uint32_t scalar_count) {
  const int before = kernel_calls;
  const rondo_args args = {NULL, (uint64_t[]){0}, 0, scalar_count};
  rondo_callable* bound = NULL;
  rondo_status status = rondo_bind_callable(worker, given, &bound, &error);
  if (status == RONDO_OK) status = rondo_run_prepared(bound, &args, NULL, NULL, &error);
  rondo_unbind_callable(bound);
  CHECK(kernel_calls == before + (status == RONDO_OK));
  return status;
}

static rondo_status create(void* given) {
  rondo_worker* created = NULL;
  const rondo_status status = rondo_worker_create(given, &created, &error);
  CHECK(status != RONDO_OK || rondo_worker_core_count(created) == 1);
  rondo_worker_destroy(created);
  return status;
}

static rondo_status bind(void* given) { return bind_and_run(given, 0); }

static rondo_status bind_kernel(void* given) {
  rondo_callable_desc with = desc;
  with.kernels = given;
  return bind_and_run(&with, 0);
}

static rondo_status submit_as(void* given, uint32_t as_group) {
  rondo_callable_desc with = desc;
  with.user_data = given;
  return bind_and_run(&with, as_group);
}
static rondo_status submit(void* given) { return submit_as(given, 0); }
static rondo_status submit_group(void* given) { return submit_as(given, 1); }

static rondo_status resolve(void* given) {
  rondo_runtime_env sizes;
  const rondo_status status = rondo_worker_resolve_rings(worker, given, &sizes, &error);
  CHECK(status != RONDO_OK || sizes.ring_task_window[0] == 32);
  return status;
}

static rondo_status start_and_wait(const rondo_call_config* given, rondo_run_stats* stats) {
  rondo_run* started = NULL;
  rondo_status status = rondo_run_start(callable, NULL, given, &started, &error);
  if (status == RONDO_OK) status = rondo_run_wait(started, UINT64_MAX, stats, &error);
  rondo_run_release(started);
  return status;
}

static rondo_status start(void* given) { return start_and_wait(given, NULL); }
static rondo_status prewarm(void* given) { return rondo_prewarm(callable, given, &error); }
static rondo_status run(void* given) {
  return rondo_run_prepared(callable, NULL, given, NULL, &error);
}
static rondo_status to_json(void* given) {
  return rondo_call_config_to_json(given, (char[1024]){0}, 1024, NULL, &error);
}
static rondo_status size_options(void* given) {
  return rondo_worker_bytes_needed(given, &desc, &config, &(uint64_t){0}, &error);
}
static rondo_status size_desc(void* given) {
  return rondo_worker_bytes_needed(&options, given, &config, &(uint64_t){0}, &error);
}
static rondo_status size_config(void* given) {
  return rondo_worker_bytes_needed(&options, &desc, given, &(uint64_t){0}, &error);
}

static rondo_status run_stats(void* out) {
  const rondo_status status = rondo_run_prepared(callable, NULL, NULL, out, &error);
  CHECK(status != RONDO_OK || ((rondo_run_stats*)out)->task_count == 1);
  return status;
}

static rondo_status wait_stats(void* out) {
  const rondo_status status = start_and_wait(NULL, out);
  CHECK(status != RONDO_OK || ((rondo_run_stats*)out)->task_count == 1);
  return status;
}

static rondo_status list_callable(void* out) {
  const rondo_status status = rondo_plugin_callable(plugin, 0, out, NULL, &error);
  CHECK(status != RONDO_OK || strcmp(((rondo_callable_desc*)out)->name, "odd") == 0);
  return status;
}

static rondo_status list_kernel(void* out) {
  const rondo_status status = rondo_plugin_kernel(plugin, 0, 0, out, &error);
  CHECK(status != RONDO_OK || strcmp(((rondo_kernel_desc*)out)->name, "double") == 0);
  return status;
}

typedef struct use {
  rondo_status (*call)(void* given);
  const void* value;
  uint32_t older_size;
} use;

static const use inputs[] = {{create, &options, offsetof(rondo_worker_options, flags)},
                             {size_options, &options, offsetof(rondo_worker_options, flags)},
                             {bind, &desc, offsetof(rondo_callable_desc, release)},
                             {size_desc, &desc, offsetof(rondo_callable_desc, release)},
                             {bind_kernel, &kernel, offsetof(rondo_kernel_desc, foreign_fn)},
                             {submit, &task, offsetof(rondo_task, after)},
                             {submit_group, &task, offsetof(rondo_task, after)},
                             {resolve, &config, offsetof(rondo_call_config, timeout_ms)},
                             {prewarm, &config, offsetof(rondo_call_config, timeout_ms)},
                             {run, &config, offsetof(rondo_call_config, timeout_ms)},
                             {start, &config, offsetof(rondo_call_config, timeout_ms)},
                             {to_json, &config, offsetof(rondo_call_config, timeout_ms)},
                             {size_config, &config, offsetof(rondo_call_config, timeout_ms)}};

static const use outputs[] = {{run_stats, &no_stats, offsetof(rondo_run_stats, host_wall_ns)},
                              {wait_stats, &no_stats, offsetof(rondo_run_stats, host_wall_ns)},
                              {list_callable, &desc, offsetof(rondo_callable_desc, kernels)},
                              {list_kernel, &kernel, offsetof(rondo_kernel_desc, signature)}};

static union {
  max_align_t alignment;
  uint32_t struct_size;
  unsigned char bytes[2048];
} room;

static uint32_t own_size(const use* used) { return *(const uint32_t*)used->value; }

/* Makes the call with a struct of `size` bytes, whose unknown fields are filled with `unknown`.
 * What lies beyond it would be refused if it were read, and must not be written. */
static rondo_status call_with(const use* used, uint32_t size, unsigned char unknown) {
  memset(room.bytes, BEYOND, sizeof room.bytes);
  memset(room.bytes, unknown, size);
  memcpy(room.bytes, used->value, size < own_size(used) ? size : own_size(used));
  room.struct_size = size;
  const rondo_status status = used->call(&room);
  CHECK(room.struct_size == size);
  for (size_t at = size < 4 ? 4 : size; at < sizeof room.bytes; ++at)
    CHECK(room.bytes[at] == BEYOND);
  return status;
}

static void check_both_ways(const use* used) {
  CHECK_OK(call_with(used, used->older_size, 0));
  CHECK_OK(call_with(used, own_size(used) + GROWTH, 0));
  CHECK_FAILS(call_with(used, 0, 0), RONDO_INVALID_ARGUMENT, "struct_size is 0");
}

int main(int argc, char** argv) {
  CHECK(argc == 2);
  CHECK_OK(rondo_plugin_open(argv[1], 0, &plugin, &error));
  CHECK_OK(rondo_worker_create(&options, &worker, &error));
  CHECK_OK(rondo_bind_callable(worker, &desc, &callable, &error));
  for (const use* used = inputs; used < inputs + COUNT(inputs); ++used) {
    printf("input %td\n", used - inputs);
    check_both_ways(used);
    CHECK_FAILS(call_with(used, own_size(used) + GROWTH, 1), RONDO_INVALID_ARGUMENT, "non-zero");
  }
  for (const use* used = outputs; used < outputs + COUNT(outputs); ++used) {
    printf("output %td\n", used - outputs);
    check_both_ways(used);
    CHECK_OK(call_with(used, own_size(used) + GROWTH, 1));
    CHECK(memcmp(room.bytes + own_size(used), (char[GROWTH]){0}, GROWTH) == 0);
  }
  rondo_unbind_callable(callable);
  rondo_plugin_close(plugin);
  return rondo_worker_destroy(worker);
}
