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

bool append_utf16(Encoding encoding, std::string& units, std::string& text) {
  std::string converted(2 * units.size(), '\0');
  std::string_view from = units;
  std::span<char> to = converted;
  int failure = 0;
  while ((failure = decode_utf16(encoding, from, to)) == EILSEQ) from.remove_prefix(2);
  text.append(converted.data(), to.data());
  units.erase(0, units.size() - from.size());
  return failure != ENOSYS;
}

TextReader::TextReader(std::istream& in, std::string name) : in_(in), name_(std::move(name)) {}

void TextReader::detect_encoding() {
  if (is_compressed(undecoded_)) refuse(name_ + ": it is compressed; unpack it first");
  std::string_view rest = undecoded_;
  encoding_ = take_encoding(rest);
  if (encoding_ == Encoding::kUtf32) {
    refuse(name_ + ": the text is UTF-32; save it as UTF-8 or UTF-16");
  }
  undecoded_.erase(0, undecoded_.size() - rest.size());
}

bool TextReader::append_block(std::string& text) {
  const size_t kept = undecoded_.size();
  undecoded_.resize(kept + kBlockBytes);
  in_.read(undecoded_.data() + kept, kBlockBytes);
  if (in_.bad()) refuse("cannot read " + name_ + ": " + std::generic_category().message(errno));
  undecoded_.resize(kept + static_cast<size_t>(in_.gcount()));
  if (undecoded_.size() == kept) return false;
  if (!std::exchange(started_, true)) detect_encoding();
  if (encoding_ == Encoding::kUtf8) {
    text += undecoded_;
    undecoded_.clear();
  } else if (!append_utf16(encoding_, undecoded_, text)) {
    refuse(name_ + ": this system cannot read UTF-16; save the text as UTF-8");
  }
  return true;
}

bool LineReader::next(Line& line, std::string_view wanted) {
  size_t end = line_start_;
  bool keeps_all = false;
  for (;;) {
    if (end < text_.size() && std::exchange(after_return_, false) && text_[end] == '\n') {
      line_start_ = ++end;
    }
    while (end < text_.size() && text_[end] != '\n' && text_[end] != '\r') ++end;
    if (end < text_.size()) break;
    if (!keeps_all && end - line_start_ > 2 * kKeptLineBytes) {
      keeps_all = text_.find(wanted, line_start_) != std::string::npos;
      if (!keeps_all) line_start_ = end - kKeptLineBytes;
    }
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
