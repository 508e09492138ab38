// The tables of `rondo trace`: one for each callable and level, with a row a run.
#pragma once

#include <array>
#include <cstdio>
#include <map>
#include <optional>

#include "cli/span_log.h"

namespace rondo::cli {

class SpanTables {
 public:
  enum Key : uint8_t { kHost, kDevice, kOrch, kSched, kKeyCount };

  // What rondo_span_name() gives for each key. Their first word stands for any level.
  explicit SpanTables(const std::array<std::string_view, kKeyCount>& names);

  void add(const Span& span);
  [[nodiscard]] bool empty() const { return tables_.empty(); }
  void print(std::FILE* out) const;

 private:
  struct Interval {
    uint64_t start_ns;
    uint64_t end_ns;
  };
  struct Run {
    uint64_t pid;
    uint64_t inv;
    std::array<std::optional<Interval>, kKeyCount> spans;
    std::string note;
  };
  struct Table {
    std::string level;
    uint64_t hid = 0;
    std::string callable;
    bool modelled = false;
    std::vector<Run> runs;
    std::map<std::pair<uint64_t, uint64_t>, size_t> run_by_pid_and_inv;
  };

  Table& table_of(const Span& span);
  static void print(const Table& table, std::FILE* out);

  std::array<std::string, kKeyCount> suffixes_;
  std::vector<Table> tables_;
  std::map<std::pair<std::string, uint64_t>, size_t> table_by_level_and_hid_;
};

}  // namespace rondo::cli
