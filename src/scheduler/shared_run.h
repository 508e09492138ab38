// One run among those that overlap: what visiting cores know of it, and how its calling thread
// works and waits.
//
// That thread submits through its own scheduler's queue, which takes no core. To run tasks it needs
// core 0, which it has only while it waits and has some. A run that a kernel calls has that
// kernel's core instead, so it can always go on.
//
// The port's own scheduler has core 0 from first to last, and only lends it. On a modelled chip
// each run has a model to itself, and no core visits it.
#pragma once

#include "scheduler/scheduler.h"
#include "scheduler/shared_core_zero.h"

namespace rondo {

class SharedCores;

class SharedRun {
 public:
  // Where a thread is inside a run.
  struct Place {
    static constexpr uint32_t kNoCore = UINT32_MAX;

    SharedRun* run = nullptr;
    uint32_t core = kNoCore;  // It is 0 also where the thread only may have core 0.

    [[nodiscard]] bool is_on_other_core() const { return core != 0 && core != kNoCore; }
  };

  // For a thread at such a place that waits for other threads: its core is of no use meanwhile.
  class Pause {
   public:
    Pause() = default;
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause() {
      if constexpr (!kIsMinimal) end();
    }

    void begin(Place place);

   private:
    void end();
    Place place_;
    bool has_lent_ = false;
    bool was_waiting_ = false;
    const SharedRun* holder_before_ = nullptr;
  };

  // For a kernel of this run that waits for tasks of its own. It runs none of any other run, so two
  // such kernels could each hold a core that the other's tasks need.
  class KernelWait {
   public:
    KernelWait(Scheduler& scheduler, uint32_t core) : scheduler_(scheduler), core_(core) {}
    KernelWait(const KernelWait&) = delete;
    KernelWait& operator=(const KernelWait&) = delete;
    ~KernelWait() {
      if constexpr (!kIsMinimal) {
        if (run_ != nullptr) end();
      }
    }

    // Before it sleeps, and says for how long it may.
    uint64_t look();

   private:
    void count_as_stuck(bool is_stuck);
    void end();

    Scheduler& scheduler_;
    SharedRun* run_ = nullptr;  // Once it has looked.
    uint32_t core_;
    bool is_stuck_ = false;  // Its run has a gang that waits.
    const SharedRun* holder_before_ = nullptr;
    uint64_t stranded_ns_ = 0;
    uint64_t ticket_ = 0;
  };

  SharedRun(SharedCores& cores, Scheduler& scheduler, RunState& run)
      : cores_(cores), scheduler_(scheduler), run_(run) {}

  // ---- For the calling thread ----

  // In place of the port's, but beside them for its own scheduler. `outer` is where this thread
  // was, if it is inside another run.
  void begin(const platform::Caller* starter, Place outer);
  void end();
  [[nodiscard]] uint32_t callers_core() const { return own_core_; }

  // In place of the port's.
  void serve(const platform::Goal& goal);

  // Around the calls of kernels on a modelled chip; see platform::ModelledRun.
  bool enter_kernels(int32_t task_priority, bool may_give_up);
  void leave_kernels();

  // ---- For any thread ----

  [[nodiscard]] bool is_callers(uint32_t core) const {
    return core == own_core_;
  }  // During the run.
  // For a kernel of the port's scheduler that starts a run, when its own began before any overlap.
  void take_core_zero();
  // Whether `core` is to run a nested task that is meant for others, since none of those will come.
  [[nodiscard]] bool stands_in_for(const Member& member, uint32_t core) const;
  uint64_t idle(uint32_t core);  // As for Scheduler::idle().
  [[nodiscard]] bool seems_idle() const {
    return visitor_count_.load() == 0 && claimant_.bell.is_armed();
  }
  void wake_caller();  // After news from outside the cores.

 private:
  friend SharedCores;
  using GangOrder = std::pair<int64_t, uint64_t>;

  // Relaxed: a core may read those of a run that has just ended, which only misleads one choice.
  [[nodiscard]] int32_t priority() const { return priority_.load(std::memory_order_relaxed); }
  // A gang for which a kernel waits comes first, since the others may need that kernel's core.
  [[nodiscard]] GangOrder gang_order() const {
    const bool is_awaited = awaited_count_.load(std::memory_order_relaxed) != 0;
    return {is_awaited ? INT64_MIN + 1 : -int64_t{priority()},
            gang_ticket_.load(std::memory_order_relaxed)};
  }
  [[nodiscard]] Urgency urgency_of(int64_t task_priority) const;
  Urgency urgency_for(uint32_t core) { return urgency_of(scheduler_.best_priority_for(core)); }
  Urgency own_urgency(uint32_t core);  // With what the core keeps to itself.
  Gangs::Verdict consult_gangs(uint32_t core);

  bool admit_visitor();
  void see_visitor_off(uint32_t core);
  void await_visitors();
  void note_served();
  void note_passed_over(uint32_t core, uint64_t now_ns);

  bool try_task(Core& core);
  bool keep_core_zero(Core& core);
  [[nodiscard]] bool should_lend() const;
  bool start_stranded(Core& core);
  void refuse_stranded_gang(uint64_t& since_ns, uint64_t& last_ticket);
  bool pass_over_task(Core& core);
  void step_aside(Core& core);
  uint64_t rest(Core& core);

  SharedCores& cores_;
  Scheduler& scheduler_;
  RunState& run_;
  SharedRun* next_ = nullptr;

  // Sequentially consistent: a core counts itself and then reads `is_open_`, while end() clears
  // that and then reads the count.
  std::atomic<bool> is_open_{false};
  std::atomic<int32_t> priority_{0};
  platform::Caller caller_;  // It changes only while the run is closed and has no visitor.
  alignas(kCacheLine) std::atomic<uint32_t> visitor_count_{0};
  std::atomic<uint64_t> passed_over_ns_{0};  // Since when it has had tasks and no core, or 0.
  std::atomic<uint64_t> gang_ticket_{0};
  // Relaxed, as hints. The kernels that may be waiting for its gangs, and those of them that it
  // has on other cores than its caller's.
  std::atomic<uint32_t> awaited_count_{0};
  std::atomic<uint32_t> stuck_core_count_{0};

  alignas(kCacheLine) SharedCoreZero::Claimant claimant_;
  std::atomic<bool> has_begun_{false};  // Sequentially consistent.

  // The calling thread's.
  alignas(kCacheLine) Place outer_;
  const SharedRun* holder_before_ = nullptr;
  uint32_t own_core_ = 0;
  bool is_visited_ = false;
  bool owes_core_zero_ = false;  // To the outer run.
  bool was_outer_waiting_ = false;
  bool has_used_grant_ = false;
  bool is_pinned_ = false;
  platform::FloatMode mode_before_ = 0;
  // Since when each has been so, or 0.
  uint64_t tasks_stranded_ns_ = 0;
  uint64_t gang_stranded_ns_ = 0;
  uint64_t stranded_ticket_ = 0;
  uint64_t coreless_ns_ = 0;
  platform::ProcessorMask affinity_before_{};
};

}  // namespace rondo
