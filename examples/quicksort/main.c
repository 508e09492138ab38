/* Quicksort as tasks that make tasks: the shape of the graph depends on the data. */
#include "support/example.h"

enum { LEAF_COUNT = 2000 };

static int compare(const void* left, const void* right) {
  const int32_t a = *(const int32_t*)left, b = *(const int32_t*)right;
  return (a > b) - (a < b);
}

/* Returns how many values are now in the lower part. Neither part is empty. */
static int64_t partition(int32_t* values, int64_t count) {
  const int32_t pivot = values[(count - 1) / 2];
  for (int64_t low = 0, high = count - 1;; ++low, --high) {
    while (values[low] < pivot) ++low;
    while (values[high] > pivot) --high;
    if (low >= high) return high + 1;
    const int32_t moved = values[low];
    values[low] = values[high];
    values[high] = moved;
  }
}

static void submit_sort(rondo_orch* orch, const rondo_tensor* all, int64_t start, int64_t stop) {
  rondo_tensor part;
  rondo_tensor_slice(&part, all, 0, start, stop, 1);
  const rondo_arg use = {&part, RONDO_INOUT, 0};
  rondo_submit(orch, &(rondo_task){.struct_size = sizeof(rondo_task), .args = {&use, NULL, 1, 0}},
               NULL);
}

static int32_t sort(const rondo_kernel_call* call) {
  const rondo_tensor* all = call->args.tensors[0].tensor;
  const int64_t count = all->shape[0];
  if (count <= LEAF_COUNT) {
    qsort(all->data, (size_t)count, sizeof(int32_t), compare);
    return 0;
  }
  const int64_t middle = partition(all->data, count);
  rondo_orch* orch = NULL;
  if (rondo_kernel_orch(call, &orch) != RONDO_OK) return 1;
  submit_sort(orch, all, 0, middle);
  submit_sort(orch, all, middle, count);
  return 0; /* The task stays open until both parts are sorted. */
}

static int32_t orchestrate(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  const rondo_tensor* all = args->tensors[0].tensor;
  submit_sort(orch, all, 0, all->shape[0]);
  return 0;
}

static void sort_on_all_cores(int32_t* values, int64_t count) {
  rondo_tensor all;
  rondo_tensor_wrap(&all, values, RONDO_I32, 1, &count);
  const rondo_arg use = {&all, RONDO_INOUT, 0};
  const rondo_kernel_desc kernel = {.struct_size = sizeof kernel, .name = "sort", .fn = sort};
  const rondo_callable_desc desc = {.struct_size = sizeof desc,
                                    .orchestration = orchestrate,
                                    .kernels = &kernel,
                                    .kernel_count = 1};
  rondo_worker* worker = NULL;
  rondo_callable* callable = NULL;
  rondo_error error;
  exit_on_error(rondo_worker_create(NULL, &worker, &error), &error);
  exit_on_error(rondo_bind_callable(worker, &desc, &callable, &error), &error);
  exit_on_error(rondo_run_prepared(callable, &(rondo_args){&use, NULL, 1, 0}, NULL, NULL, &error),
                &error);
  rondo_unbind_callable(callable);
  rondo_worker_destroy(worker);
}

int main(int argc, char** argv) {
  check_usage(argc, argv, 1, "quicksort [COUNT]");
  const int64_t count = count_argument(argc, argv, 1, "COUNT", 3000000, 1 << 28);
  int32_t* values = allocate(count, sizeof *values);
  int32_t* expected = allocate(count, sizeof *expected);
  uint64_t state = 1;
  for (int64_t i = 0; i < count; ++i)
    values[i] = expected[i] = (int32_t)(next_random(&state) * 1e9);

  const double began = now_seconds();
  qsort(expected, (size_t)count, sizeof *expected, compare);
  const double between = now_seconds();
  sort_on_all_cores(values, count);
  printf("qsort %.1f ms, Rondo %.1f ms\n", (between - began) * 1e3,
         (now_seconds() - between) * 1e3);

  const int is_wrong = memcmp(values, expected, (size_t)count * sizeof *values) != 0;
  puts(is_wrong ? "wrong result" : "sorted: correct");
  free(values);
  free(expected);
  return is_wrong;
}
