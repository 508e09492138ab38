#include "callable/signature_number.h"

#include <charconv>

namespace rondo {
namespace {

template <class T, class... Base>
LiteralResult read_all(std::string_view text, T& out, Base... base) {
  const char* end = text.data() + text.size();
  const auto [stop, problem] = std::from_chars(text.data(), end, out, base...);
  if (stop != end || problem == std::errc::invalid_argument) return LiteralResult::kMalformed;
  return problem == std::errc() ? LiteralResult::kOk : LiteralResult::kOutOfRange;
}

template <class Float>
LiteralResult read_float(std::string_view digits, bool negative, Float& out) {
  const LiteralResult result = read_all(digits, out);
  if (negative) out = -out;
  return result;
}

}  // namespace

LiteralResult read_literal(std::string_view text, NumberType type, Number& out) {
  if (is_complex(type)) {
    Number real{};
    const LiteralResult result = read_literal(text, part_of(type), real);
    store_complex(type, real, type == NumberType::kC64 ? Number{.f32 = 0} : Number{.f64 = 0}, out);
    return result;
  }
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  if (text.starts_with('-')) return LiteralResult::kMalformed;

  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  if (hexadecimal) {
    text.remove_prefix(2);
  } else if (type == NumberType::kF32) {
    return read_float(text, negative, out.f32);
  } else if (type == NumberType::kF64) {
    return read_float(text, negative, out.f64);
  }

  uint64_t magnitude = 0;
  const LiteralResult result = read_all(text, magnitude, hexadecimal ? 16 : 10);
  double fraction = 0;
  if (result == LiteralResult::kMalformed && !hexadecimal &&
      read_all(text, fraction) != LiteralResult::kMalformed) {
    return LiteralResult::kNotInteger;
  }
  if (result != LiteralResult::kOk) return result;

  int64_t negated = 0;
  const bool fits =
      negative ? checked_multiply(magnitude, -1, &negated) && store_integer(type, negated, out)
               : store_integer(type, magnitude, out);
  return fits ? LiteralResult::kOk : LiteralResult::kOutOfRange;
}

}  // namespace rondo
