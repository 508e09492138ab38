#include <iconv.h>

#include <cerrno>

#include "text.h"

namespace rondo::platform {

int decode_utf16(bool is_big_endian, std::string_view& from, std::span<char>& to) {
  iconv_t converter = iconv_open("UTF-8", is_big_endian ? "UTF-16BE" : "UTF-16LE");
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

}  // namespace rondo::platform
