// Calls into users' code other than kernels.
#include "onboard/guarded.h"

namespace rondo::platform {

int32_t call_orchestration(rondo_orchestration_fn orchestration, rondo_orch* orch,
                           const rondo_args* args, void* user_data, Thrown& thrown) {
  return guarded(thrown, [&] { return orchestration(orch, args, user_data); });
}

void call_release(void (*release)(void*), void* user_data) {
  Thrown unreportable;
  guarded(unreportable, [&] {
    release(user_data);
    return 0;
  });
}

}  // namespace rondo::platform
