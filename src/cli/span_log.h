// Finds the span lines in a log that holds anything else too.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "cli/text_reader.h"

namespace rondo::cli {

struct Span {
  uint64_t pid = 0;
  uint64_t tid = 0;
  uint64_t inv = 0;
  uint64_t hid = 0;
  uint64_t depth = 0;
  uint64_t start_ns = 0;
  uint64_t duration_ns = 0;  // Its sum with start_ns does not overflow.
  bool modelled = false;     // Then start_ns is not on the monotonic clock.
  std::string name;          // Decoded, as are the attributes.
  std::vector<std::pair<std::string, std::string>> attributes;

  [[nodiscard]] uint64_t end_ns() const { return start_ns + duration_ns; }

  // The first word of the name: "chip", "host", "pod", "core" or "ext".
  [[nodiscard]] std::string_view level() const;

  // Empty if there is none.
  [[nodiscard]] std::string_view attribute(std::string_view key) const;
};

// Calls `visit` for each span. Returns a warning for each kind of span line that it had to skip.
std::vector<std::string> read_spans(LineReader& lines, const std::function<void(Span&&)>& visit);

}  // namespace rondo::cli
