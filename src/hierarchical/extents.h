// Hands out ranges of offsets, lowest first. It keeps its books apart from the memory that they
// stand for, which other processes can write.
#pragma once

#include <optional>

#include "base/array.h"
#include "scheduler/mutex.h"

namespace rondo {

class Extents {
 public:
  explicit Extents(const Allocator& allocator) : free_(allocator) {}

  [[nodiscard]] bool reset(uint64_t capacity);

  // Any thread. Offsets are aligned to a cache line.
  std::optional<uint64_t> take(uint64_t bytes);
  void give_back(uint64_t offset, uint64_t bytes);

 private:
  struct Range {
    uint64_t begin;
    uint64_t end;
  };

  Mutex mutex_;         // Guards the rest.
  Vector<Range> free_;  // Ascending, and none touches the next.
  size_t taken_count_ = 0;
};

}  // namespace rondo
