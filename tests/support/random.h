// Seeded choices that are the same with every standard library.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace harness {

// The output function of SplitMix64.
constexpr uint64_t mix(uint64_t value) {
  value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9;
  value = (value ^ (value >> 27)) * 0x94D049BB133111EB;
  return value ^ (value >> 31);
}

class Random {
 public:
  explicit Random(uint64_t seed) : state_(mix(seed)) {}

  uint64_t next() { return mix(state_ += 0x9E3779B97F4A7C15); }

  // Both ends are included.
  int between(int64_t low, int64_t high) {
    return static_cast<int>(low +
                            static_cast<int64_t>(next() % static_cast<uint64_t>(high - low + 1)));
  }

  bool percent(int chance) { return between(0, 99) < chance; }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[next() % choices.size()];
  }

 private:
  uint64_t state_;
};

}  // namespace harness
