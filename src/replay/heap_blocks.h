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
      : rings_{Stacks(allocator), Stacks(allocator), Stacks(allocator), Stacks(allocator)} {}

  // Forgets the blocks that had any of its bytes.
  [[nodiscard]] bool add(uint32_t ring, std::byte* memory, uint64_t bytes);
  [[nodiscard]] Block* find(uintptr_t address) const;

 private:
  // A heap hands blocks out by rising address, and now and then goes back. So they are kept in two
  // stacks, whose tops are on either side of the latest block.
  struct Stacks {
    explicit Stacks(const Allocator& allocator) : below(allocator), above(allocator) {}

    Vector<Block> below;
    Vector<Block> above;  // Only after rondo_release can these be live.
  };

  Stacks rings_[RONDO_RING_COUNT];
  uint32_t count_ = 0;
};

}  // namespace rondo
