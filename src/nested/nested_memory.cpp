#include "nested/nested_memory.h"

namespace rondo {

void* NestedMemory::take(size_t bytes) {
  if (bytes > SIZE_MAX / 16) return nullptr;
  const uint32_t size = class_of(bytes);
  const size_t block_bytes = kCacheLine << size;
  const Lock lock(mutex_);
  if (free_[size] != nullptr) return std::exchange(free_[size], free_[size]->next);
  if (block_bytes > unused_bytes_ && !add_slab(block_bytes)) return nullptr;
  unused_bytes_ -= block_bytes;
  return std::exchange(unused_, unused_ + block_bytes);
}

void NestedMemory::give_back(void* memory, size_t bytes) {
  const Lock lock(mutex_);
  FreeBlock*& first = free_[class_of(bytes)];
  first = new (memory) FreeBlock{first};
}

// A slab has room to spare, since the need varies with the schedule, and a warm run must not
// allocate. Where that room is refused, the block alone may still fit.
bool NestedMemory::add_slab(size_t block_bytes) {
  for (const size_t room :
       {std::max({first_slab_bytes_, total_bytes_, tuning::kNestedBlocksASlab * block_bytes}),
        block_bytes}) {
    const size_t bytes = kCacheLine + room;
    void* memory = source_.allocate(bytes);
    if (memory == nullptr) continue;
    platform::expect_sparse_use(memory, bytes);
    slabs_ = new (memory) Slab{slabs_, bytes};
    unused_ = static_cast<std::byte*>(memory) + kCacheLine;
    unused_bytes_ = room;
    total_bytes_ += room;
    return true;
  }
  return false;
}

void NestedMemory::leave_room_to_double() {
  const Lock lock(mutex_);
  if (total_bytes_ != settled_bytes_ && unused_bytes_ < total_bytes_ / 2) add_slab(kCacheLine);
  settled_bytes_ = total_bytes_;
}

void NestedMemory::give_back_slabs() {
  while (slabs_ != nullptr) {
    Slab* const slab = std::exchange(slabs_, slabs_->next);
    source_.deallocate(slab, slab->bytes);
  }
  std::ranges::fill(free_, nullptr);
  unused_bytes_ = total_bytes_ = settled_bytes_ = 0;
}

Allocator NestedMemory::as_allocator() {
  rondo_allocator hooks{};
  hooks.context = this;
  hooks.allocate = [](void* self, size_t bytes, size_t /*alignment*/) {
    return static_cast<NestedMemory*>(self)->take(bytes);
  };
  hooks.deallocate = [](void* self, void* memory, size_t bytes) {
    static_cast<NestedMemory*>(self)->give_back(memory, bytes);
  };
  return Allocator(hooks);
}

}  // namespace rondo
