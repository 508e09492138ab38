// The one reader of JSON input: strict, exact to 64 bits, and blind to the process locale.
//
// A Document owns a tree of Values. Every refusal is RONDO_INVALID_ARGUMENT, and its message starts
// with "name:line:column: ". Only json.cpp calls cJSON, so a static link that parses no JSON does
// not need that library.
//
//   json::Document document;
//   RONDO_TRY(document.parse(allocator, text, "options", error));
//   RONDO_TRY(json::check_object(document.root(), {"seed", "check"}, error));
//   if (const auto* seed = document.root().find("seed")) RONDO_TRY(json::read(*seed, out, error));
#pragma once

#include <initializer_list>
#include <span>
#include <string_view>

#include "base/array.h"
#include "base/json_source.h"
#include "base/status.h"
#include "text.h"

namespace rondo {

// The answer of a build without the part.
inline Status refuse_json(rondo_error* error) {
  return fail(error, RONDO_UNSUPPORTED, "this build reads and writes no JSON");
}

}  // namespace rondo

namespace rondo::json {

using Kind = platform::JsonKind;

struct Value {
  Kind kind = Kind::kNull;
  const char* key = "";   // The member's name; an item of a list has the list's.
  std::string_view text;  // A string's content, which is terminated; else the value as written.
  const Value* first_item = nullptr;
  uint32_t item_count = 0;
  uint32_t key_offset = 0;  // Offsets are into source->text().
  uint32_t offset = 0;
  const Source* source = nullptr;

  // A list's items, or an object's members, in the order written.
  [[nodiscard]] std::span<const Value> items() const { return {first_item, item_count}; }

  // An object's member of exactly this name, or null.
  [[nodiscard]] const Value* find(std::string_view name) const;
};

class Document {
 public:
  Document() = default;
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  // Copies `bytes`: UTF-8 or UTF-16, with or without a byte-order mark. `name` is for messages, and
  // must outlive the document. It can also fail with RONDO_OUT_OF_MEMORY.
  Status parse(const Allocator& allocator, std::string_view bytes, const char* name,
               rondo_error* error);

  [[nodiscard]] const Value& root() const { return values_[0]; }

 private:
  Source source_;
  Array<Value> values_;
  Array<char> strings_;
};

// Refuses `value`, or its key, at its place in the text.
[[gnu::cold, gnu::format(printf, 3, 4)]] Status refuse(const Value& value, rondo_error* error,
                                                       const char* format, ...);
[[gnu::cold, gnu::format(printf, 3, 4)]] Status refuse_key(const Value& member, rondo_error* error,
                                                           const char* format, ...);

Status expect(const Value& value, Kind kind, rondo_error* error);

// A whole number may be written 128, 128.0 or 1.28e2; a fraction is refused.
Status read(const Value& value, uint64_t& out, rondo_error* error);
Status read(const Value& value, uint32_t& out, rondo_error* error);
Status read(const Value& value, int64_t& out, rondo_error* error);
Status read(const Value& value, double& out, rondo_error* error);
Status read(const Value& value, bool& out, rondo_error* error);
Status read(const Value& value, const char*& out, rondo_error* error);  // The document owns it.

// A list of task or run scalars: integers of either sign as themselves, and fractions as the bits
// of a double. 2.0 could be either, so it is written 2 or {"f64": 2.0}.
Status read_scalars(const Value& list, std::span<uint64_t> out, uint32_t& count,
                    rondo_error* error);

using Names = std::span<const char* const>;

// Refuses anything but an object whose keys are all among `keys`, and suggests the nearest.
Status check_object(const Value& value, Names keys, rondo_error* error);
inline Status check_object(const Value& value, std::initializer_list<const char*> keys,
                           rondo_error* error) {
  return check_object(value, Names(keys.begin(), keys.size()), error);
}

// The member `key`, or a refusal that says it is missing.
Status require(const Value& object, const char* key, const Value*& out, rondo_error* error);

// The position of a string among `choices`.
Status read_choice(const Value& value, Names choices, size_t& out, rondo_error* error);

// The name that `word` is most likely a slip for, or null if none is close.
const char* nearest(std::string_view word, Names names);

// Refuses a non-object, and a "version" above `newest`. Call it before check_object, so that a
// newer file is not blamed for its new keys.
Status check_version(const Value& object, uint64_t newest, rondo_error* error);

}  // namespace rondo::json
