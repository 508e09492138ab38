// Starting threads, and noticing the forks that leave them behind.
#pragma once

#include "platform.h"

namespace rondo::platform {

// Makes process_epoch() count from now on. False if out of memory.
bool count_forks();

struct SystemThread {
  uintptr_t id = 0;      // What thread_id() returns there.
  uintptr_t handle = 0;  // Where the system joins by something else.
};

// 0 or an errno. The thread starts with the application's signals blocked. `stack_bytes` is as in
// rondo_worker_options.
int spawn(SystemThread& thread, void* (*body)(void*), void* context, uint64_t stack_bytes = 0);
void join(const SystemThread& thread);
void name_this_thread(const char* name);

// What a worker's options ask of each thread that runs its kernels.
struct ThreadOptions {
  static ThreadOptions of(const rondo_worker_options& options) {
    return {options.stack_bytes, options.on_thread, options.thread_context};
  }

  // Calls the hook, if there is one.
  void announce(uint32_t core, bool starting) const {
    if (on_thread == nullptr) return;
    auto call = [&] { on_thread(context, core, starting ? 1 : 0); };
    call_release([](void* pointer) { (*static_cast<decltype(call)*>(pointer))(); }, &call);
  }

  uint64_t stack_bytes = 0;
  void (*on_thread)(void* context, uint32_t core, int32_t starting) = nullptr;
  void* context = nullptr;
};

}  // namespace rondo::platform
