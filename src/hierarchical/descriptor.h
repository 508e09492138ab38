// An owned file descriptor, and failures of the calls that make one.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "base/status.h"

namespace rondo {

class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { reset(-1); }

  // False if `number` is no descriptor.
  bool reset(int number) {
    if (number_ >= 0) close(number_);
    number_ = number;
    // In a program that has closed its standard streams, stray output would land in it.
    if (number >= 0 && number <= STDERR_FILENO) {
      number_ = fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
      close(number);
    }
    return number_ >= 0;
  }
  [[nodiscard]] int get() const { return number_; }

 private:
  int number_ = -1;
};

inline Status fail_for_lack_of(const char* what, int code, rondo_error* error) {
  char buffer[128];
  return fail(error, RONDO_OUT_OF_MEMORY, "the system refused %s: %s", what,
              strerror_r(code, buffer, sizeof buffer));
}

}  // namespace rondo
