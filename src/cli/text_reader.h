// Reads a text of any size in bounded memory, by blocks or by lines.
#pragma once

#include <iconv.h>

#include <cstdint>
#include <istream>
#include <memory>
#include <string>
#include <string_view>

namespace rondo::cli {

// Takes UTF-8, or UTF-16 with a byte-order mark, and gives UTF-8.
class TextReader {
 public:
  // `name` is for messages.
  TextReader(std::istream& in, std::string name);

  // False at the end.
  bool append_block(std::string& text);

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  void detect_encoding();
  void convert_utf16(std::string& text);

  std::istream& in_;
  std::string name_;
  std::unique_ptr<void, int (*)(iconv_t)> utf16_{nullptr, iconv_close};
  std::string undecoded_;
  bool started_ = false;
};

struct Line {
  // Without its ending, and valid until the next is read. Of a line of megabytes, only the end.
  std::string_view text;
  uint64_t number = 0;
  bool ended = false;  // False for a last line that may have been cut.
};

// Lines end in LF, CRLF or CR.
class LineReader : public TextReader {
 public:
  using TextReader::TextReader;

  bool next(Line& line);

 private:
  std::string text_;
  size_t line_start_ = 0;
  uint64_t line_count_ = 0;
  bool after_return_ = false;
};

}  // namespace rondo::cli
