// Room for what does not fit in a task's slot: long argument lists, and plans.
#pragma once

#include <bit>

#include "ring/sparse_array.h"

namespace rondo {

// Sizes round up to powers of two, each with a list of freed blocks. Once nothing is in use the
// arena starts afresh, so a request that fits at all is always met in the end.
class SpillArena {
 public:
  [[nodiscard]] bool reserve(const Allocator& allocator, uint64_t bytes) {
    start_afresh();
    return memory_.reserve(allocator, bytes);
  }

  [[nodiscard]] bool could_hold(size_t bytes) const {
    return bytes <= std::bit_floor(memory_.size());
  }

  // A request takes a block of two to this power.
  static unsigned order_of(size_t bytes) {
    return static_cast<unsigned>(std::bit_width(std::max(bytes, kSmallestBlock) - 1));
  }

  // Null if there is no room now.
  void* take(size_t bytes) {
    const unsigned order = order_of(bytes);
    void* block = freed_[order];
    if (block != nullptr) {
      freed_[order] = freed_[order]->next;
    } else if (size_t{1} << order <= memory_.size() - top_) {
      block = &memory_[top_];
      top_ += size_t{1} << order;
    } else {
      return nullptr;
    }
    ++in_use_;
    return block;
  }

  void give_back(void* block, size_t bytes) {
    FreeBlock*& freed = freed_[order_of(bytes)];
    freed = new (block) FreeBlock{freed};
    if (--in_use_ == 0) start_afresh();
  }

 private:
  static constexpr size_t kSmallestBlock = 64;

  struct FreeBlock {
    FreeBlock* next;
  };

  void start_afresh() {
    std::fill_n(freed_, std::bit_width(top_), nullptr);
    top_ = 0;
  }

  SparseArray<std::byte> memory_;
  FreeBlock* freed_[8 * sizeof(size_t)] = {};
  size_t top_ = 0;
  size_t in_use_ = 0;
};

}  // namespace rondo
