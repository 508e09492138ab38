// Which ring sizes to use, and what to mind when using them.
#pragma once

#include "cli/run_record.h"

namespace rondo::cli {

// The smallest sizes that block in none of the runs added.
class Advice {
 public:
  void add(const RunSummary& run);

  [[nodiscard]] const RingSizes& sizes() const { return sizes_; }
  [[nodiscard]] std::string basis() const;
  [[nodiscard]] std::vector<std::string> warnings() const;

  [[nodiscard]] std::string as_json() const;
  [[nodiscard]] std::string as_variables() const;
  [[nodiscard]] std::string as_c() const;

 private:
  RingSizes sizes_{};
  std::array<bool, RONDO_RING_COUNT> exhausted_{};
  size_t run_count_ = 0;
  bool any_blocked_ = false;
  bool any_failed_ = false;
  bool any_incomplete_ = false;
  bool any_grows_ = false;
};

}  // namespace rondo::cli
