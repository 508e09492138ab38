// A ring's heap: bump allocation that refuses by rule, never by timing.
//
// Twice the budget is reserved. Memory of ended scopes is skipped, so that their tasks can overlap
// with later ones, until a lap's worth has been skipped; then the top rewinds to the last block
// that an open scope holds. A lap is never above the budget, so whatever the rule admits always
// fits. Laps start short, to stay in the cache, and double whenever they catch up with unfinished
// tasks.
#pragma once

#include "base/array.h"
#include "platform.h"

namespace rondo {

class Heap {
 public:
  // What a scope restores when it ends.
  struct Mark {
    uint64_t held;
    uint64_t floor;
  };

  static uint64_t reservation_for(uint64_t budget) {
    return saturating_multiply(align_up(budget, RONDO_HEAP_ALIGN), 2);
  }

  // Keeps the memory if it is large enough already.
  [[nodiscard]] bool reserve(const Allocator& allocator, uint64_t budget) {
    if (reservation_for(budget) > memory_.size()) {
      if (!memory_.reserve(allocator, reservation_for(budget))) return false;
      platform::expect_sparse_use(memory_.data(), memory_.size());
    }
    budget_ = budget;
    return true;
  }

  // A recording takes full laps, since each reuse of memory becomes an edge for good.
  void begin_run(bool full_laps) {
    held_ = floor_ = top_ = reach_ = peak_ = 0;
    lap_ = full_laps ? budget_ : std::min(budget_, kFirstLap);
  }

  [[nodiscard]] bool admits(uint64_t bytes) const {
    return saturating_add(held_, bytes) <= budget_;
  }

  // Where the next block would go. Unfinished tasks may still use it if is_reused().
  std::byte* next_block() {
    if (top_ - held_ > lap_) top_ = floor_;
    return memory_.data() + top_;
  }
  [[nodiscard]] bool is_reused() const { return top_ < reach_; }

  // Moves the next block to untouched memory, if the budget allows.
  bool step_aside() {
    if (lap_ == budget_ || reach_ - held_ > budget_) return false;
    top_ = reach_;
    lap_ = std::min(budget_, 2 * std::max(lap_, reach_ - held_));
    return true;
  }

  void take(uint64_t bytes) {
    const uint64_t aligned = align_up(bytes, RONDO_HEAP_ALIGN);
    floor_ = top_ += aligned;
    held_ += aligned;
    reach_ = std::max(reach_, top_);
    peak_ = std::max(peak_, held_);
  }

  [[nodiscard]] Mark mark() const { return {held_, floor_}; }
  void restore(Mark mark) {
    held_ = mark.held;
    floor_ = mark.floor;
  }

  [[nodiscard]] uintptr_t base() const { return reinterpret_cast<uintptr_t>(memory_.data()); }
  // The end counts, since an empty block may lie there.
  [[nodiscard]] bool contains(uint64_t address) const { return address - base() <= reach_; }
  [[nodiscard]] uint64_t budget() const { return budget_; }
  [[nodiscard]] uint64_t held() const { return held_; }
  [[nodiscard]] uint64_t peak() const { return peak_; }
  [[nodiscard]] uint64_t reach() const { return reach_; }

 private:
  static constexpr uint64_t kFirstLap = 64 << 10;

  Array<std::byte> memory_;
  uint64_t budget_ = 0;
  uint64_t held_ = 0;   // By open scopes.
  uint64_t floor_ = 0;  // The end of their last block.
  uint64_t top_ = 0;
  uint64_t reach_ = 0;  // The highest that the top has been in this run.
  uint64_t lap_ = 0;
  uint64_t peak_ = 0;
};

}  // namespace rondo
