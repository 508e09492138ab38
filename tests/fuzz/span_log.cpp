// Any log can be read, tabulated and drawn. No control byte reaches the terminal, and the timeline
// is JSON.
#include "cli/span_log.h"

#include <algorithm>
#include <cassert>
#include <sstream>

#include "cli/json_document.h"
#include "cli/span_tables.h"
#include "cli/span_timeline.h"
#include "cli/span_tree.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace rondo::cli;
  SpanTables tables({"chip.run", "chip.run.device", "chip.run.orch", "chip.run.sched"});
  SpanTree tree;
  std::vector<Span> spans;
  try {
    std::istringstream log(std::string(data, data + size));
    LineReader lines(log, "f");
    read_spans(lines, [&](Span&& span) {
      tables.add(span);
      tree.add(span);
      spans.push_back(std::move(span));
    });
  } catch (const Failure& failure) {
    assert(std::string_view(failure.what()).starts_with("f: "));
    return 0;
  }

  char* text = nullptr;
  size_t length = 0;
  std::FILE* terminal = open_memstream(&text, &length);
  tables.print(terminal);
  tree.print(terminal);
  (void)std::fclose(terminal);
  assert(std::none_of(text, text + length, [](unsigned char c) { return c < ' ' && c != '\n'; }));
  std::free(text);

  std::string timeline;
  write_timeline(std::move(spans), [&](std::string_view piece) { timeline += piece; });
  // Valid JSON may hold a zero character, but this parser refuses it.
  if (timeline.find("\\u0000") == std::string::npos && timeline.size() <= rondo::json::kMaxBytes) {
    const JsonDocument parsed(timeline, "timeline");
  }
  return 0;
}
