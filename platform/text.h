// The contract for the part "json". libraries/json_tree.cpp parses with cJSON on any system, so a
// port defines only decode_utf16(). The `rondo` program compiles its own copy of both. Any thread.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace rondo::platform {

// Decodes as much of `from` as it can to UTF-8 at the front of `to`, and moves both past that. `to`
// needs three bytes for every two. Returns 0, EILSEQ at half of a surrogate pair, EINVAL at a
// character that the end cuts, or ENOSYS if the system has no converter.
int decode_utf16(bool is_big_endian, std::string_view& from, std::span<char>& to);

enum class JsonKind : uint8_t { kNull, kBool, kNumber, kString, kList, kObject };

struct JsonNode;

struct JsonFields {
  JsonKind kind;
  const char* key;     // Null unless it is a member of an object.
  const char* string;  // Unescaped, if it is a string.
  uint32_t item_count;
  const JsonNode* first_item;
  const JsonNode* next;
};

// 0, ENOMEM, or EINVAL with `stop` at the fault.
int parse_json(std::span<const char> text, JsonNode*& out, const char*& stop);
JsonFields fields_of(const JsonNode& node);
void free_json(JsonNode* root);

}  // namespace rondo::platform
