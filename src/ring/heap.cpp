#include "ring/heap.h"

namespace rondo {

// Ended blocks that lie between held ones cannot be told from them. They stay until the scope of
// the block before them ends, which takes no more than space in the reservation.
bool Heap::scatter(const Allocator& allocator, const Allocator& source,
                   FunctionRef<void(BlockList::Block&)> stamp) {
  if (list_ == nullptr) list_.reset(allocator.create<BlockList>(allocator, source));
  const auto size = static_cast<size_t>(reservation_for(budget_));
  // With full laps the addresses must not depend on timing, as a lap that grows would make them.
  const uint64_t lap = kIsBare || lap_ == budget_ ? size : lap_;
  if (list_ == nullptr || !list_->begin(reservation().first(size), lap)) return false;
  for (uint64_t offset = 0; offset < reach_;) {
    BlockList::Block block{at(offset), end_of_block(offset) - offset, 0, 0};
    if (offset >= first_held_ && offset < floor_) stamp(block);
    list_->append(block);
    offset += block.bytes;
  }
  top_ = 0;  // So that is_reused().
  is_scattered_ = true;
  return true;
}

bool Heap::take_scattered(BlockList::Block& block, const BlockList::Judge& judge) {
  if (!list_->add(block, held_ + block.bytes, judge)) return false;
  held_ += block.bytes;
  peak_ = std::max(peak_, held_);
  if (reserves(block.memory))
    reach_ = std::max<Word>(reach_, static_cast<uint64_t>(block.memory - at(0)) + block.bytes);
  return true;
}

}  // namespace rondo
