// A task as the cores see it: two cache lines, one that they change and one that they only read.
// Streamed and recorded graphs share these types, and so share the scheduler.
#pragma once

#include <rondo/tensor.h>

#include <algorithm>
#include <atomic>
#include <span>

#include "base/allocator.h"
#include "base/assert.h"
#include "base/cpu.h"
#include "base/word.h"

namespace rondo {

struct Kernel;
struct TaskPlan;
struct TaskSet;

using TaskIndex = uint32_t;
constexpr TaskIndex kNoTask = UINT32_MAX;

// An entry in a task's list of successors.
class Successor {
 public:
  Successor() = default;
  Successor(TaskIndex task, bool waits_for_no_other, bool is_met_at_issue = false)
      : bits_(task << 2 | static_cast<uint32_t>(is_met_at_issue) << 1 |
              static_cast<uint32_t>(waits_for_no_other)) {}

  [[nodiscard]] TaskIndex task() const { return bits_ >> 2; }
  // It is then released without a count, and so without fetching its line from another core.
  [[nodiscard]] bool waits_for_no_other() const { return (bits_ & 1) != 0; }
  // Both tasks belong to one in-order executor, which keeps their order without the host.
  [[nodiscard]] bool is_met_at_issue() const { return (bits_ & 2) != 0; }

 private:
  uint32_t bits_;
};

struct alignas(kCacheLine) SuccessorChunk {
  static constexpr uint32_t kCapacity = kIsBare ? 3 : 14;
  SuccessorChunk* next;
  Successor successors[kCapacity];
};

struct alignas(kCacheLine) TaskSlotState {
  static constexpr uint32_t kInlineSuccessors = kIsBare ? 2 : 6;
  static constexpr uint32_t kClosed = 1U << 31;

  // Unfinished predecessors. Decrements are acq_rel, so whoever reaches 0 has seen all their work.
  std::atomic<uint32_t> pending;
  // The submitter writes an entry, then counts it with a release. The finisher sets kClosed with an
  // acquire, and so sees just the entries counted before; a later one is void.
  std::atomic<uint32_t> successor_count;
  // Unfinished blocks and deferrals, for a task that has several. Decrements are acq_rel too. Until
  // a task starts, it holds the link of next_ready().
  std::atomic<Word> holds;
  TaskSet* set;
  SuccessorChunk* more_successors;
  uint32_t predecessor_count;  // Recorded only: what `pending` returns to.
  uint32_t rank;               // Recorded only: the longest path from here on.
  Successor successors[kInlineSuccessors];

  // Lists of ready tasks are linked through the tasks. Relaxed: a list has a lock, or one owner.
  [[nodiscard]] TaskSlotState* next_ready() const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<TaskSlotState*>(
        static_cast<uintptr_t>(holds.load(std::memory_order_relaxed)));
  }
  void set_next_ready(TaskSlotState* next) {
    holds.store(reinterpret_cast<uintptr_t>(next), std::memory_order_relaxed);
  }

  // Visits the first `count` in spans. Touches nothing of the task once the last visit has begun,
  // since that may end the run.
  template <class Visit>
  void for_each_successor_span(uint32_t count, Visit visit) const {
    std::span<const Successor> span(successors, std::min(count, kInlineSuccessors));
    SuccessorChunk* const* link = &more_successors;
    while (true) {
      count -= static_cast<uint32_t>(span.size());
      if (count != 0) prefetch(*link);
      visit(span);
      if (count == 0) return;
      span = {(*link)->successors, std::min(count, SuccessorChunk::kCapacity)};
      link = &(*link)->next;
    }
  }

  // Relaxed: a recorded list never changes.
  template <class Visit>
  void for_each_recorded_successor(Visit visit) const {
    for_each_successor_span(successor_count.load(std::memory_order_relaxed),
                            [&](std::span<const Successor> span) {
                              for (const Successor successor : span) visit(successor);
                            });
  }
};

// Where the builder of a graph writes a task's next successor.
struct SuccessorCursor {
  SuccessorChunk* last_chunk;
  uint32_t count;

  // `take_chunk` is called if the list needs another.
  template <class TakeChunk>
  void append(TaskSlotState& state, Successor successor, TakeChunk take_chunk) {
    if (count < TaskSlotState::kInlineSuccessors) {
      state.successors[count++] = successor;
      return;
    }
    if (offset() == 0) {
      SuccessorChunk*& link =
          count == TaskSlotState::kInlineSuccessors ? state.more_successors : last_chunk->next;
      last_chunk = link = take_chunk();
    }
    last_chunk->successors[offset()] = successor;
    ++count;
  }

  static constexpr uint32_t chunks_for(uint32_t successors) {
    constexpr uint32_t kSpare = SuccessorChunk::kCapacity - 1 - TaskSlotState::kInlineSuccessors;
    return (successors + kSpare) / SuccessorChunk::kCapacity;
  }

 private:
  [[nodiscard]] uint32_t offset() const {
    return (count - TaskSlotState::kInlineSuccessors) % SuccessorChunk::kCapacity;
  }
};

struct alignas(kCacheLine) TaskLaunch {
  static constexpr uint32_t kInlineScalars = 2;

  rondo_args args;
  const Kernel* kernel;  // A group's first.
  rondo_task_id id;
  TaskPlan* plan;  // Null for a plain task: one block, priority 0, any core.
  uint64_t scalars[kInlineScalars];
};

struct alignas(kCacheLine) InlineArgs {
  static constexpr uint32_t kCapacity = kIsBare ? 3 : 4;
  rondo_arg args[kCapacity];
};

// Recorded arguments are packed, so even a few may straddle two lines.
inline void prefetch_args(const rondo_args& args) {
  prefetch(args.tensors);
  prefetch(args.tensors + std::min(args.tensor_count, InlineArgs::kCapacity));
}

inline void prefetch_data(const rondo_args& args) {
  for (const rondo_arg& arg :
       std::span(args.tensors, std::min(args.tensor_count, InlineArgs::kCapacity))) {
    if (arg.access == RONDO_IN) {
      prefetch(arg.tensor->data);
    } else if (arg.access <= RONDO_INOUT) {
      prefetch_for_write(arg.tensor->data);
    }
  }
}

static_assert(kIsBare || (sizeof(TaskSlotState) == kCacheLine && sizeof(TaskLaunch) == kCacheLine));
static_assert(sizeof(Word) >= sizeof(uintptr_t));

}  // namespace rondo
