#include "cli/dtype.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <iomanip>
#include <sstream>

namespace rondo::cli {
namespace {

template <class T>
T load_as(const char* element) {
  T value;
  std::memcpy(&value, element, sizeof value);
  return value;
}

template <class T>
Number load(const char* element) {
  return static_cast<long double>(load_as<T>(element));
}

template <class T>
Number load_complex(const char* element) {
  return {load_as<T>(element), load_as<T>(element + sizeof(T))};
}

Number load_half(const char* element) {
  const int bits = load_as<uint16_t>(element);
  const int exponent = bits >> 10 & 0x1F;
  const int fraction = bits & 0x3FF;
  double magnitude =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 0x400, exponent - 25);
  if (exponent == 0x1F) magnitude = fraction == 0 ? INFINITY : NAN;
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

Number load_bfloat(const char* element) {
  return std::bit_cast<float>(uint32_t{load_as<uint16_t>(element)} << 16U);
}

constexpr Dtype kDtypes[] = {
    {"i8", "int8", RONDO_I8, load<int8_t>},
    {"i16", "int16", RONDO_I16, load<int16_t>},
    {"i32", "int32", RONDO_I32, load<int32_t>},
    {"i64", "int64", RONDO_I64, load<int64_t>},
    {"u8", "uint8", RONDO_U8, load<uint8_t>},
    {"u16", "uint16", RONDO_U16, load<uint16_t>},
    {"u32", "uint32", RONDO_U32, load<uint32_t>},
    {"u64", "uint64", RONDO_U64, load<uint64_t>},
    {"f16", "float16", RONDO_F16, load_half},
    {"f32", "float32", RONDO_F32, load<float>},
    {"f64", "float64", RONDO_F64, load<double>},
    {"bf16", "bfloat16", RONDO_BF16, load_bfloat},
    {"c64", "complex64", RONDO_C64, load_complex<float>},
    {"c128", "complex128", RONDO_C128, load_complex<double>},
    {"bool", "bool", RONDO_BOOL, load<uint8_t>},
};

}  // namespace

std::span<const Dtype> all_dtypes() { return kDtypes; }

std::string Dtype::format(const char* element) const {
  const Number value = load(element);
  const bool is_double = code == RONDO_F64 || code == RONDO_C128;
  std::ostringstream text;
  text << std::setprecision(is_double ? 17 : 9);
  if (is_integer()) text << std::fixed << std::setprecision(0);
  text << value.real();
  if (is_complex()) text << std::showpos << value.imag() << 'j';
  return text.str();
}

}  // namespace rondo::cli
