#include "base/json_scan.h"

#include <charconv>

namespace rondo::json {
namespace {

bool is_one_of(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

bool is_number(std::string_view word) {
  const auto take = [&](std::string_view set) {
    const bool found = !word.empty() && is_one_of(word.front(), set);
    if (found) word.remove_prefix(1);
    return found;
  };
  const auto take_digits = [&] {
    const size_t before = word.size();
    while (take("0123456789")) {
    }
    return word.size() < before;
  };
  take("-");
  if (!take("0") && !take_digits()) return false;
  if (take(".") && !take_digits()) return false;
  if (take("eE")) {
    take("+-");
    if (!take_digits()) return false;
  }
  return word.empty();
}

const char* advice_for(std::string_view word) {
  if (word.front() == '/' || word.front() == '#') return "JSON has no comments";
  if (word.front() == '\'' || word.starts_with("\u201C") || word.starts_with("\u2018")) {
    return "strings take straight double quotes";
  }
  if (is_one_of(word.front(), "+-.0123456789")) {
    return "write a number as 12, -0.5 or 1e3, and a size with a unit in quotes";
  }
  return "expected a number, a string in double quotes, true, false or null";
}

class Scanner {
 public:
  Scanner(const Source& source, Vector<Token>& tokens, std::span<char> masked, rondo_error* error)
      : source_(source), text_(source.text()), tokens_(tokens), masked_(masked), error_(error) {}

  Status run() {
    text_.copy(masked_.data(), text_.size());
    while ((at_ = text_.find_first_not_of(" \t\r\n", at_)) != std::string_view::npos) {
      if (depth_ == 0 && !tokens_.empty()) {
        return source_.refuse(at_, error_, "trailing text after the end of the JSON value");
      }
      const size_t start = at_;
      RONDO_TRY(step());
      previous_ = start;
    }
    if (tokens_.empty()) return source_.refuse(0, error_, "the text is empty; expected JSON");
    if (depth_ == 0) return RONDO_OK;
    return source_.refuse(innermost().offset, error_, "this '%c' is never closed",
                          text_[innermost().offset]);
  }

 private:
  Token& innermost() { return tokens_[open_[depth_ - 1]]; }

  Status step() {
    const char c = text_[at_];
    if (is_one_of(c, ",:]}") && depth_ == 0) {
      return source_.refuse(at_, error_, "unexpected '%c'", c);
    }
    if (c == ']' || c == '}') return close();
    if (c != '"' && depth_ > 0 && text_[innermost().offset] == '{' &&
        is_one_of(text_[previous_], "{,")) {
      return source_.refuse(at_, error_, "expected a key in straight double quotes%s",
                            is_one_of(c, "/#") ? "; JSON has no comments" : "");
    }
    if (c == ',' || c == ':') {
      ++at_;
      return RONDO_OK;
    }
    if (!tokens_.push({static_cast<uint32_t>(at_), 0})) return source_.out_of_memory(error_);
    if (c == '[' || c == '{') return open();
    RONDO_TRY(c == '"' ? string() : word());
    tokens_.back().end = static_cast<uint32_t>(at_);
    return RONDO_OK;
  }

  Status open() {
    if (depth_ == kMaxDepth) {
      return source_.refuse(at_, error_, "nesting is deeper than the limit of %u", kMaxDepth);
    }
    open_[depth_++] = tokens_.size() - 1;
    ++at_;
    return RONDO_OK;
  }

  Status close() {
    const char wanted = text_[innermost().offset] == '{' ? '}' : ']';
    if (text_[at_] != wanted) return source_.refuse(at_, error_, "expected '%c'", wanted);
    if (text_[previous_] == ',') {
      return source_.refuse(previous_, error_, "remove the comma before '%c'", wanted);
    }
    innermost().end = static_cast<uint32_t>(++at_);
    --depth_;
    return RONDO_OK;
  }

  Status string() {
    const size_t start = at_++;
    while (at_ < text_.size() && !is_one_of(text_[at_], "\"\r\n")) {
      if (static_cast<unsigned char>(text_[at_]) < ' ') {
        return source_.refuse(at_, error_, "a control character in a string must be escaped");
      }
      if (text_[at_] == '\\') {
        RONDO_TRY(escape());
      } else {
        ++at_;
      }
    }
    if (at_ < text_.size() && text_[at_++] == '"') return RONDO_OK;
    return source_.refuse(start, error_, "this string is never closed");
  }

  // Takes \uXXXX, if that is next.
  bool take_unit(uint32_t& unit) {
    constexpr size_t kLength = 6;
    if (text_.size() - at_ < kLength || text_[at_] != '\\' || text_[at_ + 1] != 'u') return false;
    const char* end = text_.data() + at_ + kLength;
    if (std::from_chars(text_.data() + at_ + 2, end, unit, 16).ptr != end) return false;
    at_ += kLength;
    return true;
  }

  Status escape() {
    const size_t start = at_;
    if (at_ + 1 < text_.size() && is_one_of(text_[at_ + 1], "\"\\/bfnrt")) {
      at_ += 2;
      return RONDO_OK;
    }
    uint32_t unit = 0;
    if (!take_unit(unit)) {
      return source_.refuse(start, error_, R"(unknown escape; a backslash is written \\)");
    }
    if (unit == 0) return source_.refuse(start, error_, R"(a string cannot hold \u0000)");
    if (unit < 0xD800 || unit > 0xDFFF) return RONDO_OK;
    if (unit < 0xDC00 && take_unit(unit) && unit >= 0xDC00 && unit <= 0xDFFF) return RONDO_OK;
    return source_.refuse(start, error_, "this escape is half of a surrogate pair");
  }

  Status word() {
    const size_t start = at_;
    at_ = std::min(text_.find_first_of(" \t\r\n,:[]{}\"", at_), text_.size());
    const std::string_view word(text_.data() + start, at_ - start);
    if (word == "true" || word == "false" || word == "null") return RONDO_OK;
    if (is_number(word)) {
      std::fill_n(&masked_[start], word.size(), ' ');
      masked_[start] = '0';
      return RONDO_OK;
    }
    if (word.starts_with("\u00A0")) {
      return source_.refuse(start, error_, "unexpected no-break space; use a plain space");
    }
    const auto* control = std::ranges::find_if(word, [](unsigned char c) { return c < ' '; });
    if (control != word.end()) {
      return source_.refuse(static_cast<size_t>(control - text_.data()), error_,
                            "unexpected control character 0x%02X", *control);
    }
    return source_.refuse(start, error_, "unexpected %.*s; %s",
                          static_cast<int>(std::min<size_t>(word.size(), 40)), word.data(),
                          advice_for(word));
  }

  const Source& source_;
  std::string_view text_;
  Vector<Token>& tokens_;
  std::span<char> masked_;
  rondo_error* error_;
  size_t at_ = 0;
  size_t previous_ = 0;  // Where the last word or mark began.
  uint32_t depth_ = 0;
  size_t open_[kMaxDepth] = {};  // Tokens of the brackets not yet closed.
};

}  // namespace

Status scan(const Source& source, Vector<Token>& tokens, std::span<char> masked,
            rondo_error* error) {
  return Scanner(source, tokens, masked, error).run();
}

}  // namespace rondo::json
