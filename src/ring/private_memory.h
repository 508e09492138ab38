// The memory of reducing tasks' private views, handed out round a circle.
//
// Nobody waits to take it. The task that fills a view writes bytes that an earlier fold reads, so
// inference holds it back until that fold is over. The circle thus bounds how many private views
// exist at once, however many tasks are in flight.
#pragma once

#include <rondo/types.h>

#include <algorithm>

#include "base/allocator.h"

namespace rondo {

class PrivateMemory {
 public:
  PrivateMemory() = default;
  PrivateMemory(const PrivateMemory&) = delete;
  PrivateMemory& operator=(const PrivateMemory&) = delete;
  ~PrivateMemory() { give_back(); }

  // Has `wanted` bytes if it can, and at least `needed`. If it grows, base() moves. The old memory
  // stays until give_back(), for the tasks and the bindings' arrays that have it, and doubling
  // bounds that. On failure nothing changes.
  [[nodiscard]] bool grow(const Allocator& source, uint64_t needed, uint64_t wanted) {
    if (wanted <= size()) return true;
    for (uint64_t bytes = std::max(wanted, 2 * size()); bytes > size();
         bytes = std::max(bytes / 2, needed)) {
      if (void* memory = bytes < PTRDIFF_MAX ? source.allocate(sizeof(Header) + bytes) : nullptr) {
        source_ = source;
        newest_ = new (memory) Header{newest_, bytes};
        return true;
      }
      if (bytes == needed) return false;
    }
    return true;
  }

  // These two are for when no task uses it.
  void begin_run() { top_ = reach_ = 0; }
  void give_back() {
    if constexpr (!kReduces) return;
    while (Header* header = newest_) {
      newest_ = header->outgrown;
      source_.deallocate(header, sizeof(Header) + header->bytes);
    }
  }

  // Goes round after `lap` bytes. `bytes` is aligned, and neither is above size().
  std::byte* take(uint64_t bytes, uint64_t lap) {
    if (top_ + bytes > lap) top_ = 0;
    top_ += bytes;
    if (top_ > reach_) reach_ = top_;
    return base() + (top_ - bytes);
  }

  [[nodiscard]] std::byte* base() const {
    return newest_ != nullptr ? reinterpret_cast<std::byte*>(newest_ + 1) : nullptr;
  }
  [[nodiscard]] uint64_t size() const { return newest_ != nullptr ? newest_->bytes : 0; }
  // How much of it the last streamed run has used.
  [[nodiscard]] uint64_t reach() const { return reach_; }
  [[nodiscard]] bool contains(uintptr_t address) const {
    return address - reinterpret_cast<uintptr_t>(base()) < reach_;
  }

 private:
  struct alignas(RONDO_HEAP_ALIGN) Header {
    Header* outgrown;
    uint64_t bytes;
  };

  Header* newest_ = nullptr;
  uint64_t top_ = 0;
  uint64_t reach_ = 0;
  Allocator source_;
};

}  // namespace rondo
