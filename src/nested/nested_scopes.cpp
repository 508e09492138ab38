#include "nested/nested_scopes.h"

namespace rondo {

void* NestedScopes::allocate(size_t bytes, uint64_t stamp, NestedMemory::Cache& cache) {
  if (!open_.reserve(open_.size() + 1) || !ended_.reserve(ended_.size() + open_.size() + 1))
    return nullptr;
  void* const memory = cache.take(bytes);
  if (memory == nullptr || !open_.push({memory, bytes, stamp, depth_})) return nullptr;
  held_[ring_index()] += bytes;
  return memory;
}

// Stamps rise, except that they may have wrapped once.
NestedScopes::Block* NestedScopes::find(uint64_t stamp) const {
  Block* found = std::ranges::lower_bound(open_, stamp, {}, &Block::stamp);
  if (found == open_.end() || found->stamp != stamp)
    found = std::ranges::find(open_, stamp, &Block::stamp);
  return found != open_.end() ? found : nullptr;
}

bool NestedScopes::holds(Reach reach) const {
  return std::ranges::any_of(open_, [&](const Block& block) {
    return block.reach().begin <= reach.begin && reach.end <= block.reach().end;
  });
}

void NestedScopes::end_life(Block& block, WindowMask users) {
  held_[ring_of(block.depth)] -= block.bytes;
  ended_bytes_ += block.bytes;
  [[maybe_unused]] const bool had_room = ended_.push({block.memory, block.bytes, users});
  RONDO_ASSERT(had_room);
  std::copy(&block + 1, open_.end(), &block);
  open_.truncate(open_.size() - 1);
}

void NestedScopes::forget(WindowMask tasks, NestedMemory::Cache& cache) {
  size_t kept = 0;
  for (Ended block : ended_) {
    if ((block.users &= ~tasks) != 0) {
      ended_[kept++] = block;
    } else {
      ended_bytes_ -= block.bytes;
      cache.give_back(block.memory, block.bytes);
    }
  }
  ended_.truncate(kept);
}

void NestedScopes::free_all(NestedMemory::Cache& cache) {
  forget(~WindowMask{0}, cache);
  for (const Block& block : open_) cache.give_back(block.memory, block.bytes);
}

}  // namespace rondo
