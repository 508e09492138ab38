// The memory of reducing tasks' private views, handed out round a circle.
//
// Nobody waits to take it. The task that fills a view writes bytes that an earlier fold reads, so
// inference holds it back until that fold is over. The circle thus bounds how many private views
// exist at once, however many tasks are in flight.
#pragma once

#include <rondo/types.h>

#include "base/allocator.h"

namespace rondo {

class PrivateMemory {
 public:
  PrivateMemory() = default;
  PrivateMemory(const PrivateMemory&) = delete;
  PrivateMemory& operator=(const PrivateMemory&) = delete;
  ~PrivateMemory() { give_back(); }

  // If it has to grow, base() moves. The old memory stays until drop_outgrown(), for the tasks that
  // have it. On failure nothing changes.
  [[nodiscard]] bool reserve(const Allocator& source, uint64_t bytes) {
    if (bytes <= size()) return true;
    void* memory = bytes < PTRDIFF_MAX ? source.allocate(sizeof(Header) + bytes) : nullptr;
    if (memory == nullptr) return false;
    source_ = source;
    newest_ = new (memory) Header{newest_, bytes};
    return true;
  }

  // These three are for when no task uses it.
  void begin_run() { top_ = reach_ = 0; }
  void drop_outgrown() {
    if (newest_ != nullptr) free_from(newest_->outgrown);
  }
  void give_back() { free_from(newest_); }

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

  void free_from(Header*& link) {
    if constexpr (!kReduces) return;
    while (Header* header = link) {
      link = header->outgrown;
      source_.deallocate(header, sizeof(Header) + header->bytes);
    }
  }

  Header* newest_ = nullptr;
  uint64_t top_ = 0;
  uint64_t reach_ = 0;
  Allocator source_;
};

}  // namespace rondo
