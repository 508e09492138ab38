// When a replay in order gives way to a parallel one. The times are made up, not measured.
#include "replay/slowdown_detector.h"

#include <vector>

#include "support/catch.h"

namespace {

using rondo::SlowdownDetector;

constexpr uint32_t kNever = 0;
constexpr uint64_t kCheapStretchNs = 1000;

// The first stretch, from 1, that is judged slow. The last time given holds for all the rest.
uint32_t gives_up_at(uint32_t task_count, uint64_t typical_ns, std::vector<uint64_t> stretch_ns) {
  stretch_ns.resize(task_count / rondo::tuning::kTasksAStretch, uint64_t{stretch_ns.back()});
  uint64_t now = 0;
  SlowdownDetector slowdown(task_count, typical_ns, now);
  for (uint32_t stretch = 1; stretch <= stretch_ns.size(); ++stretch) {
    now += stretch_ns[stretch - 1];
    if (slowdown.is_slow(stretch * rondo::tuning::kTasksAStretch, now)) return stretch;
  }
  return kNever;
}

}  // namespace

TEST_CASE("cold caches and interrupts leave a large graph of cheap tasks in order") {
  CHECK(gives_up_at(32768, 40, {30'000, 9000, 8000, kCheapStretchNs}) == kNever);
  CHECK(gives_up_at(32768, 40, {kCheapStretchNs, 150'000, kCheapStretchNs}) == kNever);
}

TEST_CASE("tasks that were never cheap are shared out after two slow stretches") {
  CHECK(gives_up_at(32768, 150, {9600}) == 2);
  CHECK(gives_up_at(32768, 300, {19'200, kCheapStretchNs}) == kNever);
  CHECK(gives_up_at(32768, 300, {150'000}) == 1);
}

TEST_CASE("cheap tasks that turn slow are shared out after a small part of the graph") {
  CHECK(gives_up_at(32768, 40, {640'000}) == 1);
  CHECK(gives_up_at(32768, 40, {64'000}) == 5);
  CHECK(gives_up_at(1 << 20, 40, {64'000}) == 5);
  CHECK(gives_up_at(1024, 40, {64'000}) == 2);
}
