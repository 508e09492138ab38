// A heap's blocks once rondo_release has been used on it, when they no longer end in the order of a
// stack.
//
// New blocks go to the next gap between live ones, round a lap that starts short, to stay in the
// cache. It doubles when it has no gap or catches up with unfinished tasks, up to the whole
// reservation. The list is sorted by address, with its spare entries at the cursor, so adding a
// block moves no other. A block that has ended stays listed until its bytes are taken again, since
// a task that was given any view of it keeps all of it.
//
// Blocks never move, so scattered small ones can leave no gap for a large one that the heap's rule
// admits. That one goes to a further list with a reservation of its own, which is kept.
#pragma once

#include "base/function_ref.h"
#include "ring/sparse_array.h"

namespace rondo {

class BlockList {
 public:
  struct Block {
    std::byte* memory;
    uint64_t bytes;   // Aligned, and not 0.
    uint64_t origin;  // The stamp on its views.
    uint64_t scope;   // That of its scope, or 0 once it has been released.
  };

  // What only the heap's user knows.
  struct Judge {
    FunctionRef<bool(uint64_t scope)> is_open;
    FunctionRef<bool(std::span<std::byte> ended_blocks)> is_in_use;
    FunctionRef<void(std::span<std::byte> ended_blocks)> wait_for;
  };

  struct Destroy {
    void operator()(BlockList* list) const {
      if (kReleases) list->allocator_.destroy(list);
    }
  };
  using Pointer = std::unique_ptr<BlockList, Destroy>;

  // Further reservations come from `source`.
  BlockList(const Allocator& allocator, const Allocator& source)
      : allocator_(allocator), source_(source) {}

  // Starts empty. Blocks may then be appended, by rising address.
  [[nodiscard]] bool begin(std::span<std::byte> reservation, uint64_t lap);
  void append(const Block& block);

  // Sets the block's memory, and lists it. `held` counts it too. False if memory is out.
  [[nodiscard]] bool add(Block& block, uint64_t held, const Judge& judge);

  // The block, live or not, that has this address, or null.
  [[nodiscard]] Block* find(const void* address) const {
    const BlockList* list = this;
    while (list != nullptr && list->offset_of(address) >= list->reservation_.size())
      list = list->further_.get();
    return list != nullptr ? list->find_here(list->offset_of(address)) : nullptr;
  }

 private:
  [[nodiscard]] uint64_t offset_of(const void* address) const {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(reservation_.data());
  }
  [[nodiscard]] uint64_t end_of(const Block& block) const {
    return offset_of(block.memory) + block.bytes;
  }
  [[nodiscard]] Block* find_here(uint64_t offset) const {
    Block* const first = offset < cursor_ ? blocks_.begin() : later_;
    Block* const end = offset < cursor_ ? earlier_end_ : blocks_.end();
    Block* const found = std::partition_point(
        first, end, [&](const Block& block) { return end_of(block) <= offset; });
    return found != end && offset_of(found->memory) <= offset ? found : nullptr;
  }

  void pass_up_to(const Block* end);
  Block* seek_gap(uint64_t bytes, const Judge& judge);
  bool lengthen_lap();
  bool add_here(Block& block, uint64_t held, const Judge& judge);

  Allocator allocator_;
  Allocator source_;
  std::span<std::byte> reservation_;
  SparseArray<std::byte> own_memory_;  // Only in a further list.
  Pointer further_;

  SparseArray<Block> blocks_;
  Block* earlier_end_ = nullptr;  // Those below the cursor are at the start of `blocks_`.
  Block* later_ = nullptr;        // The others are at its end.
  uint64_t cursor_ = 0;           // Never within a block.
  uint64_t lap_ = 0;              // No block lies beyond it.
};

}  // namespace rondo
