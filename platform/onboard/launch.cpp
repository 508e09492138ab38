#include "onboard/guarded.h"

namespace rondo::platform {

int32_t launch(Chip& /*chip*/, rondo_kernel_fn kernel, const rondo_kernel_call& call,
               Thrown& thrown) {
  return guarded(thrown, [&] { return kernel(&call); });
}

}  // namespace rondo::platform
