// Writes JSON into a caller's buffer. cJSON's printer is of no use here: it rounds large integers
// and follows the process locale.
#pragma once

#include <charconv>
#include <span>
#include <string_view>

#include "base/json_source.h"

namespace rondo::json {

// Counts what does not fit, as snprintf does. It adds no terminator.
class Writer {
 public:
  explicit Writer(std::span<char> buffer) : buffer_(buffer) {}

  Writer& raw(std::string_view text) {
    for (const char c : text) {
      if (length_ < buffer_.size()) buffer_[length_] = c;
      ++length_;
    }
    return *this;
  }

  template <class Integer>
  Writer& number(Integer value) {
    char digits[24];
    return raw({digits, std::to_chars(digits, digits + sizeof digits, value).ptr});
  }

  // Quoted and escaped. A byte that is not UTF-8 becomes U+FFFD.
  Writer& string(std::string_view text) {
    constexpr std::string_view kHex = "0123456789abcdef";
    raw("\"");
    while (!text.empty()) {
      const auto byte = static_cast<unsigned char>(text.front());
      const size_t length = utf8_length(text);
      if (byte == '"' || byte == '\\') raw("\\");
      if (byte < ' ') {
        raw("\\u00").raw({&kHex[byte / 16], 1}).raw({&kHex[byte % 16], 1});
      } else {
        raw(length == 0 ? "\\ufffd" : std::string_view(text.data(), length));
      }
      text.remove_prefix(std::max<size_t>(length, 1));
    }
    return raw("\"");
  }

  [[nodiscard]] size_t length() const { return length_; }

 private:
  std::span<char> buffer_;
  size_t length_ = 0;
};

}  // namespace rondo::json
