#include "memory/block_table.h"

namespace rondo {

BlockTable::~BlockTable() {
  for (uint32_t index = 0; index < size_.load(std::memory_order_relaxed); ++index) {
    at(index).source.deallocate(at(index).memory, at(index).bytes);
  }
}

bool BlockTable::allocate(const Allocator& source, uint64_t bytes, rondo_tensor& view) {
  const Lock lock(mutex_);
  if (first_free_ == kNoBlock) {
    const uint32_t index = size_.load(std::memory_order_relaxed);
    if (index == Origin::kMaxBlocks) return false;
    Array<Block>& page = pages_[page_of(index)];
    if (page.size() == 0 && !page.create(allocator_, kFirstPage << page_of(index))) return false;
    at(index).next_free = std::exchange(first_free_, index);
    size_.store(index + 1, std::memory_order_release);  // Pairs with the acquire in is_live().
  }
  Block& block = at(first_free_);
  block.bytes = align_up(std::max<uint64_t>(bytes, 1), RONDO_HEAP_ALIGN);
  block.source = source;
  block.space = view.space;
  block.memory = source.allocate(block.bytes);
  if (block.memory == nullptr) return false;
  view.data = block.memory;
  view.origin =
      Origin::of_block(worker_tag_, std::exchange(first_free_, block.next_free), ++block.generation)
          .bits();
  block.origin.store(view.origin, std::memory_order_relaxed);
  return true;
}

void BlockTable::free(Origin live) {
  const Lock lock(mutex_);
  free_locked(live.block_index());
}

void BlockTable::free_space(uint32_t space) {
  const Lock lock(mutex_);
  for (uint32_t index = 0; index < size_.load(std::memory_order_relaxed); ++index) {
    if (at(index).memory != nullptr && at(index).space == space) free_locked(index);
  }
}

void BlockTable::free_locked(uint32_t index) {
  Block& block = at(index);
  block.origin.store(0, std::memory_order_relaxed);
  block.source.deallocate(std::exchange(block.memory, nullptr), block.bytes);
  block.next_free = std::exchange(first_free_, index);
}

}  // namespace rondo
