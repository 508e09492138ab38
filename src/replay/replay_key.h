// What a run must share with a recording in order to replay it, and how the recording's views move
// to that run's addresses.
//
// A view belongs to a ring's heap, or to the argument that it overlaps and lies within, and moves
// with it. Any other was captured by the orchestration, and stays. Where that cannot be told (a
// view reaches out of an argument, or an argument lies on memory known to be captured) the argument
// is pinned: the recording serves only that address.
#pragma once

#include "memory/block_table.h"
#include "replay/graph_compiler.h"
#include "tensor/overlap.h"

namespace rondo {

class ReplayKey {
 public:
  explicit ReplayKey(const Allocator& allocator)
      : allocator_(allocator), captured_(allocator), blocks_(allocator) {}

  // First the arguments, then any pins, then, for a run that was logged whole, the views.
  [[nodiscard]] bool set_args(const rondo_args& args, Rings rings);
  // The same arguments for the orchestration, marked so that views copied from them can be told.
  [[nodiscard]] rondo_args marked_args() const;
  void pin_what_overlaps(const ReplayKey& other);
  [[nodiscard]] bool set_views(const GraphLog& log, Rings rings, BlockTable& blocks);

  // Scalars, geometry and access.
  [[nodiscard]] bool has_signature(const rondo_args& args) const;
  // These two are for arguments with the signature.
  [[nodiscard]] bool has_aliasing(const rondo_args& args) const;
  void move_views(const rondo_args& args, Rings rings, std::span<rondo_tensor> descriptors);

  [[nodiscard]] bool fits(Rings rings) const;
  [[nodiscard]] bool has_budgets(Rings rings) const;
  [[nodiscard]] bool uses_freed_memory(const BlockTable& blocks) const;
  [[nodiscard]] uint64_t bytes() const;

 private:
  struct Argument {
    rondo_tensor tensor;  // Its data is where the views are now.
    uint32_t access;
    uint32_t leader;  // The first of the arguments that overlap it, directly or through others.
    bool pinned;
  };

  struct HeapPlan {
    uintptr_t base;
    uint64_t budget;
    uint64_t peak;
    uint64_t reach;
  };

  struct Captured {
    Footprint print;
    uint64_t furthest_end;  // Among this one and those before it.
  };

  // An argument's index, or one of these.
  static constexpr uint16_t kFirstHeap = RONDO_MAX_TENSORS;
  static constexpr uint16_t kFixed = kFirstHeap + RONDO_RING_COUNT;

  [[nodiscard]] bool is_at(const rondo_args& args) const;
  [[nodiscard]] bool overlaps_captured(const Footprint& print) const;
  void pin_where_also_captured(const GraphLog& log, std::span<const Footprint> spans);
  uint16_t owner_of(const rondo_tensor& view, std::span<const Footprint> spans);

  Allocator allocator_;
  Array<Argument> arguments_;
  Array<rondo_arg> marked_;
  Array<uint64_t> scalars_;
  HeapPlan heaps_[RONDO_RING_COUNT] = {};
  Array<uint16_t> owners_;     // By view.
  Vector<Captured> captured_;  // By address.
  Vector<uint64_t> blocks_;    // Origins of the rondo_malloc blocks among them.
};

}  // namespace rondo
