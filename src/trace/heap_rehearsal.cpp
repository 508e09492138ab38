#include "trace/heap_rehearsal.h"

namespace rondo::trace {

bool HeapRehearsal::is_in_use(std::span<std::byte> memory) const {
  return are_kernels_slow_ && std::any_of(placed_.lower_bound(memory.data()),
                                          placed_.lower_bound(memory.data() + memory.size()),
                                          [&](const auto& block) { return block.second > step_; });
}

// These two return null in place of waiting.
std::byte* HeapRehearsal::allocate(uint64_t bytes) {
  if (is_in_use({heap_.next_block(), static_cast<size_t>(bytes)}) && !heap_.step_aside())
    return nullptr;
  std::byte* const memory = heap_.next_block();
  heap_.take(bytes);
  return memory;
}

std::byte* HeapRehearsal::allocate_scattered(uint64_t bytes) {
  bool has_waited = false;
  const auto is_open = [&](uint64_t stamp) {
    return std::ranges::binary_search(scopes_, stamp, {}, &Scope::stamp);
  };
  const auto is_used = [&](std::span<std::byte> blocks) { return is_in_use(blocks); };
  const auto wait_for = [&](std::span<std::byte> /*blocks*/) { has_waited = true; };
  BlockList::Block block{nullptr, bytes, 0, scopes_.back().stamp};
  return heap_.take_scattered(block, {is_open, is_used, wait_for}) && !has_waited ? block.memory
                                                                                  : nullptr;
}

bool HeapRehearsal::release(const std::byte* memory) {
  auto owner = scopes_.begin();
  const auto stamp = [&](BlockList::Block& block) {
    while (owner + 1 != scopes_.end() && heap_.at(owner[1].mark.floor) <= block.memory) ++owner;
    block.scope = owner->stamp;
  };
  if (!heap_.is_scattered() &&
      !heap_.scatter(platform::page_allocator(), platform::page_allocator(), stamp))
    return false;
  BlockList::Block& block = *heap_.find_block(memory);
  for (Scope& scope : scopes_) {
    if (scope.stamp > block.scope) scope.mark.held -= block.bytes;
  }
  heap_.release(block);
  return true;
}

bool HeapRehearsal::take_step(size_t index, bool are_kernels_slow) {
  step_ = index;
  are_kernels_slow_ = are_kernels_slow;
  const TaskGraph::HeapStep& step = steps_[index];
  if (step.event == Call::kRelease) return release(memory_of_[step.block]);
  if (step.event == Call::kScopeBegin) {
    scopes_.push_back({index + 2, heap_.mark()});
  } else if (step.event == Call::kScopeEnd) {
    heap_.restore(scopes_.back().mark);
    scopes_.pop_back();
  } else if (step.bytes != 0) {
    const uint64_t bytes = align_up(step.bytes, RONDO_HEAP_ALIGN);
    const std::byte* memory = heap_.is_scattered() ? allocate_scattered(bytes) : allocate(bytes);
    if (memory == nullptr) return false;
    placed_.erase(placed_.lower_bound(memory), placed_.lower_bound(memory + bytes));
    placed_[memory_of_[index] = memory] = step.free_from;
  }
  return true;
}

}  // namespace rondo::trace
