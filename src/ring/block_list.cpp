#include "ring/block_list.h"

#include <rondo/types.h>

namespace rondo {

bool BlockList::begin(std::span<std::byte> reservation, uint64_t lap) {
  const size_t most_blocks = reservation.size() / RONDO_HEAP_ALIGN;
  if (most_blocks > blocks_.size() && !blocks_.reserve(allocator_, most_blocks)) return false;
  reservation_ = reservation;
  for (BlockList* list = this; list != nullptr; list = list->further_.get()) {
    list->earlier_end_ = list->blocks_.begin();
    list->later_ = list->blocks_.end();
    list->cursor_ = 0;
    list->lap_ = std::min<uint64_t>(lap, list->reservation_.size());
  }
  return true;
}

void BlockList::append(const Block& block) {
  *earlier_end_++ = block;
  cursor_ = end_of(block);
  lap_ = std::max(lap_, cursor_);
}

// Moves the cursor over the later blocks before `end`.
void BlockList::pass_up_to(const Block* end) {
  while (later_ != end) append(*later_++);
}

// Moves the cursor to the next `bytes` that no live block has, and returns the first block after
// them. Null if the lap has no such gap.
BlockList::Block* BlockList::seek_gap(uint64_t bytes, const Judge& judge) {
  bool has_gone_round = false;
  Block* next = later_;
  while (true) {
    if (cursor_ + bytes > lap_) {
      if (std::exchange(has_gone_round, true)) return nullptr;
      while (earlier_end_ != blocks_.begin()) *--later_ = *--earlier_end_;
      next = later_;
      cursor_ = 0;
    } else if (next == blocks_.end() || offset_of(next->memory) >= cursor_ + bytes) {
      return next;
    } else if (const uint64_t scope = next++->scope; scope != 0 && judge.is_open(scope)) {
      pass_up_to(next);
    }
  }
}

bool BlockList::lengthen_lap() {
  if (lap_ == reservation_.size()) return false;
  lap_ = std::min<uint64_t>(2 * lap_, reservation_.size());
  return true;
}

bool BlockList::add_here(Block& block, uint64_t held, const Judge& judge) {
  // With half of the lap free, gaps are never far apart.
  while (lap_ < 2 * held && lengthen_lap()) continue;
  while (true) {
    Block* const next = seek_gap(block.bytes, judge);
    std::span<std::byte> ended;
    if (next != nullptr && next != later_)
      ended = {later_->memory, next[-1].memory + next[-1].bytes};
    if (next == nullptr || (!ended.empty() && judge.is_in_use(ended))) {
      if (lengthen_lap()) {
        pass_up_to(blocks_.end());  // To untouched memory.
        continue;
      }
      if (next == nullptr) return false;
      judge.wait_for(ended);
    }
    later_ = next;
    block.memory = reservation_.data() + cursor_;
    append(block);
    return true;
  }
}

bool BlockList::add(Block& block, uint64_t held, const Judge& judge) {
  for (BlockList* list = this; !list->add_here(block, held, judge); list = list->further_.get()) {
    if (list->further_ != nullptr) continue;
    Pointer made(allocator_.create<BlockList>(allocator_, source_));
    if (made == nullptr || !made->own_memory_.reserve(source_, reservation_.size()) ||
        !made->begin({made->own_memory_.data(), made->own_memory_.size()}, reservation_.size()))
      return false;
    list->further_ = std::move(made);
  }
  return true;
}

}  // namespace rondo
