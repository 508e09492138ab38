#include "orchestrator/backlog.h"

namespace rondo {

void Backlog::trim(std::span<const KernelProfile> profiles) {
  constexpr uint32_t kTasksKeptACore = 32;
  constexpr uint64_t kNsSavedATask = 32;
  // Priorities order only the tasks that have been submitted, so they want a long backlog.
  if (scheduler_.has_plans()) return;
  if (trims_to_skip_ != 0) {
    --trims_to_skip_;
    return;
  }
  const uint32_t kept = kTasksKeptACore * scheduler_.chip_info().core_count;
  const auto may_be_long = [](const KernelProfile& kernel) {
    return kernel.in_flight != 0 &&
           (kernel.typical_ns == 0 || kernel.typical_ns > tuning::kLongTaskNs);
  };
  if (window_.in_flight() <= 2 * kept || scheduler_.some_core_sleeps() ||
      std::any_of(profiles.begin(), profiles.end(), may_be_long)) {
    return;
  }
  const uint64_t began = platform::now_ns();
  window_.work_down_to(kept);
  // A task was long after all. Forgo about as much as that may have lost.
  if (scheduler_.some_core_sleeps())
    trims_to_skip_ = (platform::now_ns() - began) / (kNsSavedATask * kTasksBetweenTrims);
}

}  // namespace rondo
