#include "scheduler/deferral_watch.h"

#include <algorithm>

#include "base/tuning.h"

namespace rondo {

DeferralWatch::Verdict DeferralWatch::look(RunState& run, uint64_t& patience_ns) {
  const uint32_t doubts = doubts_.load();
  if (doubts == 0 && !run.interrupts().any()) return Verdict::kNone;
  patience_ns = std::min(patience_ns, tuning::kStallCheckNs);
  const uint64_t now_ns = platform::now_ns();
  // A kernel that was already running may defer late, and its thread needs the same time.
  const uint32_t begun = run.deferrals_begun.load(std::memory_order_relaxed);
  if (std::exchange(deferrals_seen_, begun) != begun) doubted_ns_ = interrupted_ns_ = 0;
  if (doubts != 0 && doubted_ns_ == 0) doubted_ns_ = now_ns;
  if (interrupted_ns_ == 0 && run.halted() && run.interrupts().check(nullptr) != RONDO_OK)
    interrupted_ns_ = now_ns;
  if (!kIsMinimal && run.has_inner_runs.load()) return Verdict::kNone;
  if (interrupted_ns_ != 0 && now_ns - interrupted_ns_ >= tuning::kDeferralGraceNs)
    return Verdict::kGiveUpAll;
  const uint64_t grace_ns =
      doubts == kThrown ? tuning::kThrownDeferralGraceNs : tuning::kDeferralGraceNs;
  return doubts != 0 && now_ns - doubted_ns_ >= grace_ns ? Verdict::kGiveUpDoubted : Verdict::kNone;
}

}  // namespace rondo
