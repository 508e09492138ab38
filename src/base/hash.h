// 64-bit FNV-1a. Processes compare its results, so the function never changes.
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

}  // namespace rondo
