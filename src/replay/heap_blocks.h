// Finds the rondo_alloc block that an address is in, as a run's allocations go by in order.
#pragma once

#include <rondo/types.h>

#include "base/array.h"

namespace rondo {

// A block is filled with one byte when it is given out, so that a store in it shows.
constexpr std::byte kUnfilled{0xA7};

inline void mark_unfilled(std::span<std::byte> block) { std::ranges::fill(block, kUnfilled); }

inline bool is_unfilled(std::span<std::byte> block) {
  return block.empty() || (block[0] == kUnfilled &&
                           std::memcmp(block.data(), block.data() + 1, block.size() - 1) == 0);
}

class HeapBlocks {
 public:
  struct Block {
    std::byte* memory;
    uint64_t bytes;
    uint32_t number;  // Among the run's allocations, from 0.
    bool used;
  };

  explicit HeapBlocks(const Allocator& allocator)
      : rings_{Vector<Block>(allocator), Vector<Block>(allocator), Vector<Block>(allocator),
               Vector<Block>(allocator)} {}

  // A heap only rewinds over ended scopes, so blocks from here up can never be named again.
  [[nodiscard]] bool add(uint32_t ring, std::byte* memory, uint64_t bytes) {
    Vector<Block>& blocks = rings_[ring];
    while (!blocks.empty() && blocks.back().memory >= memory) blocks.truncate(blocks.size() - 1);
    return blocks.push({memory, bytes, count_++, false});
  }

  [[nodiscard]] Block* find(uintptr_t address) const {
    const auto start = [](const Block& block) { return reinterpret_cast<uintptr_t>(block.memory); };
    for (const Vector<Block>& blocks : rings_) {
      Block* after = std::ranges::upper_bound(blocks.begin(), blocks.end(), address, {}, start);
      if (after != blocks.begin() && address - start(after[-1]) < after[-1].bytes) return after - 1;
    }
    return nullptr;
  }

 private:
  Vector<Block> rings_[RONDO_RING_COUNT];
  uint32_t count_ = 0;
};

}  // namespace rondo
