/* Where the program's own default ring sizes stand among the others. */
#include "check.h"

const rondo_runtime_env rondo_default_ring_sizes = {.ring_task_window = {8, 16, 32, 64},
                                                    .ring_heap = {2048, 0, 3000, 0}};

int main(void) {
  /* Windows has no setenv(). */
  static char windows[] = "PTO2_RING_TASK_WINDOW=0,128,128,0", heaps[] = "PTO2_RING_HEAP=";
  CHECK(putenv(windows) == 0 && putenv(heaps) == 0);
  const rondo_call_config config = {.struct_size = sizeof config,
                                    .runtime_env = {.ring_task_window = {0, 0, 4, 0}}};
  rondo_worker* worker;
  rondo_runtime_env sizes;
  CHECK_OK(rondo_worker_create(NULL, &worker, &error));
  CHECK_OK(rondo_worker_resolve_rings(worker, &config, &sizes, &error));
  CHECK(memcmp(sizes.ring_task_window, (uint64_t[]){8, 128, 4, 64}, 4 * sizeof(uint64_t)) == 0);
  CHECK(sizes.ring_heap[0] == 2048 && sizes.ring_heap[2] == 3000);
  CHECK(sizes.ring_heap[1] >= 1 << 20 && sizes.ring_heap[3] == sizes.ring_heap[1]);
  CHECK_OK(rondo_worker_destroy(worker));
  return 0;
}
