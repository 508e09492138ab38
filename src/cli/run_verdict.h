// The report's conclusions, in words: what bounds a run, and which ring sizes to use.
#pragma once

#include "cli/run_analysis.h"

namespace rondo::cli {

struct Verdict {
  std::string title;
  std::string reason;
};

Verdict judge(const RunRecord& run, const Analysis& analysis);

// Null for a core that serves every kind.
const char* core_kind_name(uint32_t kind);

// The smallest sizes that block in none of the runs added.
class Advice {
 public:
  void add(const RunSummary& run);

  [[nodiscard]] const RingSizes& sizes() const { return sizes_; }
  [[nodiscard]] std::string basis() const;

  [[nodiscard]] std::string as_json() const;
  [[nodiscard]] std::string as_variables() const;
  [[nodiscard]] std::string as_c() const;

 private:
  RingSizes sizes_{};
  size_t run_count_ = 0;
  bool any_blocked_ = false;
  bool any_failed_ = false;
};

}  // namespace rondo::cli
