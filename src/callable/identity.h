// Callables' identities. Processes compare them, so the function never changes: it is 64-bit
// FNV-1a.
#pragma once

#include <cstdint>
#include <string_view>

namespace rondo {

constexpr uint64_t kEmptyHash = 0xCBF29CE484222325;

constexpr uint64_t extend_hash(uint64_t hash, std::string_view bytes) {
  constexpr uint64_t kPrime = 0x100000001B3;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * kPrime;
  return hash;
}

// `build` is the hash of a plugin's build id, or kEmptyHash. Never 0.
constexpr uint64_t callable_identity(uint64_t build, const char* name) {
  const uint64_t hash = extend_hash(build, name == nullptr ? "" : name);
  return hash == 0 ? 1 : hash;
}

}  // namespace rondo
