#include "cli/text_quotes.h"

#include <charconv>

#include "cli/text_reader.h"

namespace rondo::cli {
namespace {

constexpr std::string_view kQuotes = "\"'`";

bool is_in_word(std::string_view text, size_t at) {
  return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
}

// Takes `lead` and exactly `count` digits from the front of `text`, if it starts with those.
std::optional<uint32_t> take_code(std::string_view& text, std::string_view lead, size_t count,
                                  int base) {
  if (!text.starts_with(lead) || text.size() < lead.size() + count) return std::nullopt;
  const char* digits = text.data() + lead.size();
  uint32_t code = 0;
  if (std::from_chars(digits, digits + count, code, base).ptr != digits + count)
    return std::nullopt;
  text.remove_prefix(lead.size() + count);
  return code;
}

// Undoes the escape that `text` starts with. False if it knows none there.
bool take_escape(std::string_view& text, std::string& out) {
  std::string units;
  while (const auto unit = take_code(text, "\\u", 4, 16)) {
    units += {static_cast<char>(*unit >> 8U), static_cast<char>(*unit)};
  }
  if (!units.empty()) return append_utf16(Encoding::kUtf16Big, units, out);

  auto byte = take_code(text, "\\x", 2, 16);
  if (!byte) byte = take_code(text, "\\", 3, 8);
  if (byte) {
    out += static_cast<char>(*byte);
    return true;
  }
  constexpr std::string_view kLetters = "nrte\\/\"'`";
  constexpr std::string_view kMeanings = "\n\r\t\033\\/\"'`";
  const size_t letter = text.size() < 2 ? kLetters.npos : kLetters.find(text[1]);
  if (letter == kLetters.npos) return false;
  out += kMeanings[letter];
  text.remove_prefix(2);
  return true;
}

}  // namespace

std::string QuotedText::unescaped() const {
  std::string text;
  for (std::string_view rest = content; !rest.empty();) {
    if (rest.front() == '\\' && take_escape(rest, text)) continue;
    const bool is_doubled = rest.size() > 1 && rest[0] == quote && rest[1] == quote;
    text += rest.substr(0, 1);
    rest = rest.substr(std::min<size_t>(rest.size(), is_doubled ? 2 : 1));
  }
  return text;
}

// The apostrophe of "don't" opens nothing, but that of Python's b'...' does.
bool QuoteFinder::opens_at(size_t at) const {
  if (kQuotes.find(line_[at]) == kQuotes.npos) return false;
  if (never_closed_.find(line_[at]) != std::string::npos) return false;
  return !is_in_word(line_, at - 1) || (line_[at - 1] == 'b' && !is_in_word(line_, at - 2));
}

size_t QuoteFinder::closing_quote(size_t opening) const {
  const char quote = line_[opening];
  for (size_t at = opening + 1; at < line_.size(); ++at) {
    const bool is_doubled = line_[at] == quote && line_.substr(at + 1).starts_with(quote);
    if (line_[at] == '\\' || is_doubled) {
      ++at;
    } else if (line_[at] == quote && !is_in_word(line_, at + 1)) {
      return at;
    }
  }
  return line_.size();
}

std::optional<QuotedText> QuoteFinder::find(size_t from, size_t before) {
  for (size_t at = from; at < std::min(before, line_.size()); ++at) {
    if (!opens_at(at)) continue;
    const size_t end = closing_quote(at);
    const bool closed = end < line_.size();
    if (closed || !whole_) return QuotedText{line_.substr(at + 1, end - at - 1), line_[at], closed};
    never_closed_ += line_[at];
  }
  return std::nullopt;
}

}  // namespace rondo::cli
