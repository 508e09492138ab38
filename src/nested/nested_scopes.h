// The scopes of one kernel's handle, and the memory that it has allocated.
//
// The rule is the heap's: a request is refused exactly when this handle's open scopes of that ring
// would hold more than `ring_heap`. A block whose life has ended is freed with its last task.
#pragma once

#include "base/array.h"
#include "nested/nested_task.h"
#include "tensor/origin.h"

namespace rondo {

class NestedScopes {
 public:
  // In an Origin, a depth that no scope of an orchestration has.
  static constexpr uint32_t kStampDepth = 127;

  struct Block {
    void* memory;
    size_t bytes;
    uint64_t stamp;
    uint32_t depth;

    [[nodiscard]] Reach reach() const {
      const auto begin = reinterpret_cast<uintptr_t>(memory);
      return {begin, begin + bytes};
    }
  };

  explicit NestedScopes(const Allocator& allocator) : open_(allocator), ended_(allocator) {}

  [[nodiscard]] uint32_t depth() const { return depth_; }
  [[nodiscard]] uint32_t ring_index() const { return ring_of(depth_); }
  [[nodiscard]] uint64_t manual_scope() const { return manual_[depth_]; }
  void open(bool manual) { manual_[++depth_] = manual ? ++manual_count_ : 0; }
  // `users_of(reach)` gives the unfinished tasks that may touch a block.
  template <class Users>
  void close(Users users_of) {
    while (!open_.empty() && open_.back().depth == depth_)
      end_life(open_.back(), users_of(open_.back().reach()));
    --depth_;
  }

  [[nodiscard]] uint64_t held() const { return held_[ring_index()]; }
  [[nodiscard]] uint64_t ended_bytes() const { return ended_bytes_; }

  // A block of the current scope. Null if memory is out.
  void* allocate(size_t bytes, uint64_t stamp, NestedMemory::Cache& cache);
  [[nodiscard]] Block* find(uint64_t stamp) const;  // Among the open ones.
  [[nodiscard]] bool holds(Reach reach) const;
  void end_life(Block& block, WindowMask users);

  // Frees the blocks that none but those tasks were still using.
  void forget(WindowMask tasks, NestedMemory::Cache& cache);
  void free_all(NestedMemory::Cache& cache);

 private:
  struct Ended {
    void* memory;
    size_t bytes;
    WindowMask users;
  };

  static uint32_t ring_of(uint32_t depth) {
    return std::min<uint32_t>(depth, RONDO_RING_COUNT - 1);
  }

  Vector<Block> open_;
  Vector<Ended> ended_;  // It has room for all the open ones too.
  uint64_t held_[RONDO_RING_COUNT] = {};
  uint64_t ended_bytes_ = 0;
  uint64_t manual_count_ = 0;
  uint32_t depth_ = 0;
  uint64_t manual_[RONDO_MAX_SCOPE_DEPTH + 1] = {};
};

}  // namespace rondo
