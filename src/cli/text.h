// Users' text, made harmless for where it is shown.
#pragma once

#include <string>
#include <string_view>

namespace rondo::cli {

// For a terminal: control characters, and bytes that are not UTF-8, become %XX.
std::string printable(std::string_view text);

// A JSON string with its quotes. It holds no '<', so it can stand inside a script element.
std::string json_string(std::string_view text);

// "1 span", "2 spans".
std::string counted(size_t count, std::string_view noun);

}  // namespace rondo::cli
