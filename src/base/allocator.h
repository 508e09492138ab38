// The one source of a worker's memory. Nothing here throws: failure is a null or a false.
#pragma once

#include <rondo/worker.h>

#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

#include "base/build.h"

namespace rondo {

// What keeps the data of different cores apart. Bare metal has no room for such padding.
constexpr size_t kCacheLine = kIsBare ? alignof(uint64_t) : RONDO_HEAP_ALIGN;

class Allocator {
 public:
  Allocator() = default;
  explicit Allocator(const rondo_allocator& hooks) : hooks_(hooks) {}

  // Aligned to a cache line, and not zeroed.
  [[nodiscard]] void* allocate(uint64_t bytes) const {
    if (bytes > PTRDIFF_MAX) return nullptr;
    return hooks_.allocate(hooks_.context, static_cast<size_t>(bytes), RONDO_HEAP_ALIGN);
  }

  void deallocate(void* memory, uint64_t bytes) const {
    if (memory != nullptr) hooks_.deallocate(hooks_.context, memory, static_cast<size_t>(bytes));
  }

  template <class T, class... Arguments>
  [[nodiscard]] T* create(Arguments&&... arguments) const {
    static_assert(alignof(T) <= kCacheLine);
    void* memory = allocate(sizeof(T));
    return memory == nullptr ? nullptr : new (memory) T(std::forward<Arguments>(arguments)...);
  }

  template <class T>
  void destroy(T* object) const {
    if (object == nullptr) return;
    const Allocator survivor = *this;  // The object may be what holds this allocator.
    object->~T();
    survivor.deallocate(object, sizeof(T));
  }

 private:
  rondo_allocator hooks_{};
};

}  // namespace rondo
