// The one stretch of memory that a host shares with its children.
//
// It is a nameless file, far larger than the machine's memory and mapped whole before any child
// starts, so that a block allocated at any later time needs no word to them. Pages cost nothing
// until they are touched. Processes name a place in it by its offset.
#pragma once

#include "hierarchical/descriptor.h"
#include "hierarchical/extents.h"
#include "tensor/overlap.h"

namespace rondo {

class SharedMemory {
 public:
  explicit SharedMemory(const Allocator& allocator) : extents_(allocator) {}
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  Status create(rondo_error* error);
  // A spawned child's view of the file. Empty on failure.
  static std::span<std::byte> map(int file);

  [[nodiscard]] int file() const { return file_.get(); }
  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }
  [[nodiscard]] bool holds(const Footprint& print) const {
    const auto base = reinterpret_cast<uintptr_t>(bytes_.data());
    return print.begin >= base && print.end <= base + bytes_.size();
  }
  Allocator allocator();

 private:
  Descriptor file_;
  std::span<std::byte> bytes_;
  Extents extents_;
  uint32_t epoch_ = 0;
};

// Returns the whole pages of a large shared block to the system; they then read as zeros.
void discard_shared_pages(void* memory, size_t bytes);

}  // namespace rondo
