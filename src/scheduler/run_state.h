// What executors know of a run, and its first failure.
#pragma once

#include <atomic>

#include "base/build.h"
#include "base/mutex.h"
#include "base/status.h"
#include "platform.h"
#include "scheduler/commute_gate.h"
#include "scheduler/observer.h"

struct rondo_cancel_token {
  // Relaxed throughout: it orders no other memory.
  std::atomic<uint32_t> triggered{0};
  std::atomic<uint32_t> references{1};
};

namespace rondo {

void retain(rondo_cancel_token* token);
void release(rondo_cancel_token* token);

class OuterInterrupts;

// The reasons for which a run may end from outside.
struct Interrupts {
  // How they stand, with those of the runs around.
  struct Reading {
    uint32_t triggered = 0;  // As a token has it.
    uint64_t deadline_ns = platform::kForever;
    uint64_t timeout_ms = 0;
  };

  const rondo_cancel_token* token = nullptr;
  uint64_t deadline_ns = platform::kForever;
  uint64_t timeout_ms = 0;
  OuterInterrupts* outer = nullptr;

  [[nodiscard]] bool has_outer() const { return !kIsMinimal && outer != nullptr; }
  // Whether they may become due at a time that `deadline_ns` does not tell.
  [[nodiscard]] bool need_polls() const { return token != nullptr || has_outer(); }
  [[nodiscard]] bool any() const { return need_polls() || deadline_ns != platform::kForever; }
  // Given any(). Inline, so that a token costs a cheap task no call.
  [[nodiscard]] bool may_be_due() const {
    return deadline_ns != platform::kForever || has_outer() ||
           token->triggered.load(std::memory_order_relaxed) != 0;
  }
  [[nodiscard]] Reading read() const;
  Status check(rondo_error* error) const;
};

// Leads from an inner run to the interrupts of the run around it, which may end first.
class OuterInterrupts {
 public:
  void begin(const Interrupts& outer);
  // The outer run ends, and `next` are those of the run around that, or null. What is due stays so.
  void pass_to(const Interrupts* next);
  [[nodiscard]] Interrupts::Reading read();

 private:
  Mutex mutex_;  // Guards the rest. It is taken before those of the runs around.
  const Interrupts* outer_ = nullptr;
  Interrupts::Reading due_;
};

class RunState {
 public:
  void begin(const rondo_call_config& config, const Interrupts& interrupts) {
    status_.store(RONDO_OK, std::memory_order_relaxed);
    if constexpr (!kIsMinimal) has_had_inner_runs.store(false, std::memory_order_relaxed);

    polls_ = interrupts.any();
    interrupts_ = interrupts;
    run_data = config.run_data;
    run_scalars = config.run_scalars;
    run_scalar_count = config.run_scalar_count;
    priority = config.priority;
  }

  // Relaxed: a failure reaches a dependant through the edge that releases it.
  [[nodiscard]] Status status() const { return status_.load(std::memory_order_relaxed); }

  // Whether no more tasks may start. This is where a token or timeout becomes the run's failure.
  bool halted() { return status() != RONDO_OK || (polls_ && interrupts_.may_be_due() && poll()); }

  // Makes no call. While it is false, so is halted().
  [[nodiscard]] bool may_have_halted() const { return status() != RONDO_OK || polls_; }

  [[nodiscard]] const Interrupts& interrupts() const { return interrupts_; }

  // Keeps only the first failure, and returns that one's status.
  [[gnu::cold]] Status fail(const rondo_error& error);

  // Complete once every task has finished.
  [[nodiscard]] const rondo_error& error() const { return error_; }

  void* run_data = nullptr;
  const uint64_t* run_scalars = nullptr;
  uint32_t run_scalar_count = 0;
  int32_t priority = 0;    // Against other runs' tasks. Within the run it changes no order.
  bool overlaps = false;   // Its scheduler shares the cores with others; see SharedCores.
  bool is_nested = false;  // It was started from inside another run.
  // Its model cannot move, since the one thread that was running in it is inside an inner run.
  bool is_model_held = false;
  void* of_children = nullptr;          // What a host or pod keeps for it.
  bool has_plans = false;               // Set by the submitter, before it links such a task.
  std::atomic<bool> has_nested{false};  // See Scheduler::expect_nested().
  rondo_orch* orch = nullptr;           // The orchestration's handle.
  TaskObserver* observer = nullptr;     // Set between runs, and mostly null.

 private:
  bool poll();
  Status keep_first(const rondo_error& error);

  std::atomic<Status> status_{RONDO_OK};
  bool polls_ = false;
  Interrupts interrupts_;
  rondo_error error_{};

 public:
  // They only grow, from run to run. Relaxed: any thread may read them, and they order nothing.
  std::atomic<uint32_t> deferrals_begun{0};
  std::atomic<uint32_t> deferrals_ended{0};

  // The thread that last asked about a completion, until it completes one. Relaxed, as those are.
  std::atomic<uintptr_t> last_asker{0};

  // Inner runs may be using the views of an open task, which is therefore not given up. The worker
  // sets it; sequentially consistent, so that all they did comes before the run's end.
  std::atomic<bool> has_inner_runs{false};
  // Relaxed: the inner run's end orders it before the failure that it explains.
  std::atomic<bool> has_had_inner_runs{false};

  CommuteGate gate;
};

}  // namespace rondo
