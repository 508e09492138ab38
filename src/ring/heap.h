// A ring's heap: bump allocation that refuses by rule, never by timing.
//
// Twice the budget is reserved. Memory of ended scopes is skipped, so that their tasks can overlap
// with later ones, until a lap's worth has been skipped; then the top rewinds to the last block
// that an open scope holds. A lap is never above the budget, so whatever the rule admits always
// fits. Laps start short, to stay in the cache, and double whenever they catch up with unfinished
// tasks. Bare metal has no memory to skip: it reserves the budget alone, and its laps are empty.
//
// From its first rondo_release to the end of the run, a BlockList places the blocks instead.
#pragma once

#include <bit>

#include "base/tuning.h"
#include "base/word.h"
#include "ring/block_list.h"

namespace rondo {

class Heap {
 public:
  // What a scope restores when it ends.
  struct Mark {
    Word held;
    Word floor;
  };

  static uint64_t reservation_for(uint64_t budget) {
    return saturating_multiply(align_up(budget, RONDO_HEAP_ALIGN), kIsBare ? 1 : 2);
  }

  // Blocks come from `source`, which may be shared. Keeps the memory if it is large enough already.
  [[nodiscard]] bool reserve(const Allocator& allocator, const Allocator& source, uint64_t budget) {
    if (reservation_for(budget) > memory_.size()) {
      if (!memory_.reserve(source, reservation_for(budget)) ||
          !stretches_.reserve(allocator, memory_.size() / kBytesAWord + 1)) {
        memory_ = {};
        return false;
      }
    }
    budget_ = budget;
    return true;
  }

  // A recording takes full laps, since each reuse of memory becomes an edge for good.
  void begin_run(bool full_laps) {
    held_ = floor_ = top_ = reach_ = peak_ = 0;
    is_scattered_ = false;
    if constexpr (!kIsBare)
      lap_ = full_laps ? budget_ : std::min<Word>(budget_, tuning::kFirstHeapLapBytes);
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

  // A next block of `bytes`, and the rest of the last earlier block under it: a task that was given
  // any view of a block keeps all of it.
  [[nodiscard]] Word reused_bytes(uint64_t bytes) const {
    Word end = top_ + aligned_size(bytes);
    while (end < reach_) {
      const Word later_starts = stretches_[end / kBytesAWord].starts >> bit_of(end);
      if (later_starts != 0)
        return std::min(end + static_cast<Word>(std::countr_zero(later_starts)) * RONDO_HEAP_ALIGN,
                        reach_) -
               top_;
      end = next_word(end);
    }
    return reach_ - top_;
  }

  // Moves the next block to untouched memory, if the budget allows.
  bool step_aside() {
    if (kIsBare || lap_ == budget_ || reach_ - held_ > budget_) return false;
    top_ = reach_;
    lap_ = std::min(budget_, 2 * std::max(lap_, reach_ - held_));
    return true;
  }

  void take(uint64_t bytes) {
    const Word aligned = aligned_size(bytes);
    const Word end = top_ + aligned;
    for (Word at = top_; at < end; at = next_word(at)) {
      const Word bits = std::min(end - at, kBytesAWord - at % kBytesAWord) / RONDO_HEAP_ALIGN;
      Word& word = stretches_[at / kBytesAWord].starts;
      if (at >= reach_ && bit_of(at) == 0) word = 0;  // The run's first use of it.
      word &= ~(~Word{0} >> (kWordBits - bits) << bit_of(at));
      if (at == top_) word |= Word{1} << bit_of(at);
      if (bit_of(at) + bits == kWordBits) {
        stretches_[at / kBytesAWord].last_end = end;
      } else {
        word |= Word{1} << bit_of(end);
      }
    }
    if (held_ == 0) first_held_ = top_;
    floor_ = top_ = end;
    held_ += aligned;
    reach_ = std::max(reach_, top_);
    peak_ = std::max(peak_, held_);
  }

  // Whether a span of addresses touches this heap without lying in one block of an open scope.
  [[nodiscard]] bool leaves_block(uint64_t begin, uint64_t end) const {
    if (begin == end || end <= base() || begin >= base() + memory_.size()) return false;
    const uint64_t offset = begin - base();
    return offset >= floor_ || end - base() > end_of_block(offset);
  }

  // ---- Blocks that end in any order ----

  [[nodiscard]] bool is_scattered() const { return kReleases && is_scattered_; }
  // `stamp` sets the origin and scope of each block that an open scope may hold.
  [[nodiscard]] bool scatter(const Allocator& allocator, const Allocator& source,
                             FunctionRef<void(BlockList::Block&)> stamp);
  // The rest are for a heap that is scattered. This takes the place of next_block() and take().
  [[nodiscard]] bool take_scattered(BlockList::Block& block, const BlockList::Judge& judge);
  [[nodiscard]] BlockList::Block* find_block(const void* address) const {
    return list_->find(address);
  }
  // The marks of inner scopes of this ring count the block too, and are the caller's to lower.
  void release(BlockList::Block& block) {
    block.scope = 0;
    held_ -= std::min<Word>(held_, block.bytes);
  }
  // False for a block that found no gap.
  [[nodiscard]] bool reserves(const std::byte* memory) const {
    return reinterpret_cast<uintptr_t>(memory) - base() < memory_.size();
  }

  [[nodiscard]] Mark mark() const { return {held_, floor_}; }
  void restore(Mark mark) {
    held_ = mark.held;
    floor_ = mark.floor;
  }

  [[nodiscard]] uintptr_t base() const { return reinterpret_cast<uintptr_t>(memory_.data()); }
  [[nodiscard]] std::span<std::byte> reservation() const {
    return {memory_.data(), memory_.size()};
  }
  [[nodiscard]] std::byte* at(uint64_t offset) const { return memory_.data() + offset; }
  [[nodiscard]] bool contains(uint64_t address) const { return address - base() < reach_; }
  [[nodiscard]] uint64_t budget() const { return budget_; }
  [[nodiscard]] uint64_t held() const { return held_; }
  [[nodiscard]] uint64_t peak() const { return peak_; }
  [[nodiscard]] uint64_t reach() const { return reach_; }

 private:
  // Where blocks lie in kBytesAWord bytes below `reach_`.
  struct Stretch {
    Word starts;    // A bit for each aligned offset.
    Word last_end;  // Of the block that has the last byte.
  };

  static constexpr Word kBytesAWord = Word{kWordBits} * RONDO_HEAP_ALIGN;
  static Word bit_of(Word offset) { return offset % kBytesAWord / RONDO_HEAP_ALIGN; }
  static Word next_word(Word offset) { return offset - offset % kBytesAWord + kBytesAWord; }
  // Of a block that the heap admits.
  static Word aligned_size(uint64_t bytes) {
    return (static_cast<Word>(bytes) + RONDO_HEAP_ALIGN - 1) & ~Word{RONDO_HEAP_ALIGN - 1};
  }

  // Of the block that has had this offset last, which is below `reach_`.
  [[nodiscard]] Word end_of_block(Word offset) const {
    const Word later_starts = stretches_[offset / kBytesAWord].starts >> bit_of(offset) >> 1;
    if (later_starts == 0) return stretches_[offset / kBytesAWord].last_end;
    return (offset / RONDO_HEAP_ALIGN + 1 + static_cast<Word>(std::countr_zero(later_starts))) *
           RONDO_HEAP_ALIGN;
  }

  SparseArray<std::byte> memory_;
  SparseArray<Stretch> stretches_;
  Word budget_ = 0;
  Word held_ = 0;        // By open scopes.
  Word first_held_ = 0;  // The start of their first block.
  Word floor_ = 0;       // The end of their last block.
  Word top_ = 0;
  Word reach_ = 0;  // The highest that the top has been in this run.
  Word lap_ = 0;
  Word peak_ = 0;
  BlockList::Pointer list_;  // Null until it is first scattered.
  bool is_scattered_ = false;
};

}  // namespace rondo
