// A thread's signal mask.
#include <csignal>
#include <cstring>

#include "platform.h"

namespace rondo::platform {
namespace {

// Linux has 64 signals, which are the first bits of a sigset_t.
uint64_t change_blocked_signals(int how, const sigset_t* signals) {
  sigset_t before;
  pthread_sigmask(how, signals, &before);
  uint64_t mask = 0;
  std::memcpy(&mask, &before, sizeof mask);
  return mask;
}

}  // namespace

Caller describe_caller() { return {float_mode(), change_blocked_signals(SIG_BLOCK, nullptr)}; }

uint64_t block_own_signals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int kept : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT, SIGPROF})
    sigdelset(&signals, kept);
  return change_blocked_signals(SIG_BLOCK, &signals);
}

void set_blocked_signals(uint64_t mask) {
  sigset_t signals;
  sigemptyset(&signals);
  std::memcpy(&signals, &mask, sizeof mask);
  pthread_sigmask(SIG_SETMASK, &signals, nullptr);
}

}  // namespace rondo::platform
