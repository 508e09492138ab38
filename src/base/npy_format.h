// The start of a NumPy .npy file, which the program and the dump of arguments both write.
#pragma once

#include <rondo/tensor.h>

#include <bit>
#include <span>
#include <string>

namespace rondo {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr char kNpyOwnOrder = std::endian::native == std::endian::little ? '<' : '>';

// NumPy's name for a type, such as "f4". Those that it lacks are raw bytes: bfloat16 is "V2".
inline std::string npy_type(uint32_t dtype) {
  constexpr std::string_view kKindsByCode = "iufVVcb";
  const uint32_t code = dtype & 0xFF;
  const uint32_t lanes = dtype >> 16;
  const uint32_t bytes = (dtype >> 8 & 0xFF) * lanes / 8;
  const char kind = code < kKindsByCode.size() && lanes == 1 ? kKindsByCode[code] : 'V';
  const uint32_t fewest = kind == 'c' ? 8 : kind == 'f' ? 2 : 1;
  const uint32_t most = kind == 'c' ? 16 : kind == 'b' ? 1 : 8;
  const bool is_known = std::has_single_bit(bytes) && bytes >= fewest && bytes <= most;
  return (is_known ? kind : 'V') + std::to_string(bytes);
}

// What comes before the elements of a row-major array in this machine's byte order.
inline std::string npy_preamble(uint32_t dtype, std::span<const int64_t> shape) {
  constexpr size_t kDataAlignment = 64;
  std::string text(kNpyMagic);
  text += {'\1', '\0', '\0', '\0'};  // The version, then room for the header's length.
  const size_t header_start = text.size();
  text.append("{'descr': '").append(1, kNpyOwnOrder).append(npy_type(dtype));
  text.append("', 'fortran_order': False, 'shape': (");
  for (const int64_t extent : shape) text.append(std::to_string(extent)).append(", ");
  text.append("), }");
  text.append(kDataAlignment - 1 - text.size() % kDataAlignment, ' ').push_back('\n');
  text[header_start - 2] = static_cast<char>((text.size() - header_start) % 256);
  text[header_start - 1] = static_cast<char>((text.size() - header_start) / 256);
  return text;
}

}  // namespace rondo
