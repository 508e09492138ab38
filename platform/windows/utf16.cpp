#include <cerrno>

#include "text.h"
#include "windows/system.h"

namespace rondo::platform {

// A character at a time, since Windows converts neither the other byte order nor a part of a text.
int decode_utf16(bool is_big_endian, std::string_view& from, std::span<char>& to) {
  const auto unit = [&](size_t index) {
    const auto first = static_cast<unsigned char>(from[2 * index]);
    const auto second = static_cast<unsigned char>(from[2 * index + 1]);
    return static_cast<wchar_t>(is_big_endian ? first << 8 | second : second << 8 | first);
  };
  while (!from.empty()) {
    const size_t count = from.size() >= 2 && IS_HIGH_SURROGATE(unit(0)) ? 2 : 1;
    if (from.size() < 2 * count) return EINVAL;
    const wchar_t units[] = {unit(0), unit(count - 1)};
    const int length = WideCharToMultiByte(
        CP_UTF8, WC_ERR_INVALID_CHARS, units, static_cast<int>(count), to.data(),
        static_cast<int>(std::min<size_t>(to.size(), 4)), nullptr, nullptr);
    if (length == 0) return EILSEQ;
    from.remove_prefix(2 * count);
    to = to.subspan(static_cast<size_t>(length));
  }
  return 0;
}

}  // namespace rondo::platform
