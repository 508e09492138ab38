// Any run.json, swimlane.json and deps.json, with zero bytes between them, are refused by name or
// give data that cannot end the page's script element.
#include <cassert>
#include <sstream>

#include "cli/failure.h"
#include "cli/report_page.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace rondo::cli;
  std::istringstream input(std::string(data, data + size));
  std::istringstream files[3];
  for (std::istringstream& file : files) {
    std::string text;
    std::getline(input, text, '\0');
    file.str(text);
  }
  TextReader run_json(files[0], "f");
  TextReader swimlane(files[1], "f");
  TextReader deps(files[2], "f");
  Report report;
  try {
    const RunSummary summary = read_summary(run_json);
    if (summary.task_count > 10'000) return 0;  // Only slower.
    report.advice.add(summary);
    report.run = read_record(summary, &swimlane, files[2].str().empty() ? nullptr : &deps);
  } catch (const Failure& failure) {
    assert(failure.exit_code() == kBadInput && std::string_view(failure.what()).starts_with("f:"));
    return 0;
  }
  report.analysis = analyse(report.run);
  assert(report.analysis.bound_ns[kByRing] <= report.run.duration_ns);
  assert(page_data(report).find('<') == std::string::npos);
  return 0;
}
