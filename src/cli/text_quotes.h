// Finds the quoted strings in a line of a log, as JSON, logfmt, CSV, shells and Python write them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rondo::cli {

struct QuotedText {
  std::string_view content;  // Between the quotes, or up to the end of a line that was cut.
  char quote;
  bool closed;

  // With its escapes undone, so it may hold line endings.
  [[nodiscard]] std::string unescaped() const;
};

class QuoteFinder {
 public:
  // In a line that is `whole`, a quote that nothing closes is an ordinary character.
  QuoteFinder(std::string_view line, bool whole) : line_(line), whole_(whole) {}

  // The first string that opens in [from, before).
  std::optional<QuotedText> find(size_t from, size_t before);

 private:
  [[nodiscard]] bool opens_at(size_t at) const;
  [[nodiscard]] size_t closing_quote(size_t opening) const;

  std::string_view line_;
  bool whole_;
  std::string never_closed_;  // Those quotes are not searched for again.
};

}  // namespace rondo::cli
