// The number types of a signature, and exact conversion to them.
#pragma once

#include <rondo/tensor.h>

#include <climits>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "base/checked.h"

namespace rondo {

enum class NumberType : uint8_t {
  kI8,
  kI16,
  kI32,
  kI64,
  kU8,
  kU16,
  kU32,
  kU64,
  kF32,
  kF64,
  kChar,
  kBool,
  kC64,
  kC128
};

struct NumberInfo {
  const char* name;
  uint32_t dtype;
};

// In NumberType's order.
constexpr NumberInfo kNumberTypes[] = {{"i8", RONDO_I8},
                                       {"i16", RONDO_I16},
                                       {"i32", RONDO_I32},
                                       {"i64", RONDO_I64},
                                       {"u8", RONDO_U8},
                                       {"u16", RONDO_U16},
                                       {"u32", RONDO_U32},
                                       {"u64", RONDO_U64},
                                       {"f32", RONDO_F32},
                                       {"f64", RONDO_F64},
                                       {"char", CHAR_MIN < 0 ? RONDO_I8 : RONDO_U8},
                                       {"bool", RONDO_BOOL},
                                       {"c64", RONDO_C64},
                                       {"c128", RONDO_C128}};

constexpr NumberType kAddressType = sizeof(void*) == 8 ? NumberType::kU64 : NumberType::kU32;

constexpr const NumberInfo& number_info(NumberType type) {
  return kNumberTypes[static_cast<size_t>(type)];
}
constexpr bool is_float(NumberType type) {
  return type == NumberType::kF32 || type == NumberType::kF64;
}
constexpr bool is_complex(NumberType type) { return type >= NumberType::kC64; }
// The type of a complex number's parts.
constexpr NumberType part_of(NumberType type) {
  return type == NumberType::kC64 ? NumberType::kF32 : NumberType::kF64;
}
constexpr bool is_unsigned(NumberType type) {
  return type >= NumberType::kU8 && type <= NumberType::kU64;
}

// A value in its C type. Its address is that of every member, whatever the byte order.
union Number {
  int64_t i64;
  int32_t i32;
  int16_t i16;
  int8_t i8;
  uint64_t u64;
  uint32_t u32;
  uint16_t u16;
  uint8_t u8;
  double f64;
  float f32;
  void* address;
  float c64[2];
  double c128[2];
};

inline void store_complex(NumberType type, Number real, Number imaginary, Number& out) {
  if (type == NumberType::kC64) {
    out.c64[0] = real.f32;
    out.c64[1] = imaginary.f32;
  } else {
    out.c128[0] = real.f64;
    out.c128[1] = imaginary.f64;
  }
}

// Each returns false if `value` is outside the range of `type`. A float may round.
template <class Integer>
[[nodiscard]] bool store_integer(NumberType type, Integer value, Number& out) {
  switch (type) {
    case NumberType::kI8:
      return checked_add(value, 0, &out.i8);
    case NumberType::kI16:
      return checked_add(value, 0, &out.i16);
    case NumberType::kI32:
      return checked_add(value, 0, &out.i32);
    case NumberType::kI64:
      return checked_add(value, 0, &out.i64);
    case NumberType::kU8:
      return checked_add(value, 0, &out.u8);
    case NumberType::kU16:
      return checked_add(value, 0, &out.u16);
    case NumberType::kU32:
      return checked_add(value, 0, &out.u32);
    case NumberType::kU64:
      return checked_add(value, 0, &out.u64);
    case NumberType::kF32:
      out.f32 = static_cast<float>(value);
      return true;
    case NumberType::kF64:
      out.f64 = static_cast<double>(value);
      return true;
    case NumberType::kChar:  // Targets differ on its sign, so either reading of a byte fits.
      return checked_add(value, 0, &out.u8) || checked_add(value, 0, &out.i8);
    case NumberType::kBool:
      return checked_add(value, 0, &out.u8) && out.u8 <= 1;
    case NumberType::kC64:
      store_complex(type, {.f32 = static_cast<float>(value)}, {.f32 = 0}, out);
      return true;
    case NumberType::kC128:
      store_complex(type, {.f64 = static_cast<double>(value)}, {.f64 = 0}, out);
      return true;
  }
  return false;
}

[[nodiscard]] inline bool store_float(NumberType type, double value, Number& out) {
  if (type == NumberType::kF64) {
    out.f64 = value;
    return true;
  }
  out.f32 = static_cast<float>(value);
  return std::isinf(out.f32) == std::isinf(value);
}

enum class LiteralResult : uint8_t { kOk, kMalformed, kNotInteger, kOutOfRange };

// Reads all of `text` as a decimal or hexadecimal integer, or a decimal fraction.
LiteralResult read_literal(std::string_view text, NumberType type, Number& out);

}  // namespace rondo
