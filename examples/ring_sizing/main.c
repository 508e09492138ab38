/* One callable under several ring sizes. They change how much is held at once, never the result. */
#include "support/example.h"

enum { ROWS = 16, PARTS = 32, PART_LENGTH = 256 };
enum { COUNT_UP, ADD_UP };

/* Writes s, s + 1, ... from the scalar s. */
static int32_t count_up(const rondo_kernel_call* call) {
  const rondo_tensor* part = call->args.tensors[0].tensor;
  uint64_t* values = part->data;
  for (int64_t i = 0; i < part->shape[0]; ++i) values[i] = call->args.scalars[0] + (uint64_t)i;
  return 0;
}

/* Writes the sum of its first view to its second. */
static int32_t add_up(const rondo_kernel_call* call) {
  const rondo_tensor* terms = call->args.tensors[0].tensor;
  uint64_t sum = 0;
  for (int64_t i = 0; i < terms->shape[0]; ++i) sum += ((const uint64_t*)terms->data)[i];
  *(uint64_t*)call->args.tensors[1].tensor->data = sum;
  return 0;
}

static rondo_tensor temporary(rondo_orch* orch, int64_t length) {
  rondo_tensor out = {0};
  rondo_alloc(orch, RONDO_U64, 1, &length, &out);
  return out;
}

/* sums[index] = the sum of terms */
static void submit_sum(rondo_orch* orch, const rondo_tensor* terms, const rondo_tensor* sums,
                       int64_t index) {
  rondo_tensor sum;
  rondo_tensor_slice(&sum, sums, 0, index, index + 1, 1);
  const rondo_arg uses[] = {{terms, RONDO_IN, 0}, {&sum, RONDO_OUT, 0}};
  const rondo_task task = {
      .struct_size = sizeof task, .kernel = ADD_UP, .args = {uses, NULL, 2, 0}};
  rondo_submit(orch, &task, NULL);
}

/* 0 + 1 + 2 + ... as a tree. The total is on ring 0, rows are on ring 1, and parts on ring 2. */
static int32_t orchestrate(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  const rondo_tensor row_sums = temporary(orch, ROWS);
  for (int64_t row = 0; row < ROWS; ++row) {
    rondo_scope_begin(orch, 0);
    const rondo_tensor part_sums = temporary(orch, PARTS);
    for (int64_t index = 0; index < PARTS; ++index) {
      rondo_scope_begin(orch, 0);
      const rondo_tensor part = temporary(orch, PART_LENGTH);
      const uint64_t first = (uint64_t)(row * PARTS + index) * PART_LENGTH;
      const rondo_arg use = {&part, RONDO_OUT, 0};
      const rondo_task task = {
          .struct_size = sizeof task, .kernel = COUNT_UP, .args = {&use, &first, 1, 1}};
      rondo_submit(orch, &task, NULL);
      submit_sum(orch, &part, &part_sums, index);
      rondo_scope_end(orch);
    }
    submit_sum(orch, &part_sums, &row_sums, row);
    rondo_scope_end(orch);
  }
  submit_sum(orch, &row_sums, args->tensors[0].tensor, 0);
  return 0;
}

typedef struct trial {
  const char* title;
  rondo_runtime_env sizes;
  rondo_status expected;
} trial;

static const trial trials[] = {
    {.title = "Nothing set: PTO2_RING_*, else the platform's defaults"},
    {.title = "One size broadcast to all four rings",
     .sizes = {.ring_task_window = {64, 64, 64, 64},
               .ring_heap = {65536, 65536, 65536, 65536},
               .ring_dep_pool = {256, 256, 256, 256}}},
    {.title = "Per ring: each 0 falls through",
     .sizes = {.ring_task_window = {0, 32, 0, 256}, .ring_heap = {1024, 1024, 16384, 0}}},
    {.title = "The least that this graph can run in",
     .sizes = {.ring_task_window = {4, 4, 4, 4},
               .ring_heap = {1024, 1024, 2048, 1024},
               .ring_dep_pool = {4, 4, 4, 4}}},
    {.title = "A heap smaller than one scope's memory",
     .sizes = {.ring_heap = {0, 0, 1024, 0}},
     .expected = RONDO_HEAP_EXHAUSTED},
    {.title = "A window that is not a power of two",
     .sizes = {.ring_task_window = {0, 0, 48, 0}},
     .expected = RONDO_INVALID_ARGUMENT},
};

static void print_use(const char* name, const uint64_t* peak, const uint64_t* size) {
  printf("  %-17s", name);
  for (int ring = 0; ring < RONDO_RING_COUNT; ++ring) {
    printf(" %7llu/%-10llu", (unsigned long long)peak[ring], (unsigned long long)size[ring]);
  }
  printf("\n");
}

/* Returns whether the run ended as the trial expects. */
static int run(rondo_callable* callable, const trial* trial) {
  uint64_t total = 0;
  rondo_tensor tensor;
  rondo_tensor_wrap(&tensor, &total, RONDO_U64, 1, (int64_t[]){1});
  const rondo_arg use = {&tensor, RONDO_OUT, 0};
  const rondo_args args = {.tensors = &use, .tensor_count = 1};
  const rondo_call_config config = {.struct_size = sizeof config, .runtime_env = trial->sizes};
  rondo_run_stats stats = {.struct_size = sizeof stats};
  rondo_error error;
  const rondo_status status = rondo_run_prepared(callable, &args, &config, &stats, &error);

  printf("\n%s\n", trial->title);
  if (status != RONDO_OK) {
    printf("  %s: %s\n", rondo_status_name(status), error.message);
    return status == trial->expected;
  }
  print_use("ring_task_window", stats.peak.ring_task_window, stats.resolved.ring_task_window);
  print_use("ring_heap", stats.peak.ring_heap, stats.resolved.ring_heap);
  print_use("ring_dep_pool", stats.peak.ring_dep_pool, stats.resolved.ring_dep_pool);
  const uint64_t count = (uint64_t)ROWS * PARTS * PART_LENGTH;
  return trial->expected == RONDO_OK && total == count * (count - 1) / 2;
}

int main(int argc, char** argv) {
  check_usage(argc, argv, 0, "ring_sizing");
  const rondo_kernel_desc kernels[] = {
      [COUNT_UP] = {.struct_size = sizeof *kernels, .name = "count_up", .fn = count_up},
      [ADD_UP] = {.struct_size = sizeof *kernels, .name = "add_up", .fn = add_up}};
  const rondo_callable_desc desc = {.struct_size = sizeof desc,
                                    .name = "tree_sum",
                                    .orchestration = orchestrate,
                                    .kernels = kernels,
                                    .kernel_count = 2};
  rondo_error error;
  rondo_worker* worker = NULL;
  rondo_callable* callable = NULL;
  exit_on_error(rondo_worker_create(NULL, &worker, &error), &error);
  exit_on_error(rondo_bind_callable(worker, &desc, &callable, &error), &error);

  printf("Peak/size of rings 0 to 3\n");
  int correct = 1;
  for (size_t i = 0; i < sizeof trials / sizeof *trials; ++i) correct &= run(callable, &trials[i]);
  printf("\n%s\n", correct ? "Every run ended as expected." : "WRONG result");
  rondo_unbind_callable(callable);
  rondo_worker_destroy(worker);
  return !correct;
}
