// Reading and writing the public structs that grow, whichever release the caller was built for.
#pragma once

#include <algorithm>
#include <cstring>

#include "base/build.h"
#include "base/status.h"

namespace rondo {

// Refuses a `struct_size` that no release could have.
inline Status check_struct_size(uint32_t size, const char* name, rondo_error* error) {
  constexpr uint32_t kSmallest = 8;
  constexpr uint32_t kLargest = 4096;
  if (size >= kSmallest && size <= kLargest && size % 4 == 0) return RONDO_OK;
  return fail(error, RONDO_INVALID_ARGUMENT, "%s.struct_size is %u; set it to sizeof(%s)", name,
              size, name);
}

// read_sized() for any type, which keeps the code of each one small.
inline Status read_sized_bytes(const void* in, uint32_t size, void* out, uint32_t known,
                               const char* name, rondo_error* error) {
  std::memset(out, 0, known);
  RONDO_TRY(check_struct_size(size, name, error));
  std::memcpy(out, in, std::min(size, known));
  std::memcpy(out, &known, sizeof known);  // Its struct_size.
  for (uint32_t at = known; at < size; ++at) {
    if (static_cast<const unsigned char*>(in)[at] == 0) continue;
    return fail(
        error, RONDO_INVALID_ARGUMENT,
        "%s has a non-zero byte at offset %u, past the struct_size of %u that this library knows",
        name, at, known);
  }
  return RONDO_OK;
}

// Copies the caller's struct of `size` bytes into `out`: fields that it lacks read as zero, and
// fields that this release lacks must be zero.
template <class T>
Status read_sized(const T* in, uint32_t size, T& out, const char* name, rondo_error* error) {
  if (kIsMinimal || size != sizeof(T)) [[unlikely]]
    return read_sized_bytes(in, size, &out, sizeof(T), name, error);
  std::memcpy(&out, in, sizeof(T));
  return RONDO_OK;
}

// The same at the size that it states. Null reads as all defaults.
template <class T>
Status read_sized(const T* in, T& out, const char* name, rondo_error* error) {
  if (in != nullptr) return read_sized(in, in->struct_size, out, name, error);
  out = T{};
  out.struct_size = sizeof(T);
  return RONDO_OK;
}

// Fills as much as the caller's struct holds. Its size has passed check_struct_size.
template <class T>
void write_sized(const T& in, T* out) {
  const uint32_t size = out->struct_size;
  if (size > sizeof(T)) std::memset(out, 0, size);
  std::memcpy(out, &in, std::min<size_t>(size, sizeof(T)));
  out->struct_size = size;
}

}  // namespace rondo
