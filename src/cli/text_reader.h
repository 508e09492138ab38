// Reads a text of any size in bounded memory, by blocks or by lines.
#pragma once

#include <cstdint>
#include <istream>
#include <string>
#include <string_view>

#include "base/text_encoding.h"

namespace rondo::cli {

// Moves `units` to the end of `text` as UTF-8. It drops halves of surrogate pairs, and leaves a
// last character that is cut. False if the C library has no converter.
bool append_utf16(Encoding encoding, std::string& units, std::string& text);

// Takes UTF-8 or UTF-16, and gives UTF-8.
class TextReader {
 public:
  // `name` is for messages.
  TextReader(std::istream& in, std::string name);

  // False at the end.
  bool append_block(std::string& text);

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  void detect_encoding();

  std::istream& in_;
  std::string name_;
  Encoding encoding_ = Encoding::kUtf8;
  bool started_ = false;
  std::string undecoded_;
};

struct Line {
  // Without its ending, and valid until the next is read.
  std::string_view text;
  uint64_t number = 0;
  bool ended = false;  // False for a last line that may have been cut.
};

// Lines end in LF, CRLF or CR.
class LineReader : public TextReader {
 public:
  using TextReader::TextReader;

  // Of a line of megabytes it gives only the end, unless the rest holds `wanted`.
  bool next(Line& line, std::string_view wanted);

 private:
  std::string text_;
  size_t line_start_ = 0;
  uint64_t line_count_ = 0;
  bool after_return_ = false;
};

}  // namespace rondo::cli
