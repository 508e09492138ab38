// Collecting what diagnostics write. Records are taken a line at a time, as the formats allow.
#pragma once

#include <rondo/rondo.h>

#include <string>
#include <vector>

namespace harness {

using Lines = std::vector<std::string>;

// Those that have `part` in them.
Lines having(const Lines& lines, const std::string& part);

// What follows the first `key` in `text`, up to a space, a comma or a closing bracket.
std::string value_after(const std::string& text, const std::string& key);
uint64_t number_after(const std::string& text, const std::string& key);

// The process's spans, for as long as it lasts.
class SpanLog {
 public:
  SpanLog();
  SpanLog(const SpanLog&) = delete;
  ~SpanLog();

  Lines lines;
};

// A temporary output_prefix.
class Traces {
 public:
  Traces();
  Traces(const Traces&) = delete;
  ~Traces();

  rondo_call_config config(uint32_t diagnostics, rondo_call_config base = {}) const;
  const std::string& prefix() const { return prefix_; }

  // These are of the latest run. A missing file reads as empty.
  std::string path(const std::string& name) const;
  std::string text(const std::string& name) const;
  Lines lines(const std::string& name, const std::string& part = "") const;
  rondo_runtime_env needed() const;
  uint64_t ring_stalls() const;  // All but those of rondo_wait().

 private:
  std::string prefix_;
};

}  // namespace harness
