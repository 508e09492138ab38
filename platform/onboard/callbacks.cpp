// Calls into users' code, where an exception stops.
#include <cstdio>
#include <exception>

#include "platform.h"

namespace rondo::platform {
namespace {

template <class Callback>
int32_t guarded(Thrown& thrown, Callback callback) {
  const auto note = [&](const char* text) {
    thrown.happened = true;
    (void)std::snprintf(thrown.text, sizeof thrown.text, "%s", text);
    return -1;
  };
  try {
    return callback();
  } catch (const std::exception& exception) {
    return note(exception.what());
  } catch (...) {
    return note("not a std::exception");
  }
}

}  // namespace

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

int32_t launch(Chip& /*chip*/, rondo_kernel_fn kernel, const rondo_kernel_call& call,
               Thrown& thrown) {
  return guarded(thrown, [&] { return kernel(&call); });
}

}  // namespace rondo::platform
