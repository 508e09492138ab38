// Driving CUDA devices has never been run on Windows, so it is not offered there.
#include "onboard/cuda/driver.h"

namespace rondo::platform::cuda {

Status open_driver_library(void** /*out*/, rondo_error* error) {
  return fail(error, RONDO_UNSUPPORTED, "Rondo drives no CUDA devices on Windows");
}

void sharpen_naps() {}

}  // namespace rondo::platform::cuda
