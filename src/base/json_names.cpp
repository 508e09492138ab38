// Keys and other names from a known set, and what to suggest for one that is not in it.
#include <cstdio>

#include "base/json.h"

namespace rondo::json {
namespace {

constexpr size_t kLongestName = 64;

// Case and the choice of separator cost nothing, so "Ring-Heap" is nearest to "ring_heap".
char fold(char c) {
  if (c == '-' || c == ' ') return '_';
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

size_t edit_distance(std::string_view from, std::string_view to) {
  size_t row[kLongestName + 1];
  for (size_t column = 0; column <= to.size(); ++column) row[column] = column;
  for (const char c : from) {
    size_t diagonal = row[0]++;
    for (size_t column = 1; column <= to.size(); ++column) {
      const size_t replaced = diagonal + (fold(c) == fold(to[column - 1]) ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row[to.size()];
}

size_t position_of(std::string_view word, Names names) {
  return static_cast<size_t>(std::ranges::find(names, word) - names.begin());
}

struct Advice {
  Advice(std::string_view word, Names names) {
    if (const char* near = nearest(word, names)) {
      (void)std::snprintf(text, sizeof text, "did you mean %s?", near);
      return;
    }
    const char* lead = "expected one of ";
    for (const char* name : names) {
      const size_t used = std::strlen(text);
      (void)std::snprintf(text + used, sizeof text - used, "%s%s", lead, name);
      lead = ", ";
    }
  }

  char text[256] = "";
};

}  // namespace

const Value* Value::find(std::string_view name) const {
  if (kind != Kind::kObject) return nullptr;
  for (const Value& member : items()) {
    if (name == member.key) return &member;
  }
  return nullptr;
}

const char* nearest(std::string_view word, Names names) {
  const char* best = nullptr;
  size_t best_distance = SIZE_MAX;
  for (const std::string_view name : names) {
    const size_t longer = std::max(word.size(), name.size());
    if (longer > kLongestName) continue;
    const size_t distance = edit_distance(word, name);
    if (distance >= best_distance || 2 * distance > longer + 1) continue;
    best = name.data();
    best_distance = distance;
  }
  return best;
}

Status refuse_key(const Value& member, rondo_error* error, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const Status status = member.source->vrefuse(member.key_offset, error, format, arguments);
  va_end(arguments);
  return status;
}

Status check_object(const Value& value, Names keys, rondo_error* error) {
  RONDO_TRY(expect(value, Kind::kObject, error));
  for (const Value& member : value.items()) {
    if (position_of(member.key, keys) < keys.size()) continue;
    return refuse_key(member, error, "unknown key \"%.80s\"; %s", member.key,
                      Advice(member.key, keys).text);
  }
  return RONDO_OK;
}

Status require(const Value& object, const char* key, const Value*& out, rondo_error* error) {
  out = object.find(key);
  if (out != nullptr) return RONDO_OK;
  (void)refuse(object, error, "the key \"%s\" is missing from this object", key);
  return RONDO_INVALID_ARGUMENT;
}

Status read_choice(const Value& value, Names choices, size_t& out, rondo_error* error) {
  RONDO_TRY(expect(value, Kind::kString, error));
  out = position_of(value.text, choices);
  if (out < choices.size()) return RONDO_OK;
  return refuse(value, error, "%.80s: unknown name \"%.80s\"; %s", value.key, value.text.data(),
                Advice(value.text, choices).text);
}

}  // namespace rondo::json
