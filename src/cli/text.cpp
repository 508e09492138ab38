#include "cli/text.h"

#include "base/json_writer.h"

namespace rondo::cli {

std::string printable(std::string_view text) {
  constexpr std::string_view kHex = "0123456789ABCDEF";
  std::string shown;
  while (!text.empty()) {
    const size_t length = json::utf8_length(text);
    const auto byte = static_cast<unsigned char>(text.front());
    const bool is_c1 = length == 2 && byte == 0xC2 && static_cast<unsigned char>(text[1]) < 0xA0;
    if (length == 0 || byte < ' ' || byte == 0x7F || is_c1) {
      shown += {'%', kHex[byte / 16], kHex[byte % 16]};
      text.remove_prefix(1);
    } else {
      shown += text.substr(0, length);
      text.remove_prefix(length);
    }
  }
  return shown;
}

std::string json_string(std::string_view text) {
  std::string quoted(json::Writer({}).string(text).length(), '\0');
  json::Writer(quoted).string(text);
  std::string safe;
  for (const char c : quoted) safe += c == '<' ? "\\u003c" : std::string_view(&c, 1);
  return safe;
}

std::string counted(size_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

}  // namespace rondo::cli
