// How the core reports failure: a status, with the detail in a caller-owned rondo_error.
#pragma once

#include <rondo/status.h>

#include <cstdarg>
#include <cstdint>
#include <cstdio>  // Newlib's <cinttypes> has no PRIu64 unless this has come first.
#include <type_traits>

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

// Formats print uint32_t by %u and int32_t by %d. Where those are long, as on most
// microcontrollers, calls come here first.
template <class T>
constexpr bool kIsLong32 =
    !std::is_same_v<int32_t, int> && (std::is_same_v<T, uint32_t> || std::is_same_v<T, int32_t>);

template <class T>
[[gnu::always_inline]] constexpr auto as_printed(T value) {
  if constexpr (kIsLong32<T>) {
    static_assert(sizeof(int) == sizeof(T));
    return static_cast<std::conditional_t<std::is_signed_v<T>, int, unsigned>>(value);
  } else {
    return value;
  }
}

template <class... Arguments>
requires(kIsLong32<Arguments> || ...) [[gnu::always_inline]] inline Status
    fail(rondo_error* error, Status status, const char* format, Arguments... arguments) {
  return fail(error, status, format, as_printed(arguments)...);
}

template <class... Arguments>
requires(kIsLong32<Arguments> || ...) [[gnu::always_inline]] inline Status
    prefix(rondo_error* error, Status status, const char* format, Arguments... arguments) {
  return prefix(error, status, format, as_printed(arguments)...);
}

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
