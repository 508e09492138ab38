// Runs cheap tasks on the submitting thread, and notices when they stop being cheap.
//
// With nothing in flight a task can have no predecessor, so it needs no slot and no inference.
// Reading the clock costs more than such a task, so only some are timed; the StallTimer catches a
// long one between two samples. The minimal library times none, and runs tasks here only if it has
// one core.
#pragma once

#include "orchestrator/task_window.h"

namespace rondo {

class InlineRunner {
 public:
  InlineRunner(Scheduler& scheduler, TaskWindow& window) : scheduler_(scheduler), window_(window) {}

  void configure(bool enabled) { enabled_ = enabled; }
  void begin_run(std::span<KernelProfile> profiles);
  [[nodiscard]] bool enabled() const { return enabled_; }

  // True if accepts() would be false, and need not be asked.
  bool passes_up(const Kernel& kernel) {
    if (is_cheap(*kernel.profile))
      return window_.in_flight() != 0 && ++history_.cheap_streak < history_.streak_wanted;
    history_.cheap_streak = 0;
    return true;
  }

  // Whether the next plain task may run inline. It may first help the tasks in flight to finish.
  bool accepts(const Kernel& kernel) {
    if (!is_cheap(*kernel.profile)) {
      history_.cheap_streak = 0;
      return false;
    }
    return window_.in_flight() == 0 ||
           (!kIsMinimal && ++history_.cheap_streak >= history_.streak_wanted && catch_up());
  }

  // True if the task deferred.
  bool run(const Kernel& kernel, const rondo_args& args, rondo_task_id id) {
    if (kIsMinimal || alone_) return call(kernel, args, id);
    const StallTimer& timer = scheduler_.stall_timer();
    if (history_.until_sample == 0 || !timer.is_fresh()) [[unlikely]]
      return run_timed(kernel, args, id);
    --history_.until_sample;
    const bool deferred = call(kernel, args, id);
    if (timer.has_expired()) [[unlikely]]
      observe(kernel, scheduler_.now_ns() - history_.stamp_ns);
    return deferred;
  }

 private:
  // What has been learnt about the tasks lately.
  struct History {
    uint32_t until_sample = 0;
    uint32_t close_samples_left = 0;
    uint32_t tasks_without_timer = 0;
    uint32_t slow_samples = 0;
    uint64_t stamp_ns = 0;  // The end of the last sample.
    uint32_t cheap_streak = 0;
    uint32_t streak_wanted = tuning::kShortestCheapStreak;
  };

  [[nodiscard]] bool is_cheap(const KernelProfile& profile) const {
    return enabled_ && ((!kIsMinimal && profile.tasks_before_inline == 0) || alone_);
  }
  bool call(const Kernel& kernel, const rondo_args& args, rondo_task_id id) {
    return scheduler_.run_here(kernel, args, id, window_.set(), TaskWindow::kInlineSlot, true);
  }
  bool run_timed(const Kernel& kernel, const rondo_args& args, rondo_task_id id);
  void observe(const Kernel& kernel, uint64_t ns);
  bool catch_up();
  void start_from_seed();

  Scheduler& scheduler_;
  TaskWindow& window_;
  std::span<KernelProfile> profiles_;
  bool enabled_ = false;
  bool alone_ = false;
  History history_;
};

}  // namespace rondo
