#include "cli/text_reader.h"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "cli/failure.h"

namespace rondo::cli {
namespace {

using namespace std::string_view_literals;

constexpr size_t kBlockBytes = size_t{1} << 16;
constexpr size_t kKeptLineBytes = size_t{1} << 20;

bool is_compressed(std::string_view bytes) {
  constexpr std::string_view kSignatures[] = {"\x1F\x8B"sv, "\x28\xB5\x2F\xFD"sv, "\3757zXZ"sv,
                                              "PK\x03\x04"sv};
  return std::ranges::any_of(kSignatures, [&](auto mark) { return bytes.starts_with(mark); });
}

}  // namespace

TextReader::TextReader(std::istream& in, std::string name) : in_(in), name_(std::move(name)) {}

void TextReader::detect_encoding() {
  if (is_compressed(undecoded_)) refuse(name_ + ": it is compressed; unpack it first");
  if (undecoded_.starts_with("\xFF\xFE\0\0"sv) || undecoded_.starts_with("\0\0\xFE\xFF"sv)) {
    refuse(name_ + ": the text is UTF-32; save it as UTF-8 or UTF-16");
  }
  if (undecoded_.starts_with("\xFF\xFE") || undecoded_.starts_with("\xFE\xFF")) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<intptr_t>(converter) == -1) {
      refuse(name_ + ": this system cannot read UTF-16; save the text as UTF-8");
    }
    utf16_.reset(converter);
  }
  while (undecoded_.starts_with("\xEF\xBB\xBF")) undecoded_.erase(0, 3);
}

// Leaves the start of a character that the block has cut for the next block.
void TextReader::convert_utf16(std::string& text) {
  std::string converted(2 * undecoded_.size(), '\0');
  char* from = undecoded_.data();
  char* to = converted.data();
  size_t from_left = undecoded_.size();
  size_t to_left = converted.size();
  while (iconv(utf16_.get(), &from, &from_left, &to, &to_left) == SIZE_MAX && errno == EILSEQ) {
    from += 2;  // Half of a surrogate pair.
    from_left -= 2;
  }
  text.append(converted.data(), to);
  undecoded_.erase(0, undecoded_.size() - from_left);
}

bool TextReader::append_block(std::string& text) {
  const size_t kept = undecoded_.size();
  undecoded_.resize(kept + kBlockBytes);
  in_.read(undecoded_.data() + kept, kBlockBytes);
  if (in_.bad()) refuse("cannot read " + name_ + ": " + std::generic_category().message(errno));
  undecoded_.resize(kept + static_cast<size_t>(in_.gcount()));
  if (undecoded_.size() == kept) return false;
  if (!std::exchange(started_, true)) detect_encoding();
  if (utf16_ != nullptr) {
    convert_utf16(text);
  } else {
    text += undecoded_;
    undecoded_.clear();
  }
  return true;
}

bool LineReader::next(Line& line) {
  size_t end = line_start_;
  for (;;) {
    if (end < text_.size() && std::exchange(after_return_, false) && text_[end] == '\n') {
      line_start_ = ++end;
    }
    while (end < text_.size() && text_[end] != '\n' && text_[end] != '\r') ++end;
    if (end < text_.size()) break;
    if (end - line_start_ > 2 * kKeptLineBytes) line_start_ = end - kKeptLineBytes;
    text_.erase(0, line_start_);
    end -= std::exchange(line_start_, 0);
    if (!append_block(text_)) break;
  }
  line.text = std::string_view(text_).substr(line_start_, end - line_start_);
  line.ended = end < text_.size();
  line.number = ++line_count_;
  after_return_ = line.ended && text_[end] == '\r';
  line_start_ = end + static_cast<size_t>(line.ended);
  return line.ended || !line.text.empty();
}

}  // namespace rondo::cli
