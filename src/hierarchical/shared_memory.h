// The one stretch of memory that a host shares with its children.
//
// It is a nameless file, far larger than the machine's memory and mapped whole before any child
// starts, so that a block allocated at any later time needs no word to them. Pages cost nothing
// until they are touched. Processes name a place in it by its offset.
#pragma once

#include "hierarchical/extents.h"
#include "processes.h"
#include "tensor/overlap.h"

namespace rondo {

class SharedMemory {
 public:
  explicit SharedMemory(const Allocator& allocator) : extents_(allocator) {}
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory() { platform::close_shared_file(file_); }

  Status create(rondo_error* error);

  [[nodiscard]] const platform::SharedFile& file() const { return file_; }
  [[nodiscard]] std::span<std::byte> bytes() const { return file_.bytes; }
  [[nodiscard]] bool holds(const Footprint& print) const {
    const auto base = reinterpret_cast<uintptr_t>(file_.bytes.data());
    return print.begin >= base && print.end <= base + file_.bytes.size();
  }
  Allocator allocator();

 private:
  platform::SharedFile file_;
  Extents extents_;
  uint32_t epoch_ = 0;
};

}  // namespace rondo
