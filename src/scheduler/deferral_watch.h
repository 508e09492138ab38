// Decides when a run stops waiting for the deferrals that nobody may ever complete: those of a
// kernel that has failed, and all once the run has timed out or been cancelled. A thread that has a
// completion may be using the task's views, so it gets time to show itself; see Completion.
#pragma once

#include "scheduler/completion.h"
#include "scheduler/run_state.h"

namespace rondo {

class DeferralWatch {
 public:
  enum class Verdict { kNone, kGiveUpDoubted, kGiveUpAll };

  // Names the run's completions.
  [[nodiscard]] uint32_t owner() const { return owner_; }

  // Any thread: a kernel has deferred, and then failed.
  void doubt(bool has_thrown) { doubts_.fetch_or(has_thrown ? kThrown : kFailed); }

  // For the calling thread, when it has nothing else to do. It lowers `patience_ns` to when it
  // wants to be asked again.
  Verdict look(RunState& run, uint64_t& patience_ns);
  void end_run() {
    if (interrupted_ns_ != 0 || doubts_.load() != 0) [[unlikely]] {
      doubts_.store(0);
      doubted_ns_ = interrupted_ns_ = 0;
    }
  }

 private:
  static constexpr uint32_t kFailed = 1, kThrown = 2;

  uint32_t owner_ = Completion::new_owner();
  uint32_t deferrals_seen_ = 0;
  std::atomic<uint32_t> doubts_{0};  // Sequentially consistent with the caller's going to sleep.
  uint64_t doubted_ns_ = 0;          // When each was first seen, or 0.
  uint64_t interrupted_ns_ = 0;
};

}  // namespace rondo
