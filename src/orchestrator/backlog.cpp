#include "orchestrator/backlog.h"

namespace rondo {

void Backlog::trim() {
  // Priorities order only the tasks that have been submitted, so they want a long backlog.
  if (scheduler_.has_plans()) return;
  if (trims_to_skip_ != 0) {
    --trims_to_skip_;
    return;
  }
  const platform::ChipInfo& chip = scheduler_.chip_info();
  const uint32_t kept =
      (chip.is_seeded ? tuning::kTasksKeptASeededCore : tuning::kTasksKeptACore) * chip.core_count;
  const auto may_be_long = [](const KernelProfile& kernel) {
    return kernel.typical_ns == 0 || kernel.typical_ns > tuning::kLongTaskNs;
  };
  if (window_.in_flight() <= 2 * kept || scheduler_.some_core_sleeps() ||
      window_.kernels().any_of(may_be_long)) {
    return;
  }
  const uint64_t began = scheduler_.now_ns();
  window_.work_down_to(kept);
  // A task was long after all. Forgo about as much as that may have lost.
  if (scheduler_.some_core_sleeps())
    trims_to_skip_ =
        (scheduler_.now_ns() - began) / (tuning::kNsSavedByTrimming * tuning::kTasksBetweenTrims);
}

}  // namespace rondo
