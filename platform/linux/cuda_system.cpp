// What driving CUDA devices needs of Linux.
#include <dlfcn.h>
#include <sys/prctl.h>

#include "onboard/cuda/driver.h"

namespace rondo::platform::cuda {

Status open_driver_library(void** out, rondo_error* error) {
  *out = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (*out != nullptr) return RONDO_OK;
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  return fail(error, RONDO_NOT_FOUND, "there is no CUDA driver: %s", dlerror());
}

void sharpen_naps() {
  constexpr unsigned long kTimerSlackNs = 5'000;  // The default would double each of the poller's.
  prctl(PR_SET_TIMERSLACK, kTimerSlackNs);
}

}  // namespace rondo::platform::cuda
