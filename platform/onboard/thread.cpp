// Threads that are no cores.
#include "onboard/spawn.h"
#include "platform.h"

namespace rondo::platform {

bool start_thread(Thread& thread, const char* name, void (*body)(void*), void* context) {
  const auto run = [](void* pointer) -> void* {
    const Thread& self = *static_cast<Thread*>(pointer);
    pthread_setname_np(pthread_self(), self.name);
    self.body(self.context);
    return nullptr;
  };
  thread = {0, name, body, context};
  pthread_t handle{};
  if (spawn(handle, run, &thread) != 0) return false;
  thread.handle = static_cast<uintptr_t>(handle);
  return true;
}

void join_thread(Thread& thread) { pthread_join(static_cast<pthread_t>(thread.handle), nullptr); }

}  // namespace rondo::platform
