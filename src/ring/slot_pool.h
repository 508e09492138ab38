// Hands out the slots of a table in address order, so that every core can fetch them ahead. It goes
// back to the first once it is well past the number in use, so a small load stays on a few pages.
#pragma once

#include <bit>

#include "base/build.h"
#include "base/tuning.h"
#include "ring/sparse_array.h"

namespace rondo {

class SlotPool {
 public:
  [[nodiscard]] bool reserve(const Allocator& allocator, uint32_t capacity) {
    capacity_ = capacity;
    if (!free_.reserve(allocator, (capacity + kWordBits - 1) / kWordBits)) return false;
    clear();
    return true;
  }
  // Slot 0 is then the next.
  void clear() {
    in_use_ = touched_ = 0;
    open_word(0);
  }

  [[nodiscard]] uint32_t in_use() const { return in_use_; }
  // Slots from here on have not been taken since clear().
  [[nodiscard]] uint32_t touched() const {
    return is_first_pass_ && word_ != 0 ? next() : touched_;
  }

  // There is a free one.
  uint32_t take() {
    if (word_ == 0) [[unlikely]]
      open_next_word();
    const uint32_t slot = next();
    ++in_use_;
    word_ &= word_ - 1;
    return slot;
  }
  void give_back(uint32_t slot) {
    --in_use_;
    free_[slot / kWordBits] |= size_t{1} << slot % kWordBits;
  }

 private:
  static constexpr uint32_t kWordBits = 8 * sizeof(size_t);
  static constexpr uint32_t kSlack = kIsMinimal ? kWordBits : tuning::kSpareSlotsAPass;

  [[nodiscard]] uint32_t next() const {
    return first_ + static_cast<uint32_t>(std::countr_zero(word_));
  }

  void open_word(uint32_t first) {
    first_ = first;
    is_first_pass_ = first == touched_;
    word_ = is_first_pass_ ? SIZE_MAX >> (kWordBits - std::min(kWordBits, capacity_ - first))
                           : free_[first / kWordBits];
    if (is_first_pass_) touched_ = std::min(first + kWordBits, capacity_);
    free_[first / kWordBits] = 0;
  }

  // A quarter of the slots that a pass looks at are free, so it costs the same however many are
  // not.
  [[gnu::noinline]] void open_next_word() {
    const uint32_t end = std::min(in_use_ + in_use_ / 3 + kSlack, capacity_);
    do open_word(first_ + kWordBits < end ? first_ + kWordBits : 0);
    while (word_ == 0);
  }

  size_t word_ = 0;  // The free slots from `first_` on, which `free_` no longer has.
  uint32_t first_ = 0;
  uint32_t in_use_ = 0;
  uint32_t touched_ = 0;
  uint32_t capacity_ = 0;
  bool is_first_pass_ = false;
  SparseArray<size_t> free_;
};

}  // namespace rondo
