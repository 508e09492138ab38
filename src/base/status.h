// How the core reports failure: a status, with the detail in a caller-owned rondo_error.
#pragma once

#include <rondo/status.h>

#include <cstdarg>

namespace rondo {

using Status = rondo_status;

// Fills `error`, which may be null, and returns `status`. Text that does not fit is cut between
// characters, and bytes that are not UTF-8 become '?'.
[[gnu::cold, gnu::format(printf, 3, 4)]] Status fail(rondo_error* error, Status status,
                                                     const char* format, ...);
[[gnu::cold, gnu::format(printf, 3, 0)]] Status vfail(rondo_error* error, Status status,
                                                      const char* format, va_list arguments);

// Puts context before the message that `error` already holds, and returns `status`.
[[gnu::cold, gnu::format(printf, 3, 4)]] Status prefix(rondo_error* error, Status status,
                                                       const char* format, ...);

inline Status succeed(rondo_error* error) {
  if (error != nullptr) {
    error->status = RONDO_OK;
    error->user_code = 0;
    error->task = 0;
    error->message[0] = '\0';
  }
  return RONDO_OK;
}

// For a status that comes from code or memory that cannot be trusted.
constexpr bool is_known_failure(Status status) {
  return status > RONDO_OK && status <= RONDO_DEVICE_FAILED && status != RONDO_PENDING;
}

const char* status_name(Status status);

}  // namespace rondo

#define RONDO_TRY(expression)                              \
  do {                                                     \
    const ::rondo::Status rondo_try_status = (expression); \
    if (rondo_try_status != RONDO_OK) [[unlikely]]         \
      return rondo_try_status;                             \
  } while (false)
