#include "base/status.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <iterator>

#include "base/build.h"
#include "base/small_format.h"

namespace rondo {
namespace {

// Length of the well-formed UTF-8 character at `text`, or 0.
size_t character_length(const unsigned char* text) {
  const unsigned lead = text[0];
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const size_t length = 2 + size_t{lead >= 0xE0} + size_t{lead >= 0xF0};
  for (size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xC0U) != 0x80) return 0;
  }
  const bool overlong = (lead == 0xE0 && text[1] < 0xA0) || (lead == 0xF0 && text[1] < 0x90);
  const bool unassignable = (lead == 0xED && text[1] > 0x9F) || (lead == 0xF4 && text[1] > 0x8F);
  return overlong || unassignable ? 0 : length;
}

void make_utf8(char* message, size_t capacity) {
  constexpr size_t kLongestCharacter = 4;
  auto* text = reinterpret_cast<unsigned char*>(message);
  for (size_t at = 0; text[at] != 0;) {
    const size_t length = character_length(text + at);
    if (length != 0) {
      at += length;
    } else if (at + kLongestCharacter >= capacity) {
      text[at] = 0;
    } else {
      text[at++] = '?';
    }
  }
}

void format_text(std::span<char> out, const char* format, va_list arguments) {
  if constexpr (kIsBare) {
    small_format(out, format, arguments);
  } else {
    (void)std::vsnprintf(out.data(), out.size(), format, arguments);
  }
}

}  // namespace

Status vfail(rondo_error* error, Status status, const char* format, va_list arguments) {
  if (error == nullptr) return status;
  succeed(error);
  error->status = status;
  format_text(error->message, format, arguments);
  make_utf8(error->message, sizeof error->message);
  return status;
}

Status fail(rondo_error* error, Status status, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfail(error, status, format, arguments);
  va_end(arguments);
  return status;
}

Status prefix(rondo_error* error, Status status, const char* format, ...) {
  if (error == nullptr) return status;
  char context[sizeof error->message];
  va_list arguments;
  va_start(arguments, format);
  format_text(context, format, arguments);
  va_end(arguments);
  const size_t added = std::strlen(context);
  const size_t kept = std::min(std::strlen(error->message), sizeof context - 1 - added);
  std::memmove(error->message + added, error->message, kept);
  std::memcpy(error->message, context, added);
  error->message[added + kept] = '\0';
  make_utf8(error->message, sizeof error->message);
  error->status = status;
  return status;
}

const char* status_name(Status status) {
  static constexpr const char* kNames[] = {"RONDO_OK",
                                           "RONDO_INVALID_ARGUMENT",
                                           "RONDO_INVALID_STATE",
                                           "RONDO_NOT_FOUND",
                                           "RONDO_UNSUPPORTED",
                                           "RONDO_OUT_OF_MEMORY",
                                           "RONDO_HEAP_EXHAUSTED",
                                           "RONDO_STALE_TENSOR",
                                           "RONDO_KERNEL_FAILED",
                                           "RONDO_ORCHESTRATION_FAILED",
                                           "RONDO_CANCELLED",
                                           "RONDO_TIMED_OUT",
                                           "RONDO_CHILD_LOST",
                                           "RONDO_ACCESS_VIOLATION",
                                           "RONDO_IO_ERROR",
                                           "RONDO_PENDING",
                                           "RONDO_DEVICE_FAILED"};
  return status >= 0 && status < std::ssize(kNames) ? kNames[status] : "RONDO_UNKNOWN_STATUS";
}

}  // namespace rondo
