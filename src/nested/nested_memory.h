// The memory of nested tasks: their records, their domains, and what they allocate.
//
// How much is needed depends on the depth of the recursion, which no ring size can know. So it is
// cut from large slabs whose pages cost nothing until they are touched, and kept from run to run.
#pragma once

#include <bit>

#include "base/allocator.h"
#include "base/mutex.h"
#include "base/tuning.h"

namespace rondo {

// Blocks of a power of two bytes, aligned to a cache line. Any thread.
class NestedMemory {
 public:
  class Cache;

  NestedMemory(const Allocator& source, size_t first_slab_bytes)
      : source_(source), first_slab_bytes_(first_slab_bytes) {}
  NestedMemory(const NestedMemory&) = delete;
  NestedMemory& operator=(const NestedMemory&) = delete;
  ~NestedMemory() { give_back_slabs(); }

  [[nodiscard]] void* take(size_t bytes);  // Null if memory is out.
  void give_back(void* memory, size_t bytes);
  Allocator as_allocator();

  // After a run. If that has made it grow, a later one can need twice as much and not allocate.
  void leave_room_to_double();
  void give_back_slabs();  // Every block goes with them, also those in caches.

 private:
  struct FreeBlock {
    FreeBlock* next;
  };
  struct Slab {
    Slab* next;
    size_t bytes;
  };

  static constexpr uint32_t class_of(size_t bytes) {
    return static_cast<uint32_t>(std::bit_width((std::max<size_t>(bytes, 1) - 1) / kCacheLine));
  }
  bool add_slab(size_t block_bytes);

  Allocator source_;
  size_t first_slab_bytes_;
  Mutex mutex_;  // Guards the rest.
  FreeBlock* free_[8 * sizeof(size_t)] = {};
  Slab* slabs_ = nullptr;
  std::byte* unused_ = nullptr;
  size_t unused_bytes_ = 0;
  size_t total_bytes_ = 0;
  size_t settled_bytes_ = 0;  // The total after the last run.
};

// A few small blocks that one core keeps, so that a task mostly takes no lock for its memory.
class NestedMemory::Cache {
 public:
  explicit Cache(NestedMemory& memory) : memory_(&memory) {}

  [[nodiscard]] void* take(size_t bytes) {
    const uint32_t size = class_of(bytes);
    if (size >= kClassCount || free_[size] == nullptr) [[unlikely]]
      return memory_->take(bytes);
    --counts_[size];
    return std::exchange(free_[size], free_[size]->next);
  }

  void give_back(void* memory, size_t bytes) {
    const uint32_t size = class_of(bytes);
    if (size >= kClassCount || counts_[size] == tuning::kNestedBlocksACore) [[unlikely]]
      return memory_->give_back(memory, bytes);
    ++counts_[size];
    free_[size] = new (memory) FreeBlock{free_[size]};
  }

 private:
  static constexpr uint32_t kClassCount = 6;

  NestedMemory* memory_;
  FreeBlock* free_[kClassCount] = {};
  uint32_t counts_[kClassCount] = {};
};

}  // namespace rondo
