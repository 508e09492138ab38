/* The optional parts of a full library, on Windows and in a static program on Linux. */
#include "minimal/mixing.h"

static void check_json(void) {
  static const char narrow[] = "{\"output_prefix\": \"ab\"}";
  char wide[2 * sizeof narrow - 2] = "";
  for (size_t at = 0; narrow[at] != '\0'; ++at) wide[2 * at + 1] = narrow[at];
  memcpy(wide + 2 * (strchr(narrow, 'a') - narrow), "\xD8\x3D\xDE\x00", 4); /* One character. */
  rondo_call_config* config;
  CHECK_OK(rondo_call_config_from_json(wide, sizeof wide, NULL, &config, &error));
  CHECK(strcmp(config->output_prefix, "\xF0\x9F\x98\x80") == 0);
  rondo_call_config_destroy(config);
  wide[2 * (strchr(narrow, 'b') - narrow)] = 0;
  CHECK_FAILS(rondo_call_config_from_json(wide, sizeof wide, NULL, &config, &error),
              RONDO_INVALID_ARGUMENT, "half of a surrogate pair");
}

static void scale(double* values, int64_t count, double factor) {
  while (count-- > 0) values[count] *= factor;
}

static int32_t forward(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  const rondo_task task = {.struct_size = sizeof task, .args = *args};
  return rondo_submit(orch, &task, NULL);
}

static const rondo_kernel_desc scaling_kernel = {
    .struct_size = sizeof scaling_kernel,
    .foreign_fn = (void (*)(void))scale,
    .signature = "void(f64* t0, i64 t0.size, f64 2.5)"};
static const rondo_callable_desc scaling = {.struct_size = sizeof scaling,
                                            .orchestration = forward,
                                            .kernels = &scaling_kernel,
                                            .kernel_count = 1};

static void check_scaling(const rondo_worker_options* options, const rondo_callable_desc* desc) {
  double values[] = {2, -4};
  rondo_tensor view;
  rondo_worker* worker;
  rondo_callable* callable;
  const rondo_args args = {&(rondo_arg){&view, RONDO_INOUT, 0}, NULL, 1, 0};
  CHECK_OK(rondo_tensor_wrap(&view, values, RONDO_F64, 1, (int64_t[]){2}));
  CHECK_OK(rondo_worker_create(options, &worker, &error));
  CHECK_OK(rondo_bind_callable(worker, desc, &callable, &error));
  CHECK_OK(rondo_run_prepared(callable, &args, NULL, NULL, &error));
  CHECK(values[0] == 5 && values[1] == -10);
  rondo_unbind_callable(callable);
  CHECK_OK(rondo_worker_destroy(worker));
}

static void count_line(const char* line, size_t length, void* count) {
  *(int*)count += length > 0 && strstr(line, "name=chip.run ") != NULL;
}

static void check_spans(void) {
  int count = 0;
  const rondo_call_config config = {.struct_size = sizeof config,
                                    .diagnostics = RONDO_DIAGNOSTIC_SPANS};
  CHECK_OK(rondo_log_set_callback(count_line, &count, NULL));
  check_life(NULL, &mixing_desc, &config);
  CHECK_OK(rondo_log_set_callback(NULL, NULL, NULL));
  CHECK(count == 4);
}

static void check_levels(void) {
  rondo_worker* worker;
  rondo_worker_options options = {.struct_size = sizeof options, .level = RONDO_LEVEL_POD};
  CHECK(rondo_worker_create(&options, &worker, &error) == RONDO_UNSUPPORTED);
  options.level = RONDO_LEVEL_HOST;
  options.child_count = 2;
#ifdef _WIN32
  CHECK_FAILS(rondo_worker_create(&options, &worker, &error), RONDO_UNSUPPORTED, "only chips");
#else
  CHECK_OK(rondo_worker_create(&options, &worker, &error));
  CHECK_OK(rondo_worker_destroy(worker));
  const rondo_kernel_desc kernel = {.struct_size = sizeof kernel, .child = &scaling};
  rondo_callable_desc desc = scaling;
  desc.kernels = &kernel;
  options.flags = RONDO_WORKER_FORK;
  check_scaling(&options, &desc);
#endif
}

int main(void) {
  check_json();
  check_scaling(NULL, &scaling);
  check_spans();
  check_levels();
  return 0;
}
