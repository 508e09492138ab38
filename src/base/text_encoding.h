// Tells how a text is encoded, and turns UTF-16 into UTF-8.
#pragma once

#include <cerrno>
#include <cstdint>
#include <span>
#include <string_view>

#include "text.h"

namespace rondo {

enum class Encoding : uint8_t { kUtf8, kUtf16Little, kUtf16Big, kUtf32 };

// Removes the byte-order mark from the start of a text. One without a mark is taken for UTF-16 if
// every other byte of its first four is zero, as in ASCII characters.
inline Encoding take_encoding(std::string_view& bytes) {
  using namespace std::string_view_literals;
  const auto take = [&](std::string_view mark) {
    const bool is_there = bytes.starts_with(mark);
    if (is_there) bytes.remove_prefix(mark.size());
    return is_there;
  };
  if (take("\xFF\xFE\0\0"sv) || take("\0\0\xFE\xFF"sv)) return Encoding::kUtf32;
  if (take("\xFF\xFE")) return Encoding::kUtf16Little;
  if (take("\xFE\xFF")) return Encoding::kUtf16Big;
  if (bytes.size() >= 4 && (bytes[0] == 0) != (bytes[1] == 0) &&
      (bytes[0] == 0) == (bytes[2] == 0) && (bytes[1] == 0) == (bytes[3] == 0)) {
    return bytes[0] == 0 ? Encoding::kUtf16Big : Encoding::kUtf16Little;
  }
  while (take("\xEF\xBB\xBF")) {
  }
  return Encoding::kUtf8;
}

inline int decode_utf16(Encoding encoding, std::string_view& from, std::span<char>& to) {
  return platform::decode_utf16(encoding == Encoding::kUtf16Big, from, to);
}

}  // namespace rondo
