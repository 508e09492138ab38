// The rings of a program that sets no sizes.
#include <algorithm>

#include "platform.h"

namespace rondo::platform {

rondo_runtime_env default_ring_sizes() {
  rondo_runtime_env sizes;
  std::fill_n(sizes.ring_task_window, RONDO_RING_COUNT, 4096);
  std::fill_n(sizes.ring_heap, RONDO_RING_COUNT, sizeof(void*) == 8 ? 64 << 20 : 4 << 20);
  std::fill_n(sizes.ring_dep_pool, RONDO_RING_COUNT, 65536);
  return sizes;
}

}  // namespace rondo::platform
