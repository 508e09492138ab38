/* Independent stencils, each on a strip of its own, for figures.py.
 *   strips (streamed | replayed | nested) CORES   prints the tasks, and the second run's makespan
 *   strips costs 2                                prints what a submit and a dispatch take, in ns
 */
#include "support/example.h"

enum { STRIPS = 128, WIDTH = 8, STEPS = 8, STRIP_WORDS = 2 * WIDTH * 8 };
enum { TASKS = STRIPS * WIDTH * STEPS, KERNEL_CELL = 0, KERNEL_STRIP = 1 };
/* So few that no submit waits for room. */
enum { TIMED_STRIPS = 32, TIMED_TASKS = TIMED_STRIPS * WIDTH * STEPS, TIMED_RUNS = 51 };

typedef struct timing {
  double submit_seconds;
  uint32_t random;
  _Alignas(64) double gaps[TIMED_TASKS]; /* On core 1, from one kernel's end to the next's start. */
  double last_end;
  int gap_count;
} timing;

static uint64_t words[STRIPS][STRIP_WORDS];

static int32_t update_cell(const rondo_kernel_call* call) {
  timing* timed = call->run_data;
  const double began = timed != NULL ? now_seconds() : 0;
  uint64_t sum = 1;
  for (int i = 0; i < 3; ++i) sum += *(uint64_t*)call->args.tensors[i].tensor->data;
  *(uint64_t*)call->args.tensors[3].tensor->data = sum;
  if (timed == NULL) return 0;
  double now = began;
  while (now < began + 2e-6) now = now_seconds();
  if (call->core != 1) return 0;
  timed->gaps[timed->gap_count++] = began - timed->last_end;
  timed->last_end = now;
  return 0;
}

static void submit_step(rondo_orch* orch, int strip, int step) {
  rondo_tensor cells[4];
  rondo_arg uses[4];
  for (int i = 0; i < 4; ++i) {
    rondo_tensor_wrap(&cells[i], words, RONDO_U64, 0, NULL);
    uses[i] = (rondo_arg){&cells[i], i < 3 ? RONDO_IN : RONDO_OUT, 0};
  }
  const rondo_task task = {
      .struct_size = sizeof task, .kernel = KERNEL_CELL, .args = {uses, NULL, 4, 0}};
  const int from = step % 2 * WIDTH;
  for (int column = 0; column < WIDTH; ++column) {
    for (int i = 0; i < 3; ++i)
      cells[i].data = &words[strip][(from + (column + WIDTH - 1 + i) % WIDTH) * 8];
    cells[3].data = &words[strip][(WIDTH - from + column) * 8];
    rondo_submit(orch, &task, NULL);
  }
}

static int32_t submit_own_strip(const rondo_kernel_call* call) {
  rondo_orch* orch = NULL;
  const rondo_status status = rondo_kernel_orch(call, &orch);
  for (int step = 0; status == RONDO_OK && step < STEPS; ++step)
    submit_step(orch, (int)call->args.scalars[0], step);
  return status;
}

static int32_t submit_cells(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)args;
  timing* timed = user_data;
  const double began = now_seconds();
  for (int step = 0; step < STEPS; ++step) {
    if (timed != NULL) {
      /* Tasks that came in the same order again would be predicted, and skip inference. */
      for (int left = TIMED_STRIPS; left != 0; --left) {
        timed->random = timed->random * 1664525 + 1013904223;
        submit_step(orch, (int)((timed->random >> 16) % TIMED_STRIPS), step);
      }
    } else {
      for (int strip = 0; strip < STRIPS; ++strip) submit_step(orch, strip, step);
    }
  }
  if (timed != NULL) timed->submit_seconds = (now_seconds() - began) / TIMED_TASKS;
  return 0;
}

static int32_t submit_strips(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)args;
  (void)user_data;
  for (uint64_t strip = 0; strip < STRIPS; ++strip) {
    rondo_tensor view;
    rondo_tensor_wrap(&view, words[strip], RONDO_U64, 1, (int64_t[]){STRIP_WORDS});
    const rondo_arg use = {&view, RONDO_INOUT, 0};
    const rondo_task task = {
        .struct_size = sizeof task, .kernel = KERNEL_STRIP, .args = {&use, &strip, 1, 1}};
    rondo_submit(orch, &task, NULL);
  }
  return 0;
}

static int by_size(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

static double median(double* values, int count) {
  qsort(values, (size_t)count, sizeof *values, by_size);
  return values[count / 2];
}

static uint64_t makespan_ns(rondo_callable* callable, timing* timed) {
  rondo_error error;
  rondo_run_stats stats = {.struct_size = sizeof stats};
  const rondo_call_config config = {.struct_size = sizeof config, .run_data = timed};
  exit_on_error(rondo_run_prepared(callable, NULL, &config, &stats, &error), &error);
  return stats.device_wall_ns;
}

static void print_costs(rondo_callable* callable, timing* timed) {
  double submits[TIMED_RUNS], dispatches[TIMED_RUNS];
  for (int run = 0; run < TIMED_RUNS;) {
    timed->gap_count = 0;
    makespan_ns(callable, timed);
    if (timed->gap_count == 0) continue; /* The system gave core 1 no processor. */
    submits[run] = timed->submit_seconds;
    dispatches[run++] = median(timed->gaps, timed->gap_count);
  }
  printf("%.0f %.0f\n", 1e9 * median(submits, TIMED_RUNS), 1e9 * median(dispatches, TIMED_RUNS));
}

int main(int argc, char** argv) {
  check_usage(argc, argv, 2, "strips (streamed | replayed | nested | costs) CORES");
  const char* mode = argc > 1 ? argv[1] : "streamed";
  static timing times;
  timing* timed = strcmp(mode, "costs") == 0 ? &times : NULL;

  rondo_error error;
  rondo_worker* worker = NULL;
  const rondo_worker_options options = {
      .struct_size = sizeof options,
      .flags = timed != NULL ? RONDO_WORKER_NO_INLINE : 0, /* Or submits would run tasks. */
      .core_count = timed != NULL ? 2 : (uint32_t)count_argument(argc, argv, 2, "CORES", 2, 4096)};
  exit_on_error(rondo_worker_create(&options, &worker, &error), &error);
  const rondo_kernel_desc kernels[] = {
      [KERNEL_CELL] = {.struct_size = sizeof *kernels, .name = "cell", .fn = update_cell},
      [KERNEL_STRIP] = {.struct_size = sizeof *kernels, .name = "strip", .fn = submit_own_strip}};
  const rondo_callable_desc desc = {
      .struct_size = sizeof desc,
      .flags = strcmp(mode, "replayed") == 0 ? RONDO_CALLABLE_STATIC_GRAPH : 0,
      .orchestration = strcmp(mode, "nested") == 0 ? submit_strips : submit_cells,
      .user_data = timed,
      .kernels = kernels,
      .kernel_count = 2};
  rondo_callable* callable = NULL;
  exit_on_error(rondo_bind_callable(worker, &desc, &callable, &error), &error);

  printf("%s ", rondo_platform_name());
  if (timed != NULL) {
    print_costs(callable, timed);
  } else {
    makespan_ns(callable, NULL);
    printf("%d %llu\n", TASKS, (unsigned long long)makespan_ns(callable, NULL));
  }
  rondo_unbind_callable(callable);
  return rondo_worker_destroy(worker);
}
