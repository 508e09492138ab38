#include "orchestrator/inline_runner.h"

namespace rondo {

bool InlineRunner::run_timed(const Kernel& kernel, const rondo_args& args, rondo_task_id id) {
  constexpr uint32_t kTasksBetweenSamples =
      46;  // With the sample a prime, so it keeps step with no loop.
  constexpr uint64_t kSuspiciousGapNs = 20'000;
  constexpr uint32_t kCloseSamples = 48;
  constexpr uint32_t kTasksWorthAWakeUp = 64;
  constexpr uint64_t kWorthSharingNs = 220;
  constexpr uint32_t kRetryAfterTasks = 8192;

  // Starting the watch takes a system call, which a few timed tasks are cheaper than.
  StallTimer& timer = scheduler_.stall_timer();
  if (!timer.is_fresh() && (!timer.has_expired() || ++unwatched_ > kTasksWorthAWakeUp)) {
    timer.restart(scheduler_.chip());
    unwatched_ = 0;
  }

  const uint64_t began = platform::now_ns();
  // Either the orchestration was slow, and timing costs it little, or an untimed task was.
  if (began - stamp_ns_ > kSuspiciousGapNs) close_samples_left_ = kCloseSamples;
  const bool deferred = call(kernel, args, id);
  stamp_ns_ = platform::now_ns();

  const uint64_t ns = stamp_ns_ - began;
  KernelProfile& profile = *kernel.profile;
  // One dear sample may be a cache miss, and several in a row are not.
  slow_samples_ = ns > kWorthSharingNs ? slow_samples_ + 1 : 0;
  if (slow_samples_ >= 4) profile.distrust = std::max(profile.distrust, kRetryAfterTasks);
  if (slow_samples_ > 1 || ns <= tuning::kCostlyTaskNs || ns > kSuspiciousGapNs / 4)
    observe(kernel, ns);
  close_samples_left_ -= static_cast<uint32_t>(close_samples_left_ != 0);
  until_sample_ = close_samples_left_ + slow_samples_ != 0 ? 0 : kTasksBetweenSamples;
  return deferred;
}

void InlineRunner::observe(const Kernel& kernel, uint64_t ns) {
  kernel.profile->observe(ns);
  if (ns < tuning::kStallPeriodNs) return;
  // Whatever made this kernel long may have done the same to the others.
  for (KernelProfile& profile : profiles_)
    profile.distrust = std::max(profile.distrust, KernelProfile{}.distrust);
}

// A stream of dependent tasks never drains by itself while more keep coming.
bool InlineRunner::catch_up() {
  constexpr uint64_t kPatienceNs = 10'000;
  constexpr uint32_t kLongestStreak = 1U << 14;
  cheap_streak_ = 0;
  window_.reclaim();
  // Taking up a long task would hold the orchestration back from the other cores.
  const auto all_cheap = [&] {
    return std::all_of(profiles_.begin(), profiles_.end(),
                       [&](const KernelProfile& one) { return one.in_flight == 0 || trusts(one); });
  };
  if (window_.in_flight() != 0 && all_cheap()) {
    uint64_t progress_ns = platform::now_ns();
    uint32_t left = window_.in_flight();
    // Polling in place of sleeping, so that a deferred task cannot keep this thread here.
    scheduler_.help_while([&](bool idle) {
      if (idle) window_.reclaim();
      const uint64_t now = platform::now_ns();
      if (window_.in_flight() == 0 || now - progress_ns > kPatienceNs || (idle && alone_))
        return false;
      if (std::exchange(left, window_.in_flight()) != window_.in_flight() || !idle)
        progress_ns = now;
      return true;
    });
  }
  const bool drained = window_.in_flight() == 0;
  streak_wanted_ = drained ? kShortestStreak : std::min(2 * streak_wanted_, kLongestStreak);
  return drained;
}

}  // namespace rondo
