#include "check.h"

const rondo_runtime_env rondo_default_ring_sizes = {.ring_task_window = {16, 12}};

int main(void) {
  rondo_worker* worker;
  CHECK_FAILS(rondo_worker_create(NULL, &worker, &error), RONDO_INVALID_ARGUMENT,
              "rondo_default_ring_sizes: ring_task_window[1] = 12");
  return 0;
}
