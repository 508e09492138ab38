#include "onboard/spawn.h"

#include <csignal>

#include "platform.h"

namespace rondo::platform {
namespace {

std::atomic<uint32_t> fork_count{0};

}  // namespace

// The C library drops the handler when this library is unloaded.
bool count_forks() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static bool counting = false;
  pthread_once(&once, [] {
    counting = pthread_atfork(nullptr, nullptr,
                              [] { fork_count.fetch_add(1, std::memory_order_relaxed); }) == 0;
  });
  return counting;
}

uint32_t process_epoch() { return fork_count.load(std::memory_order_relaxed); }

int spawn(pthread_t& thread, void* (*body)(void*), void* context) {
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  for (const int kept : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT, SIGPROF})
    sigdelset(&blocked, kept);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  const int failure = pthread_create(&thread, nullptr, body, context);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return failure;
}

}  // namespace rondo::platform
