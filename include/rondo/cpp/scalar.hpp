/** @file
 * Numbers as the 64 bits that the C surface carries. */
#ifndef RONDO_CPP_SCALAR_HPP
#define RONDO_CPP_SCALAR_HPP

#include <rondo/cpp/error.hpp>

#include <cstring>
#include <type_traits>
#include <vector>

namespace rondo {
inline namespace v1 {

/** @cond */
namespace detail {

template <class T>
using IfNumber =
    typename std::enable_if<std::is_arithmetic<T>::value || std::is_enum<T>::value>::type;

template <class T>
uint64_t to_bits(T number, std::true_type /*is_floating*/) {
  const double wide = static_cast<double>(number);
  uint64_t bits = 0;
  std::memcpy(&bits, &wide, sizeof bits);
  return bits;
}

template <class T>
uint64_t to_bits(T number, std::false_type /*is_floating*/) {
  return static_cast<uint64_t>(number);
}

inline double double_of(uint64_t bits) {
  double number = 0;
  std::memcpy(&number, &bits, sizeof number);
  return number;
}

// What 64 bits stand for. Those from another language are unknown.
enum class Kind : uint8_t { unknown, integer, floating };

// An unsigned number that a double could not hold may well be the result of scalar_bits().
template <class T>
Kind kind_of(T number) {
  if (std::is_floating_point<T>::value) return Kind::floating;
  const bool is_huge = to_bits(number, std::is_floating_point<T>()) >> 53U != 0;
  return std::is_unsigned<T>::value && is_huge ? Kind::unknown : Kind::integer;
}

[[noreturn]] RONDO_CPP_COLD inline void refuse_scalar(const char* noun, size_t index,
                                                      const char* fault) {
  throw Error(RONDO_INVALID_ARGUMENT,
              noun + (" " + decimal(static_cast<int64_t>(index))) + " " + fault);
}

RONDO_CPP_COLD inline uint64_t whole_number(double number, size_t index) {
  const double limit = 9223372036854775808.0;
  const int64_t whole = number >= -limit && number < limit ? static_cast<int64_t>(number) : 0;
  if (!(static_cast<double>(whole) <= number && static_cast<double>(whole) >= number))
    refuse_scalar("scalar", index, "is not a whole number, but is taken as an integer");
  return static_cast<uint64_t>(whole);
}

// The bits of the same number as another kind.
RONDO_CPP_INLINE uint64_t convert_scalar(uint64_t bits, Kind from, Kind to, size_t index) {
  if (from == to || from == Kind::unknown || to == Kind::unknown) return bits;
  return to == Kind::floating ? to_bits(static_cast<int64_t>(bits), std::true_type())
                              : whole_number(double_of(bits), index);
}

template <class T>
RONDO_CPP_INLINE T from_bits(uint64_t bits, Kind kind, const char* noun, size_t index,
                             std::true_type /*floating*/) {
  // As a double, a small integer would be below 1e-313, or a NaN that no arithmetic gives.
  if (kind == Kind::unknown && bits != 0 && (bits + (1ULL << 32U)) >> 33U == 0)
    refuse_scalar(noun, index, "was given as an integer, but is read as floating-point");
  return static_cast<T>(double_of(convert_scalar(bits, kind, Kind::floating, index)));
}

template <class T>
RONDO_CPP_INLINE T from_bits(uint64_t bits, Kind kind, const char* noun, size_t index,
                             std::false_type) {
  bits = convert_scalar(bits, kind, Kind::integer, index);
  const T number = static_cast<T>(bits);
  // Where the kind is unknown, so is the sign.
  const size_t sign_bit = 8 * sizeof(T) - 1;
  const bool fits_either_sign = bits >> sign_bit <= 1 || ~bits >> sign_bit == 0;
  if (static_cast<uint64_t>(number) != bits && !std::is_same<T, bool>::value &&
      !(kind == Kind::unknown && fits_either_sign))
    refuse_scalar(noun, index, "does not fit the integer type that it is read as");
  return number;
}

// The C surface carries no kinds. So scalars for a lambda are followed by one word for each twelve
// of them: a mark, which as a double is a signalling NaN, and two bits for each scalar. The last
// word is for the first twelve.
enum : uint32_t { kKindsPerWord = 12 };

inline uint64_t kinds_mark() { return 0x7FF49D2B6C000000; }
inline uint32_t kind_word_count(uint32_t scalars) {
  return (scalars + kKindsPerWord - 1) / kKindsPerWord;
}

// Whether the last word of a list says that the scalar is of that kind.
inline bool is_marked_as(Kind kind, size_t index, uint64_t last) {
  return index < kKindsPerWord &&
         (last & (UINT64_MAX << 2 * kKindsPerWord | uint64_t{3} << 2 * index)) ==
             (kinds_mark() | static_cast<uint64_t>(kind) << 2 * index);
}

// How many of a list's words are scalars.
inline uint32_t count_scalars(const uint64_t* words, uint32_t word_count) {
  uint32_t count = word_count;
  while (count != 0 && (words[count - 1] ^ kinds_mark()) >> 2 * kKindsPerWord == 0) --count;
  return count + kind_word_count(count) == word_count ? count : word_count;
}

// How a kernel or an orchestration wants its scalars.
struct ScalarRule {
  bool takes_kinds = false;  // It is a lambda.
  std::vector<Kind> wanted;  // By index, as a foreign signature names them.

  static ScalarRule of_lambda() {
    ScalarRule rule;
    rule.takes_kinds = true;
    return rule;
  }
};

}  // namespace detail
/** @endcond */

/** The 64 bits that stand for a number: those of a double, or of an integer. */
template <class T, class = detail::IfNumber<T>>
uint64_t scalar_bits(T number) {
  return detail::to_bits(number, std::is_floating_point<T>());
}

}  // namespace v1
}  // namespace rondo

#endif
