// Tells how a text is encoded, and turns UTF-16 into UTF-8.
#pragma once

#include <iconv.h>

#include <cerrno>
#include <cstdint>
#include <span>
#include <string_view>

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

// Decodes as much of `from` as it can to the front of `to`, and moves both past that. `to` needs
// three bytes for every two. Returns 0, EILSEQ at half of a surrogate pair, EINVAL at a character
// that the end cuts, or ENOSYS if the C library has no converter.
inline int decode_utf16(Encoding encoding, std::string_view& from, std::span<char>& to) {
  iconv_t converter =
      iconv_open("UTF-8", encoding == Encoding::kUtf16Big ? "UTF-16BE" : "UTF-16LE");
  if (reinterpret_cast<intptr_t>(converter) == -1) return ENOSYS;
  char* in = const_cast<char*>(from.data());  // iconv does not write to it.
  char* out = to.data();
  size_t in_left = from.size();
  size_t out_left = to.size();
  const int failure = iconv(converter, &in, &in_left, &out, &out_left) == SIZE_MAX ? errno : 0;
  iconv_close(converter);
  from = {in, in_left};
  to = {out, out_left};
  return failure;
}

}  // namespace rondo
