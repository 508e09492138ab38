// The rest of a task that is not plain: its blocks, priority, placement and members.
#pragma once

#include <span>

#include "platform.h"
#include "scheduler/commute_gate.h"
#include "scheduler/kernel.h"
#include "scheduler/task_slot.h"

namespace rondo {

struct Member {
  rondo_args args;
  const Kernel* kernel;
  std::span<uint32_t> cubes;  // Ascending; empty for all.
  uint32_t block_count;

  [[nodiscard]] bool runs_on(const platform::ChipInfo& chip, uint32_t index) const {
    const platform::CoreInfo core = chip.cores[index];
    const uint32_t kind = kernel->core_kind;
    if (kind == kCallerKind) return index == 0;
    return (kind == RONDO_CORE_ANY || core.kind == RONDO_CORE_ANY || kind == core.kind) &&
           (cubes.empty() || std::binary_search(cubes.begin(), cubes.end(), core.cube));
  }
};

// A task's entry on one board: a node of its pairing heap, guarded by its lock.
struct Ticket {
  TaskPlan* plan;
  Ticket* child;
  Ticket* sibling;
  Ticket* previous;  // The parent of a first child.
  uint32_t board;
  bool listed;
};

// What an in-order executor keeps with a task. Positions count what a stream has been given over
// the worker's life, so those that an earlier replay left here are long past, and do no harm.
struct Issue {
  enum class Kind : uint8_t { kKernel, kCopy, kGraph };

  std::span<uint64_t> awaited;  // For each stream, the last position that must come first.
  uint64_t position;
  uint64_t expected_ns;
  void* graph;
  uint32_t stream;
  Kind kind;
  bool is_issued;
  bool is_timed;
};

// Claims and deferrals count a little past a task's blocks, and must not wrap round.
constexpr uint32_t kMostBlocks = kWordBits == 64 ? UINT32_MAX : INT32_MAX;

// Some of a task's blocks: see block_claims.h. It is not aligned, but no two counts share a line.
struct BlockRange {
  char spacing[kIsMinimal ? 1 : kCacheLine - 2 * sizeof(Word)];
  Word end;
  std::atomic<Word> next;
};

struct TaskPlan {
  std::span<Member> members;
  std::span<Ticket> tickets;  // One for each cube named, or just one; none for a gang.
  rondo_task_id id;
  Issue* issue;      // Null unless that executor is an InOrderExecutor.
  uint64_t order;    // Among equal priorities: the id, unless a seed chooses.
  Word block_count;  // Of all members together.
  TaskSlotState* task;
  Executor* executor;     // Null for the cores. Otherwise `cubes` are children or devices.
  GateEntry* gate_entry;  // Null unless it commutes.
  int32_t priority;
  uint8_t range_count;
  bool is_gang;  // All blocks start together.
  bool same_cube;
  bool needs_caller;  // A gang that cannot start without core 0.
  bool has_block_views;

  std::atomic<Word> next_block;  // Relaxed: the board's lock publishes the task.
  TaskPlan* next_gang;
  BlockRange* ranges;
  // A gang runs whole or not at all, as its first block finds. Relaxed: it orders nothing.
  enum class Verdict : uint8_t { kOpen, kRun, kSkip };
  std::atomic<Verdict> verdict;
  std::atomic<uint32_t> barrier_counts;  // Blocks waiting << 16 | blocks still running.
  std::atomic<uint32_t> barrier_round;   // Rounds << 1 | whether a block has a handle for tasks.

  // Whether a block that is about to start is passed over, given that the run `has_halted`.
  bool skips_block(bool has_halted) {
    auto first = Verdict::kOpen;
    if (!is_gang ||
        verdict.compare_exchange_strong(first, has_halted ? Verdict::kSkip : Verdict::kRun,
                                        std::memory_order_relaxed))
      return has_halted;
    return first == Verdict::kSkip;
  }

  [[nodiscard]] bool starts_before(const TaskPlan& other) const {
    return priority != other.priority ? priority > other.priority : order < other.order;
  }
};

// One block that a core has claimed.
struct Claim {
  TaskPlan* plan = nullptr;
  uint32_t member = 0;
  uint32_t block = 0;
};

}  // namespace rondo
