#include <algorithm>
#include <cstdio>
#include <optional>

#include "cli/command.h"
#include "cli/failure.h"
#include "cli/files.h"
#include "cli/report_page.h"
#include "cli/system.h"
#include "cli/text.h"

namespace rondo::cli {
namespace {

class InputFile {
 public:
  explicit InputFile(const Path& path) {
    if (exists(path)) text_.emplace(file_ = open_input(path), path.string());
  }

  // Null if there is no such file.
  TextReader* text() { return text_ ? &*text_ : nullptr; }

 private:
  std::ifstream file_;
  std::optional<TextReader> text_;
};

struct RunFolder {
  Path path;
  RunSummary summary;
  bool has_timeline;

  // The run to show: one with a timeline, at the top level, and of those the last. File times
  // cannot tell: they are coarse, and copying changes them.
  [[nodiscard]] auto interest() const {
    return std::tuple(has_timeline, summary.level == "pod", summary.level == "host",
                      summary.written_unix_us, summary.inv);
  }
};

bool add_run(const Path& folder, std::vector<RunFolder>& runs) {
  InputFile file(folder / "run.json");
  if (file.text() == nullptr) return false;
  runs.push_back({folder, read_summary(*file.text()), exists(folder / "swimlane.json")});
  return true;
}

// `folder` is a run's own, or holds those of runs.
std::vector<RunFolder> find_runs(const Path& folder, std::vector<std::string>& notes) {
  std::error_code failure;
  const std::filesystem::directory_iterator entries(folder, failure);
  if (failure) refuse("cannot read " + folder.string() + ": " + failure.message());
  std::vector<RunFolder> runs;
  if (add_run(folder, runs)) return runs;
  size_t unfinished = 0;
  for (const auto& entry : entries) {
    if (!entry.is_directory(failure) || !may_search(entry.path())) continue;
    const std::string name = entry.path().filename().string();
    if (!add_run(entry.path(), runs) && std::ranges::count(name, '-') == 2) ++unfinished;
  }
  if (runs.empty()) {
    refuse(folder.string() + " holds no finished run; run the program with " +
           "RONDO_TRACE=swimlane,deps,scopes and RONDO_TRACE_DIR=" + folder.string());
  }
  if (unfinished != 0) notes.push_back("Left out: " + counted(unfinished, "unfinished run") + ".");
  return runs;
}

Report make_report(const Path& folder) {
  Report report;
  const std::vector<RunFolder> runs = find_runs(folder, report.notes);
  const RunFolder& shown = *std::ranges::max_element(runs, {}, &RunFolder::interest);
  report.run_name = canonical(shown.path).filename().string();
  if (runs.size() > 1) report.run_name += ", one of " + counted(runs.size(), "run");

  size_t other_failures = 0;
  for (const RunFolder& run : runs) {
    const RunSummary& summary = run.summary;
    if (summary.hid == shown.summary.hid && summary.level == shown.summary.level) {
      report.advice.add(summary);
    }
    if (&run != &shown && !summary.failure.empty()) ++other_failures;
  }
  if (!shown.summary.failure.empty()) {
    report.notes.push_back("This run failed with " + shown.summary.failure);
  }
  if (shown.summary.incomplete == "edges") {
    report.notes.emplace_back(
        "The graph had too many edges to record. Later tasks lack theirs, so the critical path is "
        "too short, and the verdict may promise too much.");
  } else if (!shown.summary.incomplete.empty()) {
    report.notes.push_back("The diagnostics ran out of " + shown.summary.incomplete +
                           ", so some of this run's files are missing.");
  }
  if (other_failures != 0) {
    report.notes.push_back(counted(other_failures, "other run") + " in this folder failed.");
  }

  InputFile swimlane(shown.path / "swimlane.json");
  InputFile deps(shown.path / "deps.json");
  report.run = read_record(shown.summary, swimlane.text(), deps.text());
  report.analysis = analyse(report.run);
  return report;
}

void save(const Path& path, std::initializer_list<std::string_view> pieces) {
  StagedFile file(path);
  for (const std::string_view piece : pieces) file.write(piece);
  file.commit();
}

void run_report(const Arguments& arguments) {
  const Path folder = arguments.operands[0];
  const char* output = arguments.find("output");
  const char* config = arguments.find("advice");
  for (const char* path : {output, config}) {
    if (path != nullptr) resolve_output(path);
  }
  const Report report = make_report(folder);
  const Path page = output == nullptr ? Path(folder / "report.html") : Path(output);
  save(page, {kPageBeforeData, page_data(report), kPageAfterData});
  if (config != nullptr) save(config, {report.advice.as_json()});

  const Verdict verdict = judge(report.run, report.analysis);
  std::printf("%s (%s): %s in %.3f ms\n", printable(report.run.callable).c_str(),
              printable(report.run_name).c_str(), counted(report.run.task_count, "task").c_str(),
              static_cast<double>(report.run.duration_ns) / 1e6);
  for (const std::string& note : report.notes) std::puts(printable(note).c_str());
  std::printf("%s. %s\n\n%s\n%s", verdict.title.c_str(), verdict.reason.c_str(),
              report.advice.basis().c_str(), report.advice.as_json().c_str());
  for (const std::string& warning : report.advice.warnings())
    std::printf("- %s\n", warning.c_str());
  std::printf("\nWrote %s\n", page.string().c_str());
}

constexpr Option kReportOptions[] = {
    {"output", "FILE", "Where the page goes; DIR/report.html by default"},
    {"advice", "FILE", "Also write the advised ring sizes, as a config"},
};

}  // namespace

const Command kReportCommand{
    "report",
    "DIR",
    1,
    1,
    "Turn a run's diagnostics into one HTML page, with advice on ring sizes",
    kReportOptions,
    run_report};

}  // namespace rondo::cli
