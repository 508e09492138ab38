// The report's conclusion, in words: what bounds a run, and what would help.
#pragma once

#include "cli/run_analysis.h"

namespace rondo::cli {

struct Verdict {
  std::string title;
  std::string reason;
};

Verdict judge(const RunRecord& run, const Analysis& analysis);

}  // namespace rondo::cli
