// The blocks that rondo_malloc has given out. Entries never move, so a run can test a stamp without
// the lock while another thread allocates.
//
// It also has its worker's tag, which is in every stamp. Views may pass between workers, so all
// tables of a process are listed, and no two have one tag.
//
// A stale view must never pass for live, so no stamp is given twice. An entry whose serial numbers
// have run out is not used again, and a tag's next table begins where the earlier ones left off.
#pragma once

#include <bit>

#include "base/array.h"
#include "base/mutex.h"
#include "base/process_list.h"
#include "tensor/origin.h"
#include "tensor/overlap.h"

namespace rondo {

class BlockTable {
 public:
  // Where a block lies, and what a view that bears its stamp does there.
  struct Extent {
    uint64_t begin = 0;
    uint64_t end = 0;
    uint32_t space = 0;

    [[nodiscard]] bool holds(const Footprint& print) const {
      return print.empty() || (print.begin >= begin && print.end <= end);
    }
    // A view that is wholly elsewhere was given other data, and only kept the stamp.
    [[nodiscard]] bool is_left_by(const Footprint& print) const {
      return !holds(print) && print.begin < end && begin < print.end;
    }
  };

  explicit BlockTable(const Allocator& allocator);
  BlockTable(const BlockTable&) = delete;
  BlockTable& operator=(const BlockTable&) = delete;
  ~BlockTable();

  [[nodiscard]] uint16_t worker_tag() const { return worker_tag_; }

  // Tags are used again, so the serial numbers of each worker's scopes begin somewhere else.
  [[nodiscard]] uint64_t first_serial() const { return first_serial_; }

  // Sets the data and origin of the view, which has its space.
  [[nodiscard]] bool allocate(const Allocator& source, uint64_t bytes, rondo_tensor& view);
  void free(Origin live);
  void free_space(uint32_t space);
  void mark(Origin origin);  // For free_marked(), if it is still live.
  void free_marked();

  // False if the stamp's block has been freed, or its worker destroyed, whichever worker that is.
  // `extent` is left alone unless it is a block of this copy of the library.
  [[nodiscard]] bool is_live(Origin origin, Extent& extent) const {
    return origin.worker() == worker_tag_ ? has_block(origin, extent)
                                          : is_live_elsewhere(origin, extent);
  }
  [[nodiscard]] bool is_live(Origin origin) const {
    Extent unwanted;
    return is_live(origin, unwanted);
  }

  // Calls `visit(origin, address, bytes)` for each live block of every worker.
  template <class Visit>
  static void for_each(Visit visit) {
    const ProcessList<BlockTable> tables;
    for (BlockTable* table = tables.first(); table != nullptr; table = table->next_in_process) {
      if (table->epoch_ != platform::process_epoch()) continue;  // Its lock may be held for ever.
      const Lock lock(table->mutex_);
      for (uint32_t index = 0; index < table->size_.load(std::memory_order_relaxed); ++index) {
        const Block& block = table->at(index);
        if (block.stamp.load(std::memory_order_relaxed) == 0) continue;
        visit(Origin::of_block(table->worker_tag_, index, block.generation),
              reinterpret_cast<uintptr_t>(block.memory), block.bytes);
      }
    }
  }

  BlockTable* next_in_process = nullptr;  // By tag, from the first on.

 private:
  static constexpr uint32_t kNoBlock = UINT32_MAX;
  static constexpr uint32_t kFirstPage = kIsBare ? 4 : 16;

  struct Block {
    std::atomic<uint32_t> stamp;  // Origin::block_stamp(), or 0 while free.
    void* memory;
    uint64_t bytes;
    uint32_t generation;
    uint32_t next_free;
    uint32_t space;
    bool is_marked;
    Allocator source;
  };

  template <class Predicate>
  void free_if(Predicate is_chosen);
  void free_locked(uint32_t index);
  bool has_block(Origin origin, Extent& extent) const {
    // Acquire pairs with the release in allocate(), which publishes the page.
    if (origin.block_index() >= size_.load(std::memory_order_acquire)) return false;
    const Block& block = at(origin.block_index());
    if (!origin.is_block() || block.stamp.load(std::memory_order_relaxed) != origin.block_stamp())
      return false;
    const auto begin = reinterpret_cast<uintptr_t>(block.memory);
    extent = {begin, begin + block.bytes, block.space};
    return true;
  }
  static bool is_live_elsewhere(Origin origin, Extent& extent);

  // Each page is twice the one before.
  static unsigned page_of(uint32_t index) {
    return static_cast<unsigned>(std::bit_width(index / kFirstPage + 1) - 1);
  }
  [[nodiscard]] Block& at(uint32_t index) const {
    return pages_[page_of(index)][index + kFirstPage - (kFirstPage << page_of(index))];
  }

  Allocator allocator_;
  uint16_t worker_tag_ = 0;
  uint32_t epoch_ = platform::process_epoch();
  uint64_t first_serial_ = 0;
  uint32_t first_generation_ = 0;
  Mutex mutex_;  // Guards every change.
  Array<Block> pages_[std::bit_width(Origin::kMaxBlocks / kFirstPage)];
  std::atomic<uint32_t> size_{0};
  uint32_t first_free_ = kNoBlock;
  uint32_t last_generation_ = 0;
};

}  // namespace rondo
