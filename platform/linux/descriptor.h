// File descriptors for hosts, and failures of the calls that make one.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <span>
#include <utility>

#include "base/status.h"
#include "files.h"

namespace rondo::platform {

inline void close_descriptor(Handle& handle) {
  if (handle != kNoHandle) close(static_cast<int>(std::exchange(handle, kNoHandle)));
}

// Puts `number` in the place of `handle`. False if it is no descriptor.
inline bool keep_descriptor(Handle& handle, int number) {
  close_descriptor(handle);
  handle = number;
  // In a program that has closed its standard streams, stray output would land in it.
  if (number >= 0 && number <= STDERR_FILENO) {
    handle = fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(number);
  }
  return handle != kNoHandle;
}

inline Status fail_for_lack_of(const char* what, int code, rondo_error* error) {
  return fail(error, RONDO_OUT_OF_MEMORY, "the system refused %s: %s", what, std::strerror(code));
}

// All of a shared file. Empty on failure.
std::span<std::byte> map_shared_file(int file);

}  // namespace rondo::platform
