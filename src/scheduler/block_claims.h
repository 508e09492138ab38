// Claiming the blocks of a task. Each is claimed once, by any core, without a lock.
//
// A task with many blocks has them in ranges, each counted on a cache line of its own. A core
// starts on the range at its own place, and goes on to the next ones when that is used up. So cores
// share a count only near the end, and no block waits for one particular core. The plan's
// `next_block` then holds a bit for each range that has blocks left.
//
// All is relaxed: a board's lock publishes the task, and a claim passes no data on.
#pragma once

#include <bit>

#include "base/tuning.h"
#include "scheduler/task_plan.h"

namespace rondo {

// 0 if one count is enough.
inline uint32_t block_ranges_for(uint32_t block_count, uint32_t core_count) {
  const uint32_t count =
      std::min({block_count / tuning::kFewestBlocksARange, core_count, kWordBits});
  return kIsMinimal || count < 2 ? 0 : count;
}

inline std::span<BlockRange> ranges_of(const TaskPlan& plan) {
  return {plan.ranges, kIsMinimal ? 0 : size_t{plan.range_count}};
}

inline void reset_claims(TaskPlan& plan) {
  const size_t count = ranges_of(plan).size();
  plan.next_block.store(count == 0 ? 0 : ~Word{0} >> (kWordBits - count),
                        std::memory_order_relaxed);
  Word start = 0;
  for (size_t index = 0; index < count; ++index) {
    BlockRange& range = plan.ranges[index];
    range.end = static_cast<Word>(uint64_t{plan.block_count} * (index + 1) / count);
    range.next.store(std::exchange(start, range.end), std::memory_order_relaxed);
  }
}

struct ClaimedBlock {
  Claim claim;           // Empty if none was left.
  bool is_last = false;  // True for exactly one of a task's claims.
};

inline ClaimedBlock claim_block(TaskPlan& plan, uint32_t core, uint32_t core_count) {
  if (ranges_of(plan).empty()) {
    const Word block = plan.next_block.fetch_add(1, std::memory_order_relaxed);
    if (block >= plan.block_count) return {};
    return {{&plan, 0, static_cast<uint32_t>(block)}, block + 1 == plan.block_count};
  }
  const auto home = static_cast<int>(core * plan.range_count / core_count);
  for (Word left = std::rotr(plan.next_block.load(std::memory_order_relaxed), home); left != 0;
       left &= left - 1) {
    const size_t index = static_cast<size_t>(std::countr_zero(left) + home) % kWordBits;
    BlockRange& range = plan.ranges[index];
    const Word block = range.next.fetch_add(1, std::memory_order_relaxed);
    if (block >= range.end) continue;
    const Word bit = Word{1} << index;
    return {{&plan, 0, static_cast<uint32_t>(block)},
            block + 1 == range.end &&
                plan.next_block.fetch_and(~bit, std::memory_order_relaxed) == bit};
  }
  return {};
}

// Returns how many that were. If there were any, no other claim is the last.
inline Word claim_all_blocks(TaskPlan& plan) {
  const auto claim = [](std::atomic<Word>& next, Word end) {
    return end - std::min(next.exchange(end, std::memory_order_relaxed), end);
  };
  if (ranges_of(plan).empty()) return claim(plan.next_block, plan.block_count);
  Word count = 0;
  for (BlockRange& range : ranges_of(plan)) count += claim(range.next, range.end);
  return count;
}

}  // namespace rondo
