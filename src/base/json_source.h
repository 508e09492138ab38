// The text of a JSON input: its encoding, its limits, and places in it.
#pragma once

#include <string_view>

#include "base/array.h"
#include "base/status.h"
#include "base/text_encoding.h"

namespace rondo::json {

constexpr size_t kMaxBytes = size_t{1} << 20;
constexpr uint32_t kMaxDepth = 32;

// Bytes in the well-formed UTF-8 character that `text` starts with, or 0.
size_t utf8_length(std::string_view text);

class Source {
 public:
  Status decode(const Allocator& allocator, std::string_view bytes, const char* name,
                rondo_error* error);

  // UTF-8, with no byte-order mark.
  [[nodiscard]] std::string_view text() const { return {text_.data(), size_}; }

  // Lines and columns count from 1, and columns count characters.
  [[gnu::cold, gnu::format(printf, 4, 5)]] Status refuse(size_t offset, rondo_error* error,
                                                         const char* format, ...) const;
  [[gnu::cold, gnu::format(printf, 4, 0)]] Status vrefuse(size_t offset, rondo_error* error,
                                                          const char* format,
                                                          va_list arguments) const;
  [[gnu::cold]] Status out_of_memory(rondo_error* error) const;

 private:
  Status copy_utf8(std::string_view bytes, rondo_error* error);
  Status copy_utf16(std::string_view bytes, Encoding encoding, rondo_error* error);

  const char* name_ = "";
  Array<char> text_;
  size_t size_ = 0;
};

}  // namespace rondo::json
