// Threads that are no cores.
#include <sched.h>

#include "onboard/spawn.h"
#include "processes.h"

namespace rondo::platform {

bool start_thread(Thread& thread, const char* name, void (*body)(void*), void* context) {
  const auto run = [](void* pointer) -> void* {
    const Thread& self = *static_cast<Thread*>(pointer);
    name_this_thread(self.name);
    self.body(self.context);
    return nullptr;
  };
  thread = {0, name, body, context};
  SystemThread started;
  if (spawn(started, run, &thread) != 0) return false;
  thread.handle = started.id;
  return true;
}

void join_thread(Thread& thread) { join({thread.handle}); }

void yield_processor() { sched_yield(); }

}  // namespace rondo::platform
