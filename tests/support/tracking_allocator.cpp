#include "support/tracking_allocator.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "support/system.h"

namespace harness {

void TrackingAllocator::refuse(uint64_t first, uint64_t count) {
  const std::lock_guard guard(lock_);
  first_refused_ = first;
  refused_count_ = count;
}

bool TrackingAllocator::balanced() const {
  const std::lock_guard guard(lock_);
  return blocks_.empty() && !misused_;
}

void* TrackingAllocator::allocate(void* context, size_t bytes, size_t alignment) {
  auto& self = *static_cast<TrackingAllocator*>(context);
  const std::lock_guard guard(self.lock_);
  const uint64_t index = self.request_count_++;
  if (index >= self.first_refused_ && index - self.first_refused_ < self.refused_count_) {
    ++self.refusal_count_;
    return nullptr;
  }
  void* memory = allocate_aligned(bytes, alignment);
  if (memory == nullptr) return nullptr;
  // Larger blocks are reservations, which are too slow to fill.
  constexpr size_t kMostDirtied = size_t{4} << 20;
  std::memset(memory, 0xA5, std::min(bytes, kMostDirtied));
  self.blocks_[memory] = bytes;
  self.live_bytes_ += bytes;
  self.peak_bytes_ = std::max(self.peak_bytes(), self.live_bytes());
  return memory;
}

void TrackingAllocator::deallocate(void* context, void* memory, size_t bytes) {
  auto& self = *static_cast<TrackingAllocator*>(context);
  const std::lock_guard guard(self.lock_);
  const auto block = self.blocks_.find(memory);
  if (block == self.blocks_.end() || block->second != bytes) {
    self.misused_ = true;
    return;
  }
  self.blocks_.erase(block);
  self.live_bytes_ -= bytes;
  free_aligned(memory);
}

}  // namespace harness
