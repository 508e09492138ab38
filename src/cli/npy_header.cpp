#include "cli/npy_header.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "cli/failure.h"

namespace rondo::cli {
namespace {

constexpr char kForeignOrder = kNpyOwnOrder == '<' ? '>' : '<';

class Parser {
 public:
  Parser(std::string_view text, const std::string& name) : rest_(text), name_(name) {}

  NpyHeader parse() {
    std::set<std::string> seen;
    expect("{");
    while (!take("}")) {
      const std::string key = quoted();
      if (!seen.insert(key).second) malformed("each key once");
      expect(":");
      if (key == "descr") {
        read_descr();
      } else if (key == "shape") {
        read_shape();
      } else if (key == "fortran_order") {
        header_.fortran_order = take("True");
        if (!header_.fortran_order) expect("False");
      } else {
        malformed("only descr, fortran_order and shape");
      }
      if (!take(",") && !rest_.starts_with('}')) malformed("',' or '}'");
    }
    skip_blanks();
    if (!rest_.empty()) malformed("nothing after '}'");
    if (seen.size() != 3) malformed("descr, fortran_order and shape");
    return header_;
  }

 private:
  [[noreturn]] void malformed(const std::string& wanted) const {
    refuse(name_ + ": the .npy header is malformed: expected " + wanted);
  }

  void skip_blanks() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool take(std::string_view word) {
    skip_blanks();
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  void expect(const std::string& word) {
    if (!take(word)) malformed(word);
  }

  std::string quoted() {
    const char* quote = take("\"") ? "\"" : "'";
    if (*quote == '\'') expect(quote);
    const auto* end = std::find_if(rest_.begin(), rest_.end(),
                                   [&](char c) { return c == *quote || c < ' ' || c > '~'; });
    std::string text(rest_.begin(), end);
    rest_.remove_prefix(text.size());
    expect(quote);
    return text;
  }

  void read_descr() {
    if (take("[")) refuse(name_ + ": structured arrays are not supported; save each field alone");
    const std::string descr = quoted();
    const std::string code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
    if (code.starts_with('O')) {
      refuse(name_ + ": object arrays hold pickled Python objects; save a numeric array");
    }
    header_.foreign_byte_order = descr.starts_with(kForeignOrder);
    for (const Dtype& dtype : all_dtypes()) {
      if (code == npy_type(dtype.code) || descr == dtype.numpy_name) header_.dtype = &dtype;
    }
    if (header_.dtype != nullptr) return;
    refuse(name_ + ": dtype '" + descr.substr(0, 40) +
           "' is not supported; use bool, bfloat16, or integers, floats or complex of up to 64 "
           "bits a part");
  }

  void read_shape() {
    expect("(");
    while (!take(")")) {
      int64_t extent = 0;
      const auto [end, failure] =
          std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (failure != std::errc() || extent < 0) malformed("an extent in shape");
      rest_.remove_prefix(static_cast<size_t>(end - rest_.data()));
      take("L");  // Python 2's long.
      header_.shape.push_back(extent);
      if (!take(",") && !rest_.starts_with(')')) malformed("',' or ')' in shape");
    }
    if (header_.shape.size() > RONDO_MAX_DIMS) {
      refuse(name_ + ": the array has " + std::to_string(header_.shape.size()) +
             " dimensions; the limit is " + std::to_string(RONDO_MAX_DIMS));
    }
  }

  std::string_view rest_;
  const std::string& name_;
  NpyHeader header_;
};

}  // namespace

NpyHeader parse_npy_header(std::string_view text, const std::string& name) {
  return Parser(text, name).parse();
}

}  // namespace rondo::cli
