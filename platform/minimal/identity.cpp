// The minimal port is the onboard one with smaller rings, and with stand-ins for what it leaves
// out.
#include <algorithm>

#include "platform.h"

namespace rondo::platform {

const char* name() { return "minimal"; }

rondo_runtime_env default_ring_sizes() {
  rondo_runtime_env sizes;
  std::fill_n(sizes.ring_task_window, RONDO_RING_COUNT, 256);
  std::fill_n(sizes.ring_heap, RONDO_RING_COUNT, 1 << 20);
  std::fill_n(sizes.ring_dep_pool, RONDO_RING_COUNT, 4096);
  return sizes;
}

}  // namespace rondo::platform
