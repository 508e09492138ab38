// Calls into users' code, which must not throw: catching would need the C++ library.
#include "platform.h"

namespace rondo::platform {

int32_t call_orchestration(rondo_orchestration_fn orchestration, rondo_orch* orch,
                           const rondo_args* args, void* user_data, Thrown& /*thrown*/) {
  return orchestration(orch, args, user_data);
}

void call_release(void (*release)(void*), void* user_data) { release(user_data); }

int32_t launch(Chip& /*chip*/, rondo_kernel_fn kernel, const rondo_kernel_call& call,
               Thrown& /*thrown*/) {
  return kernel(&call);
}

}  // namespace rondo::platform
