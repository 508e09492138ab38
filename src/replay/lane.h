// A replay in lanes: each core follows a list of its own, so that short tasks share no counter and
// no queue. Lanes meet only where one awaits a level that another publishes.
//
// A fixed plan cannot cope with a task that turns long or defers, or with a core that is taken
// away. A lane that meets one dissolves them all, and the ordinary scheduler runs the rest.
#pragma once

#include <atomic>
#include <span>

#include "base/array.h"
#include "scheduler/task_slot.h"

namespace rondo {

struct LaneStep {
  enum class Kind : uint8_t { kRun, kAwait, kPublish };

  uint32_t value;  // The task to run, or a number of finished levels.
  uint16_t lane;   // The one awaited, or else the step's own.
  Kind kind;
  bool is_sink;
};

// Every lane ends by publishing the last level, and awaiting that of each other lane.
struct LanePlan {
  Array<LaneStep> steps;
  Array<uint32_t> first_step;  // Of each lane, and then the end.
  Array<uint32_t> step_of_task;
  uint64_t patience_ns = 0;  // How long a lane can wait in all, and still have been worth it.

  [[nodiscard]] bool empty() const { return steps.size() == 0; }
  [[nodiscard]] uint64_t bytes() const {
    return steps.bytes() + first_step.bytes() + step_of_task.bytes();
  }
  [[nodiscard]] std::span<const LaneStep> steps_of(uint32_t lane) const {
    return {steps.data() + first_step[lane], steps.data() + first_step[lane + 1]};
  }
};

// How far one core has come in its lane. Claiming a step says that all before it have finished.
class Lane {
 public:
  // Between replays, for all lanes before any is offered. Relaxed: the offers publish it.
  void rewind() {
    cursor_.store(kRewound, std::memory_order_relaxed);
    levels_.store(0, std::memory_order_relaxed);
  }
  // Sequentially consistent with each other and the count of sleepers, so no core sleeps on an
  // offer. A lane that was shut meanwhile stays so.
  void offer() { cursor_.fetch_add(1); }
  [[nodiscard]] bool is_offered() const { return cursor_.load() == kOffered; }

  // The owner's. Claims the first step; until then, the plan may be gone at any time.
  bool join() {
    uint32_t offered = kOffered;
    return is_offered() && cursor_.compare_exchange_strong(offered, kOffered + 1);
  }
  // The owner's. Release pairs with shut(), and passes on the work of the finished steps.
  bool claim_next() { return cursor_.fetch_add(1, std::memory_order_release) < kShut; }
  // Relaxed: the owner only leaves.
  [[nodiscard]] bool is_shut() const { return cursor_.load(std::memory_order_relaxed) >= kShut; }

  // For the one core that dissolves the lanes. Acquire pairs with claim_next().
  void shut() {
    const uint32_t cursor = cursor_.exchange(kShut, std::memory_order_acquire);
    claimed_when_shut_ = std::max(cursor, kOffered) - kOffered;
  }
  [[nodiscard]] uint32_t claimed_when_shut() const { return claimed_when_shut_; }

  // The release pairs with the acquire, and passes on the work of those levels.
  void publish(uint32_t levels) { levels_.store(levels, std::memory_order_release); }
  [[nodiscard]] bool has_finished(uint32_t levels) const {
    return levels_.load(std::memory_order_acquire) >= levels;
  }
  [[nodiscard]] const void* levels_line() const { return &levels_; }

 private:
  static constexpr uint32_t kRewound = 0, kOffered = 1, kShut = 1U << 31;

  alignas(kCacheLine) std::atomic<uint32_t> cursor_{kShut};  // kOffered + the steps claimed.
  uint32_t claimed_when_shut_ = 0;
  alignas(kCacheLine) std::atomic<uint32_t> levels_{0};
};

}  // namespace rondo
