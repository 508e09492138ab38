/* What the pages show of binding plugins and foreign kernels, of JSON configs, and of sizing. */
#include <cblas.h>

#include "../minimal/check.h"

static int run_tuned(rondo_callable* callable, rondo_args args, const char* text) {
  const size_t text_bytes = strlen(text);
  rondo_call_config* config;
  if (rondo_call_config_from_json(text, text_bytes, "tuning.json", &config, &error) != RONDO_OK) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  rondo_status status = rondo_run_prepared(callable, &args, config, NULL, &error);
  rondo_call_config_destroy(config);
  return status;
}

static uint64_t bits_of(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static void check_plugin(rondo_worker* worker) {
  rondo_callable* callable;
  rondo_callable_desc desc = {.struct_size = sizeof desc, .library = "scale.so", .name = "scale"};
  rondo_bind_callable(worker, &desc, &callable, &error);
  CHECK_OK(error.status);

  float x = 3, y = 0;
  rondo_tensor views[2];
  CHECK_OK(rondo_tensor_wrap(&views[0], &x, RONDO_F32, 2, (int64_t[]){1, 1}));
  CHECK_OK(rondo_tensor_wrap(&views[1], &y, RONDO_F32, 2, (int64_t[]){1, 1}));
  const rondo_arg uses[] = {{views, RONDO_IN, 0}, {views + 1, RONDO_OUT, 0}};
  const rondo_args args = {uses, (uint64_t[]){1, bits_of(0.5)}, 2, 2};
  CHECK(run_tuned(callable, args, "{\"timeout\": 1}") == 1 && y == 0);
  CHECK(run_tuned(callable, args, "{\"timeout_ms\": 60000}") == RONDO_OK && y == 1.5F);
  rondo_unbind_callable(callable);
}

static int32_t pass_on(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  return rondo_submit(orch, &(rondo_task){.struct_size = sizeof(rondo_task), .args = *args}, NULL);
}

static void check_foreign_kernel(rondo_worker* worker) {
  rondo_kernel_desc scale = {
      .struct_size = sizeof scale,
      .name = "dscal",
      .foreign_fn = (void (*)(void))cblas_dscal,
      .signature = "void(i32 t0.shape[0], f64 s0, f64* t0, u32 t0.strides[0])"};
  const rondo_callable_desc desc = {
      .struct_size = sizeof desc, .orchestration = pass_on, .kernels = &scale, .kernel_count = 1};
  rondo_callable* callable;
  CHECK_OK(rondo_bind_callable(worker, &desc, &callable, &error));

  double x[] = {1, 2, 3};
  const rondo_tensor even = {
      .data = x, .dtype = RONDO_F64, .ndim = 1, .shape = {2}, .strides = {2}};
  const rondo_args args = {&(rondo_arg){&even, RONDO_INOUT, 0}, (uint64_t[]){bits_of(10)}, 1, 1};
  CHECK_OK(rondo_run_prepared(callable, &args, NULL, NULL, &error));
  CHECK(x[0] == 10 && x[1] == 2 && x[2] == 30);
  rondo_unbind_callable(callable);
}

static void check_sizing(void) {
  const rondo_worker_options options = {.struct_size = sizeof options, .core_count = 1};
  const rondo_callable_desc desc = {.struct_size = sizeof desc, .orchestration = pass_on};
  const rondo_call_config config = {
      .struct_size = sizeof config,
      .runtime_env = {{16, 16, 16, 16}, {1024, 1024, 1024, 1024}, {32, 32, 32, 32}}};
  uint64_t bytes;
  rondo_status status = rondo_worker_bytes_needed(&options, &desc, &config, &bytes, &error);
  CHECK(status == RONDO_OK && bytes > 0 && bytes <= 256 << 10);
}

int main(void) {
  rondo_worker* worker;
  CHECK_OK(rondo_worker_create(NULL, &worker, &error));
  check_plugin(worker);
  check_foreign_kernel(worker);
  check_sizing();
  return rondo_worker_destroy(worker);
}
