// Seeded numbers that are the same on every machine.
#pragma once

#include <cstdint>

namespace rondo::sim {

// The SplitMix64 output for position `key` of the stream that `seed` names.
constexpr uint64_t scramble(uint64_t seed, uint64_t key) {
  uint64_t bits = seed + (key + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

}  // namespace rondo::sim
