// The table of `run --rounds`, with a progress line while standard error is a terminal.
#pragma once

#include <rondo/call_config.h>

#include <array>
#include <chrono>
#include <vector>

namespace rondo::cli {

inline double milliseconds(uint64_t ns) { return static_cast<double>(ns) / 1e6; }

class RoundTable {
 public:
  RoundTable(uint32_t round_count, bool with_devices);
  RoundTable(const RoundTable&) = delete;
  RoundTable& operator=(const RoundTable&) = delete;

  // Prints the rounds that were added, however the loop ended.
  ~RoundTable();

  void add(const rondo_run_stats& stats);

 private:
  void show_progress();

  struct Round {
    uint64_t host_ns;
    uint64_t device_ns;
    uint64_t task_count;
    bool replayed;
    std::array<uint64_t, 4> on_devices;  // Tasks, launches, bytes to them and bytes back.
  };

  uint32_t round_count_;
  bool with_devices_;
  bool on_terminal_;
  std::chrono::steady_clock::time_point next_progress_;
  std::vector<Round> rounds_;
};

}  // namespace rondo::cli
