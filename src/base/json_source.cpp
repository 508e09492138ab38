#include "base/json_source.h"

#include <bit>

namespace rondo::json {
namespace {

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80; }

size_t encoded_length(uint32_t code_point) {
  return 1 + size_t{code_point >= 0x80} + size_t{code_point >= 0x800} +
         size_t{code_point >= 0x10000};
}

bool is_surrogate(uint32_t code_point) { return code_point >= 0xD800 && code_point <= 0xDFFF; }

}  // namespace

size_t utf8_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto length = static_cast<size_t>(std::countl_one(lead));
  if (length == 0) return 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  uint32_t code_point = lead & (0x7FU >> length);
  for (size_t at = 1; at < length; ++at) {
    if (!is_continuation(text[at])) return 0;
    code_point = code_point << 6U | (static_cast<unsigned char>(text[at]) & 0x3FU);
  }
  const bool assignable = code_point <= 0x10FFFF && !is_surrogate(code_point);
  return assignable && encoded_length(code_point) == length ? length : 0;
}

Status Source::decode(const Allocator& allocator, std::string_view bytes, const char* name,
                      rondo_error* error) {
  name_ = name;
  size_ = 0;
  if (bytes.size() > kMaxBytes) {
    return refuse(0, error, "the text is larger than the limit of %zu bytes", kMaxBytes);
  }
  const Encoding encoding = take_encoding(bytes);
  if (encoding == Encoding::kUtf32) {
    return refuse(0, error, "the text is UTF-32; save it as UTF-8 or UTF-16");
  }
  // Two bytes of UTF-16 become at most three of UTF-8.
  if (!text_.reserve(allocator, bytes.size() + bytes.size() / 2 + 1)) return out_of_memory(error);
  return encoding == Encoding::kUtf8 ? copy_utf8(bytes, error) : copy_utf16(bytes, encoding, error);
}

Status Source::copy_utf8(std::string_view bytes, rondo_error* error) {
  while (!bytes.empty()) {
    const size_t length = utf8_length(bytes);
    if (length == 0) {
      return refuse(size_, error, "byte 0x%02X is not UTF-8; save the text as UTF-8 or UTF-16",
                    static_cast<unsigned char>(bytes.front()));
    }
    size_ += bytes.copy(text_.data() + size_, length);
    bytes.remove_prefix(length);
  }
  return RONDO_OK;
}

Status Source::copy_utf16(std::string_view bytes, Encoding encoding, rondo_error* error) {
  std::span<char> room(text_.data(), text_.size());
  const int failure = decode_utf16(encoding, bytes, room);
  size_ = text_.size() - room.size();
  if (failure == 0) return RONDO_OK;
  return refuse(size_, error, "%s",
                failure == EILSEQ   ? "the UTF-16 text has half of a surrogate pair"
                : failure == EINVAL ? "the UTF-16 text ends in half a character"
                                    : "this system cannot read UTF-16; save the text as UTF-8");
}

Status Source::vrefuse(size_t offset, rondo_error* error, const char* format,
                       va_list arguments) const {
  size_t line = 1;
  size_t column = 1;
  char previous = 0;
  for (size_t at = 0; at < std::min(offset, size_); previous = text_[at++]) {
    if (text_[at] == '\r' || text_[at] == '\n') {
      line += previous == '\r' && text_[at] == '\n' ? 0 : 1;
      column = 1;
    } else if (!is_continuation(text_[at])) {
      ++column;
    }
  }
  // A long path must not crowd the cause out of the message.
  constexpr size_t kLongestName = 200;
  const size_t length = std::strlen(name_);
  const size_t cut = length - std::min(length, kLongestName);
  return prefix(error, vfail(error, RONDO_INVALID_ARGUMENT, format, arguments),
                "%s%s:%zu:%zu: ", cut == 0 ? "" : "...", name_ + cut, line, column);
}

Status Source::refuse(size_t offset, rondo_error* error, const char* format, ...) const {
  va_list arguments;
  va_start(arguments, format);
  const Status status = vrefuse(offset, error, format, arguments);
  va_end(arguments);
  return status;
}

Status Source::out_of_memory(rondo_error* error) const {
  return fail(error, RONDO_OUT_OF_MEMORY, "out of memory while reading %s", name_);
}

}  // namespace rondo::json
