// The page of `rondo report`: the files in page/, around the run as JSON.
#pragma once

#include "cli/ring_advice.h"
#include "cli/run_verdict.h"

namespace rondo::cli {

// Defined by page/embed.cmake.
extern const char* const kPageBeforeData;
extern const char* const kPageAfterData;

struct Report {
  std::string run_name;
  std::vector<std::string> notes;
  RunRecord run;
  Analysis analysis;
  Advice advice;
};

// The Report type of page/model.js. It holds no '<'.
std::string page_data(const Report& report);

}  // namespace rondo::cli
