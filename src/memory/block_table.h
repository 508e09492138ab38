// The blocks that rondo_malloc has given out. Entries never move, so a run can test a stamp without
// the lock while another thread allocates.
#pragma once

#include <bit>

#include "base/array.h"
#include "base/mutex.h"
#include "tensor/origin.h"
#include "tensor/overlap.h"

namespace rondo {

class BlockTable {
 public:
  BlockTable(const Allocator& allocator, uint16_t worker_tag)
      : allocator_(allocator), worker_tag_(worker_tag) {}
  BlockTable(const BlockTable&) = delete;
  BlockTable& operator=(const BlockTable&) = delete;
  ~BlockTable();

  [[nodiscard]] uint16_t worker_tag() const { return worker_tag_; }

  // Sets the data and origin of the view, which has its space.
  [[nodiscard]] bool allocate(const Allocator& source, uint64_t bytes, rondo_tensor& view);
  void free(Origin live);
  void free_space(uint32_t space);

  [[nodiscard]] bool holds(Origin live, uint32_t space, const Footprint& print) const {
    const Block& block = at(live.block_index());
    const auto begin = reinterpret_cast<uintptr_t>(block.memory);
    return block.space == space &&
           (print.empty() || (print.begin >= begin && print.end <= begin + block.bytes));
  }

  [[nodiscard]] bool is_live(Origin origin) const {
    // Acquire pairs with the release in allocate(), which publishes the page.
    return origin.block_index() < size_.load(std::memory_order_acquire) &&
           at(origin.block_index()).origin.load(std::memory_order_relaxed) == origin.bits();
  }

  // Calls `visit(origin, address, bytes)` for each live block.
  template <class Visit>
  void for_each(Visit visit) {
    const Lock lock(mutex_);
    for (uint32_t index = 0; index < size_.load(std::memory_order_relaxed); ++index) {
      const Block& block = at(index);
      const uint64_t origin = block.origin.load(std::memory_order_relaxed);
      if (origin != 0)
        visit(Origin(origin), reinterpret_cast<uintptr_t>(block.memory), block.bytes);
    }
  }

 private:
  static constexpr uint32_t kNoBlock = UINT32_MAX;
  static constexpr uint32_t kFirstPage = 16;

  struct Block {
    std::atomic<uint64_t> origin;  // 0 while free.
    void* memory;
    uint64_t bytes;
    uint32_t generation;
    uint32_t next_free;
    uint32_t space;
    Allocator source;
  };

  void free_locked(uint32_t index);

  // Each page is twice the one before.
  static unsigned page_of(uint32_t index) {
    return static_cast<unsigned>(std::bit_width(index / kFirstPage + 1) - 1);
  }
  [[nodiscard]] Block& at(uint32_t index) const {
    return pages_[page_of(index)][index + kFirstPage - (kFirstPage << page_of(index))];
  }

  Allocator allocator_;
  uint16_t worker_tag_;
  Mutex mutex_;  // Guards every change.
  Array<Block> pages_[std::bit_width(Origin::kMaxBlocks / kFirstPage)];
  std::atomic<uint32_t> size_{0};
  uint32_t first_free_ = kNoBlock;
};

}  // namespace rondo
