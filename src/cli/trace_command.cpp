#include <rondo/rondo.h>

#include <iostream>

#include "cli/command.h"
#include "cli/failure.h"
#include "cli/files.h"
#include "cli/span_tables.h"
#include "cli/span_timeline.h"
#include "cli/span_tree.h"
#include "cli/text.h"

namespace rondo::cli {
namespace {

void read_log(const std::string& operand, const std::function<void(Span&&)>& visit) {
  const bool piped = operand == "-";
  std::ifstream file = piped ? std::ifstream() : open_input(operand);
  LineReader lines(piped ? std::cin : file, piped ? "standard input" : operand);
  for (const std::string& warning : read_spans(lines, visit)) warn(warning);
}

void save_timeline(std::vector<Span> spans, StagedFile& file) {
  std::string pending;
  write_timeline(std::move(spans), [&](std::string_view text) {
    pending += text;
    if (pending.size() > size_t{1} << 16) file.write(std::exchange(pending, {}));
  });
  file.write(pending);
  file.commit();
}

void run_trace(const Arguments& arguments) {
  const bool wants_tree = arguments.find("tree") != nullptr;
  const char* timeline = arguments.find("perfetto");
  if (timeline != nullptr)
    check_output(timeline, {arguments.operands.begin(), arguments.operands.end()});

  SpanTables tables({rondo_span_name("host"), rondo_span_name("device"), rondo_span_name("orch"),
                     rondo_span_name("sched")});
  SpanTree tree;
  std::vector<Span> spans;
  size_t span_count = 0;
  for (const std::string& operand : arguments.operands) {
    read_log(operand, [&](Span&& span) {
      ++span_count;
      wants_tree ? tree.add(span) : tables.add(span);
      if (timeline != nullptr) spans.push_back(std::move(span));
    });
  }
  if (span_count == 0) {
    refuse("no spans found; run the program with RONDO_TRACE=spans, and keep its standard error");
  }

  if (timeline != nullptr) {
    StagedFile file(timeline);
    save_timeline(std::move(spans), file);
  }
  if (wants_tree) return tree.print(stdout);
  tables.print(stdout);
  if (tables.empty()) warn("no run among " + counted(span_count, "span") + "; see --tree");
}

constexpr Option kTraceOptions[] = {
    {"tree", nullptr, "Show how each run's spans nest, in place of the tables"},
    {"perfetto", "FILE", "Also write a timeline of all processes, as Chrome trace JSON"},
};

}  // namespace

const Command kTraceCommand{"trace",
                            "LOG...",
                            1,
                            SIZE_MAX,
                            "Tabulate the runs in a log with spans; - is standard input",
                            kTraceOptions,
                            run_trace};

}  // namespace rondo::cli
