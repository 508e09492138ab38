// Starting threads, and noticing the forks that leave them behind.
#pragma once

#include <pthread.h>

namespace rondo::platform {

// Makes process_epoch() count from now on. False if out of memory.
bool count_forks();

// 0 or an errno. Signals meant for the process stay with the host's threads; faults are delivered.
int spawn(pthread_t& thread, void* (*body)(void*), void* context);

}  // namespace rondo::platform
