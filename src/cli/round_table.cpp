#include "cli/round_table.h"

#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>

namespace rondo::cli {

RoundTable::RoundTable(uint32_t round_count, bool with_devices)
    : round_count_(round_count),
      with_devices_(with_devices),
      on_terminal_(isatty(STDERR_FILENO) != 0) {
  show_progress();
}

void RoundTable::add(const rondo_run_stats& stats) {
  rounds_.push_back({stats.host_wall_ns,
                     stats.device_wall_ns,
                     stats.task_count,
                     stats.replayed != 0,
                     {stats.device_task_count, stats.device_launch_count, stats.bytes_to_devices,
                      stats.bytes_from_devices}});
  show_progress();
}

void RoundTable::show_progress() {
  const auto now = std::chrono::steady_clock::now();
  if (!on_terminal_ || now < next_progress_) return;
  next_progress_ = now + std::chrono::milliseconds(100);
  (void)std::fprintf(stderr, "\r%zu of %u rounds", rounds_.size(), round_count_);
}

RoundTable::~RoundTable() {
  if (on_terminal_) (void)std::fputs("\r\033[K", stderr);
  if (rounds_.empty()) return;
  std::printf("%7s %12s %12s %10s %9s", "round", "host ms", "device ms", "tasks", "replayed");
  for (const char* heading : {"on devices", "launches", "bytes to", "bytes back"}) {
    if (with_devices_) std::printf(" %12s", heading);
  }
  std::printf("\n");
  size_t number = 0;
  for (const Round& round : rounds_) {
    std::printf("%7zu %12.3f %12.3f %10" PRIu64 " %9s", ++number, milliseconds(round.host_ns),
                milliseconds(round.device_ns), round.task_count, round.replayed ? "yes" : "no");
    for (const uint64_t count : round.on_devices) {
      if (with_devices_) std::printf(" %12" PRIu64, count);
    }
    std::printf("\n");
  }

  struct Summary {
    double min, median, max;
  };
  const auto summarise = [&](uint64_t Round::*time) {
    std::ranges::sort(rounds_, {}, time);
    const auto at = [&](size_t index) { return milliseconds(rounds_[index].*time); };
    const size_t last = rounds_.size() - 1;
    return Summary{at(0), (at(last / 2) + at(last - last / 2)) / 2, at(last)};
  };
  const Summary host = summarise(&Round::host_ns);
  const Summary device = summarise(&Round::device_ns);
  std::printf("%7s %12.3f %12.3f\n", "min", host.min, device.min);
  std::printf("%7s %12.3f %12.3f\n", "median", host.median, device.median);
  std::printf("%7s %12.3f %12.3f\n", "max", host.max, device.max);
}

}  // namespace rondo::cli
