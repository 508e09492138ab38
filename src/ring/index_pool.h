// Hands out the indices of a fixed table. The latest one returned goes first, so a small load stays
// on a few pages.
#pragma once

#include "ring/sparse_array.h"

namespace rondo {

class IndexPool {
 public:
  [[nodiscard]] bool reserve(const Allocator& allocator, uint64_t capacity) {
    clear();
    return returned_.reserve(allocator, capacity);
  }
  void clear() { returned_count_ = touched_ = 0; }

  [[nodiscard]] size_t capacity() const { return returned_.size(); }
  [[nodiscard]] size_t room() const { return capacity() - in_use(); }
  [[nodiscard]] uint32_t in_use() const { return touched_ - returned_count_; }
  [[nodiscard]] uint32_t touched() const {
    return touched_;
  }  // Indices from here on were never taken.

  // What take() would give after `ahead` more takes.
  [[nodiscard]] uint32_t peek(uint32_t ahead = 0) const {
    return ahead < returned_count_ ? returned_[returned_count_ - 1 - ahead]
                                   : touched_ + (ahead - returned_count_);
  }
  uint32_t take() { return returned_count_ != 0 ? returned_[--returned_count_] : touched_++; }
  void give_back(uint32_t index) { returned_[returned_count_++] = index; }

 private:
  SparseArray<uint32_t> returned_;
  uint32_t returned_count_ = 0;
  uint32_t touched_ = 0;
};

}  // namespace rondo
