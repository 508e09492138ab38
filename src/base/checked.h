// Arithmetic on sizes that come from outside.
#pragma once

#include <cstdint>
#include <limits>

namespace rondo {

// Each returns false if the exact result does not fit in `*out`.
template <class A, class B, class Out>
[[nodiscard]] constexpr bool checked_add(A a, B b, Out* out) {
  return !__builtin_add_overflow(a, b, out);
}

template <class A, class B, class Out>
[[nodiscard]] constexpr bool checked_multiply(A a, B b, Out* out) {
  return !__builtin_mul_overflow(a, b, out);
}

constexpr uint64_t saturating_add(uint64_t a, uint64_t b) {
  uint64_t sum = 0;
  return checked_add(a, b, &sum) ? sum : UINT64_MAX;
}

constexpr uint64_t saturating_multiply(uint64_t a, uint64_t b) {
  uint64_t product = 0;
  return checked_multiply(a, b, &product) ? product : UINT64_MAX;
}

// `alignment` is a power of two. A value too large to round stays too large to allocate.
constexpr uint64_t align_up(uint64_t value, uint64_t alignment) {
  return saturating_add(value, alignment - 1) & ~(alignment - 1);
}

}  // namespace rondo
