#include "trace/write_all.h"

#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <ctime>

namespace rondo::trace {
namespace {

int write_until_done(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd target{descriptor, POLLOUT, 0};
      poll(&target, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

}  // namespace

// Both signals go to the thread that wrote. So it blocks them meanwhile, and takes the one that it
// caused. One that was pending already is the program's, and stays.
int write_all(int descriptor, std::string_view bytes) {
  if (bytes.empty()) return 0;
  sigset_t signals, mask, pending;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signals, &mask);
  sigpending(&pending);
  const int failure = write_until_done(descriptor, bytes);
  const int caused = failure == EPIPE ? SIGPIPE : SIGXFSZ;
  if ((failure == EPIPE || failure == EFBIG) && sigismember(&pending, caused) == 0) {
    sigemptyset(&signals);
    sigaddset(&signals, caused);
    const timespec at_once{};
    while (sigtimedwait(&signals, nullptr, &at_once) < 0 && errno == EINTR) {
    }
  }
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  return failure;
}

}  // namespace rondo::trace
