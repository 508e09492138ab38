// Runs cheap tasks on the submitting thread, and notices when they stop being cheap.
//
// With nothing in flight a task can have no predecessor, so it needs no slot and no inference.
// Reading the clock costs more than such a task, so only some are timed; the StallTimer catches a
// long one between two samples.
#pragma once

#include "orchestrator/task_window.h"

namespace rondo {

class InlineRunner {
 public:
  InlineRunner(Scheduler& scheduler, TaskWindow& window) : scheduler_(scheduler), window_(window) {}

  void configure(bool enabled) { enabled_ = enabled; }
  void begin_run(std::span<KernelProfile> profiles) {
    profiles_ = profiles;
    alone_ = scheduler_.chip_info().core_count == 1;
  }
  [[nodiscard]] bool enabled() const { return enabled_; }

  // Whether the next plain task may run inline. It may first help the tasks in flight to finish.
  bool accepts(const Kernel& kernel) {
    if (!trusts(*kernel.profile)) {
      cheap_streak_ = 0;
      return false;
    }
    return window_.in_flight() == 0 || (++cheap_streak_ >= streak_wanted_ && catch_up());
  }

  // True if the task deferred.
  bool run(const Kernel& kernel, const rondo_args& args, rondo_task_id id) {
    if (alone_) return call(kernel, args, id);
    const StallTimer& timer = scheduler_.stall_timer();
    if (until_sample_ == 0 || !timer.is_fresh()) [[unlikely]]
      return run_timed(kernel, args, id);
    --until_sample_;
    const bool deferred = call(kernel, args, id);
    if (timer.has_expired()) [[unlikely]]
      observe(kernel, platform::now_ns() - stamp_ns_);
    return deferred;
  }

 private:
  static constexpr uint32_t kShortestStreak = 32;

  [[nodiscard]] bool trusts(const KernelProfile& profile) const {
    return enabled_ && (profile.distrust == 0 || alone_);
  }
  bool call(const Kernel& kernel, const rondo_args& args, rondo_task_id id) {
    return scheduler_.run_here(kernel, args, id, window_.set(), window_.next_slot(), true);
  }
  bool run_timed(const Kernel& kernel, const rondo_args& args, rondo_task_id id);
  void observe(const Kernel& kernel, uint64_t ns);
  bool catch_up();

  Scheduler& scheduler_;
  TaskWindow& window_;
  std::span<KernelProfile> profiles_;
  bool enabled_ = false;
  bool alone_ = false;
  uint32_t until_sample_ = 0;
  uint32_t close_samples_left_ = 0;
  uint32_t unwatched_ = 0;
  uint32_t slow_samples_ = 0;
  uint64_t stamp_ns_ = 0;  // The end of the last sample.
  uint32_t cheap_streak_ = 0;
  uint32_t streak_wanted_ = kShortestStreak;
};

}  // namespace rondo
