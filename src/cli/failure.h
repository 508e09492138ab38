// How a command gives up: it throws a Failure, and main() prints it and exits with its code.
#pragma once

#include <rondo/status.h>

#include <stdexcept>
#include <string>

namespace rondo::cli {

enum ExitCode {
  kSuccess = 0,
  kMismatch = 1,
  kBadInput = 2,
  kRunFailed = 3,
  kWriteFailed = 4,
  kSignalled = 128,  // Plus the signal's number.
};

class Failure : public std::runtime_error {
 public:
  Failure(int exit_code, const std::string& message)
      : std::runtime_error(message), exit_code_(exit_code) {}

  [[nodiscard]] int exit_code() const { return exit_code_; }

 private:
  int exit_code_;
};

[[noreturn]] inline void refuse(const std::string& message) { throw Failure(kBadInput, message); }

// Calls a function whose last parameter is a rondo_error*, and throws its refusal.
template <class Function, class... Arguments>
void check(Function function, Arguments&&... arguments) {
  rondo_error error{};
  const rondo_status status = function(std::forward<Arguments>(arguments)..., &error);
  if (status == RONDO_OK) return;
  throw Failure(status == RONDO_OUT_OF_MEMORY ? kRunFailed : kBadInput, error.message);
}

}  // namespace rondo::cli
