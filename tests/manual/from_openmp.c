/* One recurrence over blocks, under OpenMP and under Rondo. */
#include "../minimal/check.h"

enum { BLOCK = 64, LENGTH = 16 * BLOCK };

static void accumulate(const double* previous, double* block) {
  for (int i = 0; i < BLOCK; ++i) block[i] += previous[i];
}

static void with_openmp(double* x) {
#pragma omp parallel
#pragma omp single
  for (int i = BLOCK; i < LENGTH; i += BLOCK) {
#pragma omp task depend(in : x[i - BLOCK]) depend(inout : x[i])
    accumulate(&x[i - BLOCK], &x[i]);
  }
}

static const rondo_kernel_desc kernel = {.struct_size = sizeof kernel,
                                         .foreign_fn = (void (*)(void))accumulate,
                                         .signature = "void(f64* t0, f64* t1)"};

static int32_t with_rondo(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  rondo_tensor previous, block;
  const rondo_arg uses[] = {{&previous, RONDO_IN, 0}, {&block, RONDO_INOUT, 0}};
  const rondo_task task = {.struct_size = sizeof task, .kernel = 0, .args = {uses, NULL, 2, 0}};
  for (int i = BLOCK; i < LENGTH; i += BLOCK) {
    rondo_tensor_slice(&previous, args->tensors[0].tensor, 0, i - BLOCK, i, 1);
    rondo_tensor_slice(&block, args->tensors[0].tensor, 0, i, i + BLOCK, 1);
    rondo_submit(orch, &task, NULL);
  }
  return 0;
}

int main(void) {
  static double theirs[LENGTH], ours[LENGTH];
  for (int i = 0; i < LENGTH; ++i) theirs[i] = ours[i] = 1;
  with_openmp(theirs);

  rondo_tensor x;
  CHECK_OK(rondo_tensor_wrap(&x, ours, RONDO_F64, 1, (int64_t[]){LENGTH}));
  const rondo_args args = {&(rondo_arg){&x, RONDO_INOUT, 0}, NULL, 1, 0};
  const rondo_callable_desc desc = {.struct_size = sizeof desc,
                                    .orchestration = with_rondo,
                                    .kernels = &kernel,
                                    .kernel_count = 1};
  rondo_worker* worker;
  rondo_callable* callable;
  CHECK_OK(rondo_worker_create(NULL, &worker, &error));
  CHECK_OK(rondo_bind_callable(worker, &desc, &callable, &error));
  CHECK_OK(rondo_run_prepared(callable, &args, NULL, NULL, &error));
  for (int i = 0; i < LENGTH; ++i) CHECK(ours[i] == theirs[i] && (int)ours[i] == 1 + i / BLOCK);
  rondo_unbind_callable(callable);
  return rondo_worker_destroy(worker);
}
