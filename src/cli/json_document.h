// The library's JSON reader, for the program's own formats.
#pragma once

#include <cstdlib>

#include "base/json.h"
#include "cli/failure.h"
#include "cli/system.h"

namespace rondo::cli {

class JsonDocument {
 public:
  JsonDocument(std::string_view bytes, std::string name) : name_(std::move(name)) {
    const Allocator heap({[](void*, size_t size, size_t) { return allocate_aligned(size); },
                          [](void*, void* memory, size_t) { free_aligned(memory); }, nullptr});
    check([&](rondo_error* error) { return document_.parse(heap, bytes, name_.c_str(), error); });
  }

  [[nodiscard]] const json::Value& root() const { return document_.root(); }

 private:
  std::string name_;
  json::Document document_;
};

[[noreturn]] inline void refuse(const json::Value& value, const std::string& message) {
  rondo_error error;
  (void)json::refuse(value, &error, "%s", message.c_str());
  refuse(error.message);
}

template <class T>
T read(const json::Value& value) {
  T out{};
  check([&](rondo_error* error) { return json::read(value, out, error); });
  return out;
}

inline const json::Value& require(const json::Value& object, const char* key) {
  const json::Value* member = nullptr;
  check(json::require, object, key, member);
  return *member;
}

inline void check_object(const json::Value& value, json::Names keys) {
  check([&](rondo_error* error) { return json::check_object(value, keys, error); });
}

inline std::span<const json::Value> read_list(const json::Value& value, size_t limit) {
  check(json::expect, value, json::Kind::kList);
  if (value.item_count > limit) {
    refuse(value, std::string(value.key) + " has " + std::to_string(value.item_count) +
                      " entries; the limit is " + std::to_string(limit));
  }
  return value.items();
}

}  // namespace rondo::cli
