// Hands out ranges of offsets, lowest first. It keeps its books apart from the memory that they
// stand for, which other processes can write.
//
// The free ranges form a treap, ordered by offset, in which each node knows the longest range below
// it. So taking and giving back cost the logarithm of the number of holes.
#pragma once

#include <optional>

#include "base/array.h"
#include "base/mutex.h"

namespace rondo {

class Extents {
 public:
  explicit Extents(const Allocator& allocator) : nodes_(allocator) {}

  [[nodiscard]] bool reset(uint64_t capacity);

  // Any thread. Offsets are aligned to a cache line.
  std::optional<uint64_t> take(uint64_t bytes);
  void give_back(uint64_t offset, uint64_t bytes);

 private:
  using Index = uint32_t;  // Node 0 is an empty range that stands for none.

  struct Node {
    uint64_t begin;
    uint64_t end;
    uint64_t longest;  // In its subtree.
    Index below;       // Also links the spare nodes.
    Index above;
  };

  struct Halves {
    Index below;
    Index above;
  };

  Index make(uint64_t begin, uint64_t end);
  void recycle(Index index);
  Index measure(Index index);
  Index join(Index below, Index above);
  Halves split(Index tree, uint64_t offset);
  Index take_from(Index tree, uint64_t bytes, uint64_t& offset);
  Index absorb(Index tree, uint64_t& begin, uint64_t& end);

  Mutex mutex_;  // Guards the rest.
  Vector<Node> nodes_;
  Index root_ = 0;  // No range in the tree touches another.
  Index spare_ = 0;
  size_t taken_count_ = 0;
};

}  // namespace rondo
