// All that the scheduler keeps for one core. Only that core's thread writes it, its queue aside.
#pragma once

#include "scheduler/active_call.h"
#include "scheduler/ready_queue.h"

namespace rondo {

struct Core {
  // Whether it counts among its group's searching cores, or has been idle() since its last task.
  enum class Search : uint8_t { kNone, kSearching, kResting };

  ActiveCall active;
  uint32_t index = 0;
  uint32_t log = 0;  // Which of a TaskSet's logs it writes.
  // A model is to call its next kernel later, which rules out a nested one.
  bool is_stepped = false;
  bool chains_blocks = false;     // It claims a task's next block as it ends one.
  TaskSlotState* next = nullptr;  // Ready, and kept from the queue since this core runs it next.
  Claim next_block;
  Word ended_blocks = 0;  // Of the task of `next_block`, and not yet taken off its `holds`.
  // Decrements of one task's `pending` that are put off while this core's next task has the same
  // successor, which could not start anyway.
  TaskSlotState* delayed_task = nullptr;
  uint32_t delayed_count = 0;
  uint32_t until_sample = 0;
  uint32_t last_sample_ns = 0;
  uint32_t sample_ns = 0;  // Of the current task, or 0.
  uint32_t next_victim = 0;
  TaskIndex prefetched_after = 0;
  uint16_t group = 0;
  uint16_t far_step = 0;  // How far from that group it looked last.
  Search search = Search::kNone;
  uint8_t tiny_samples = 0;    // Rises with each sample of a tiny task, and falls fast with others.
  uint8_t quiet_starts = 0;    // Plain tasks in a row that it started with nothing on the boards.
  uint8_t far_offers = 0;      // Looks in a row in which it left an offer to nearer cores.
  uint64_t away_until_ns = 0;  // It steals nothing until then.
  // Relaxed, and only statistics. They may wrap round.
  std::atomic<Word> sampled_ns{0};
  std::atomic<Word> sample_count{0};
  // A hint for thieves, from a sample until it runs out of tasks. Never set for core 0.
  alignas(kCacheLine) std::atomic<bool> runs_tiny_tasks{false};
  ReadyQueue queue;

  [[nodiscard]] bool has_tiny_tasks() const {
    return !kIsMinimal && tiny_samples >= tuning::kFewestTinySamples;
  }

  // Whether it has work that the other cores cannot see.
  [[nodiscard]] bool keeps_work() const { return next != nullptr || delayed_count != 0; }

  void note_sample(uint64_t ns) {
    last_sample_ns = sample_ns = static_cast<uint32_t>(std::clamp<uint64_t>(ns, 1, UINT32_MAX));
    until_sample = sample_ns > tuning::kLongTaskNs ? 0 : tuning::kTasksBetweenSamples;
    const Word total_ns = sampled_ns.load(std::memory_order_relaxed);
    sampled_ns.store(total_ns + std::min(sample_ns, tuning::kLongTaskNs),
                     std::memory_order_relaxed);
    sample_count.store(sample_count.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }
};

// Gives cores tasks that have not come through their queues. It is asked on a core's own thread,
// and only when that core has found nothing else.
class TaskSource {
 public:
  // Runs tasks, if it has any. It leaves in `core.active` one that is still to be finished, or
  // null.
  virtual bool start(Core& core) = 0;
  // Sequentially consistent with the count of sleepers.
  [[nodiscard]] virtual bool has_work_for(const Core& core) const = 0;
  // Core 0 is held up in a task that it runs by itself; see StallTimer.
  virtual void core_0_stalls(Core& core) = 0;

 protected:
  ~TaskSource() = default;
};

}  // namespace rondo
