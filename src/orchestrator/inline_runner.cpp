#include "orchestrator/inline_runner.h"

namespace rondo {

void InlineRunner::begin_run(std::span<KernelProfile> profiles) {
  profiles_ = profiles;
  alone_ = scheduler_.chip_info().core_count == 1;
  if (!kIsMinimal && enabled_ && scheduler_.chip_info().is_seeded) start_from_seed();
}

// The seed stands for the runs that came before, so that it reproduces this one alone, and so that
// even a short program can go inline.
void InlineRunner::start_from_seed() {
  constexpr uint32_t kTasksBeforeInline[] = {0, 0, 8, tuning::kTasksBeforeInline};
  const uint64_t choice = platform::seeded_choice(scheduler_.chip(), 0);
  history_ = {};
  if (choice % 2 != 0) history_.tasks_without_timer = tuning::kTasksWorthAWakeUp;
  for (KernelProfile& profile : profiles_) {
    profile.tasks_before_inline = kTasksBeforeInline[choice / 2 % std::size(kTasksBeforeInline)];
    profile.typical_ns = 0;
  }
}

bool InlineRunner::run_timed(const Kernel& kernel, const rondo_args& args, rondo_task_id id) {
  // Starting the timer takes a system call, which a few timed tasks are cheaper than.
  StallTimer& timer = scheduler_.stall_timer();
  if (!timer.is_fresh() &&
      (!timer.has_expired() || ++history_.tasks_without_timer > tuning::kTasksWorthAWakeUp)) {
    timer.restart(scheduler_.chip());
    history_.tasks_without_timer = 0;
  }

  const uint64_t began = scheduler_.now_ns();
  // Either the orchestration was slow, and timing costs it little, or an untimed task was.
  if (began - history_.stamp_ns > tuning::kSuspiciousGapNs)
    history_.close_samples_left = tuning::kCloseSamples;
  const bool deferred = call(kernel, args, id);
  history_.stamp_ns = scheduler_.now_ns();

  const uint64_t ns = history_.stamp_ns - began;
  KernelProfile& profile = *kernel.profile;
  // One dear sample may be a cache miss, and several in a row are not.
  history_.slow_samples = ns > tuning::kWorthSharingNs ? history_.slow_samples + 1 : 0;
  if (history_.slow_samples >= tuning::kSlowSamplesInARow)
    profile.put_off_inline(tuning::kTasksBeforeInlineRetry);
  if (history_.slow_samples > 1 || ns <= tuning::kCostlyTaskNs || ns > tuning::kSuspiciousGapNs / 4)
    observe(kernel, ns);
  // The next task may well be scheduled, and predicted.
  if (!kIsMinimal && history_.slow_samples != 0 && !deferred) window_.pass_over(args, id);
  history_.close_samples_left -= static_cast<uint32_t>(history_.close_samples_left != 0);
  history_.until_sample = history_.close_samples_left + history_.slow_samples != 0
                              ? 0
                              : tuning::kInlineTasksBetweenSamples;
  return deferred;
}

void InlineRunner::observe(const Kernel& kernel, uint64_t ns) {
  kernel.profile->observe(ns);
  if (ns < tuning::kStallPeriodNs) return;
  // Whatever made this kernel long may have done the same to the others.
  for (KernelProfile& profile : profiles_) profile.put_off_inline(tuning::kTasksBeforeInline);
}

// A stream of dependent tasks never drains by itself while more keep coming.
bool InlineRunner::catch_up() {
  history_.cheap_streak = 0;
  window_.reclaim();
  // Taking up a long task would hold the orchestration back from the other cores.
  const auto may_be_long = [&](const KernelProfile& profile) { return !is_cheap(profile); };
  if (window_.in_flight() != 0 && !window_.kernels().any_of(may_be_long)) {
    uint64_t progress_ns = scheduler_.now_ns();
    uint32_t left = window_.in_flight();
    // Polling in place of sleeping, so that a deferred task cannot keep this thread here.
    scheduler_.help_while([&](bool idle) {
      if (idle) window_.reclaim();
      const uint64_t now = scheduler_.now_ns();
      if (window_.in_flight() == 0 || now - progress_ns > tuning::kDrainPatienceNs ||
          (idle && alone_))
        return false;
      if (std::exchange(left, window_.in_flight()) != window_.in_flight() || !idle)
        progress_ns = now;
      return true;
    });
  }
  const bool drained = window_.in_flight() == 0;
  history_.streak_wanted = drained
                               ? tuning::kShortestCheapStreak
                               : std::min(2 * history_.streak_wanted, tuning::kLongestCheapStreak);
  return drained;
}

}  // namespace rondo
