#include "cli/span_tables.h"

#include <algorithm>
#include <cinttypes>

#include "cli/text.h"

namespace rondo::cli {
namespace {

constexpr size_t kColumnCount = 5;
using Row = std::array<std::optional<double>, kColumnCount>;  // In nanoseconds.

void print_row(const Row& row, const std::string& note, std::FILE* out) {
  for (const auto& ns : row) {
    (void)(ns ? std::fprintf(out, " %13.3f", *ns / 1e3) : std::fprintf(out, " %13s", "-"));
  }
  (void)std::fprintf(out, "%s%s\n", note.empty() ? "" : "  ", printable(note).c_str());
}

void print_summary(const std::vector<Row>& rows, std::FILE* out) {
  Row median;
  Row p99;
  for (size_t column = 0; column < kColumnCount; ++column) {
    std::vector<double> times;
    for (const Row& row : rows) {
      if (const auto& time = row[column]) times.push_back(*time);
    }
    if (times.empty()) continue;
    std::ranges::sort(times);
    median[column] = (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
    p99[column] = times[(times.size() * 99 + 99) / 100 - 1];  // By nearest rank.
  }
  (void)std::fprintf(out, "%15s", "median");
  print_row(median, "", out);
  (void)std::fprintf(out, "%15s", "p99");
  print_row(p99, "", out);
}

std::string note_of(const Span& run) {
  const std::string_view status = run.attribute("status");
  std::string note = run.attribute("replayed") == "1" ? "replayed" : "";
  if (status.empty() || status == "0" || status == "RONDO_OK") return note;
  return note.append(note.empty() ? "" : ", ").append("failed: ").append(status);
}

}  // namespace

SpanTables::SpanTables(const std::array<std::string_view, kKeyCount>& names) {
  for (size_t key = 0; key < kKeyCount; ++key) {
    suffixes_[key] = names[key].substr(names[key].find('.'));
  }
}

SpanTables::Table& SpanTables::table_of(const Span& span) {
  const auto [entry, is_new] =
      table_by_level_and_hid_.try_emplace({std::string(span.level()), span.hid}, tables_.size());
  if (is_new) {
    tables_.emplace_back().level = span.level();
    tables_.back().hid = span.hid;
  }
  return tables_[entry->second];
}

void SpanTables::add(const Span& span) {
  const std::string_view level = span.level();
  // After these two words come users' names, such as that of a kernel called "run".
  if (level == "ext" || level == "core") return;
  const auto key = static_cast<size_t>(
      std::ranges::find(suffixes_, std::string_view(span.name).substr(level.size())) -
      suffixes_.begin());
  if (key == kKeyCount) return;

  Table& table = table_of(span);
  const auto [entry, is_new] = table.run_by_pid_and_inv.try_emplace({span.pid, span.inv});
  // A repeat comes from another process with that id: logs get appended to, and ids reused.
  if (is_new || table.runs[entry->second].spans[key]) {
    entry->second = table.runs.size();
    table.runs.push_back({span.pid, span.inv, {}, {}});
  }
  Run& run = table.runs[entry->second];
  run.spans[key] = {span.start_ns, span.end_ns()};
  table.modelled = table.modelled || span.modelled;
  if (key == kHost) run.note = note_of(span);
  if (table.callable.empty()) table.callable = span.attribute("callable");
}

void SpanTables::print(const Table& table, std::FILE* out) {
  (void)std::fprintf(out, "%s %s%s(hid %" PRIx64 "): %s, in microseconds%s\n",
                     printable(table.level).c_str(), printable(table.callable).c_str(),
                     table.callable.empty() ? "" : " ", table.hid,
                     counted(table.runs.size(), "run").c_str(),
                     table.modelled ? "; all but Host are modelled" : "");
  (void)std::fprintf(out, "%8s %6s %13s %13s %13s %13s %13s\n", "pid", "run", "Host", "Device",
                     "Effective", "Orch", "Sched");
  const auto length = [](const std::optional<Interval>& span) -> std::optional<double> {
    if (!span) return std::nullopt;
    return static_cast<double>(span->end_ns - span->start_ns);
  };
  std::vector<Row> rows;
  for (const Run& run : table.runs) {
    const auto& [host, device, orch, sched] = run.spans;
    std::optional<double> effective = length(orch ? orch : sched);
    if (orch && sched) {
      const auto [first_start, last_start] = std::minmax(orch->start_ns, sched->start_ns);
      const auto [first_end, last_end] = std::minmax(orch->end_ns, sched->end_ns);
      const uint64_t gap = last_start > first_end ? last_start - first_end : 0;
      effective = static_cast<double>(last_end - first_start - gap);
    }
    rows.push_back({length(host), length(device), effective, length(orch), length(sched)});
    (void)std::fprintf(out, "%8" PRIu64 " %6" PRIu64, run.pid, run.inv);
    print_row(rows.back(), run.note, out);
  }
  print_summary(rows, out);
}

void SpanTables::print(std::FILE* out) const {
  for (const Table& table : tables_) {
    if (&table != tables_.data()) (void)std::fputc('\n', out);
    print(table, out);
  }
}

}  // namespace rondo::cli
