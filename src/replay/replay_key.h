// What a run must share with a recording in order to replay it, and how the recording's views move
// to that run's addresses.
//
// A view moves with its anchor: one of the run's tensors, the run's `run_data`, a ring's heap, or
// the private memory of reductions. A view that the orchestration captured has the anchor kFixed,
// which never moves. Anchors may be tied together, and a recording serves only runs in which tied
// anchors have moved equally far. They are tied where their memory overlaps, since the edges depend
// on that, and where it is not known which of them a view was made from. See view_anchors.cpp for
// how that is found out.
#pragma once

#include "memory/block_table.h"
#include "orchestrator/run.h"
#include "replay/call_log.h"
#include "tensor/overlap.h"

namespace rondo {

// What a run gives its orchestration.
struct RunInputs {
  const rondo_args& args;
  void* run_data;
};

class ReplayKey {
 public:
  // A run that was logged whole.
  struct Logged {
    const CallLog& log;
    const Calls& calls;
    const Kernel* kernels;
    bool used_run_data;
    // A recording of the same signature and heaps to compare with, or null.
    const ReplayKey* earlier_key;
    const Calls* earlier_calls;
  };

  explicit ReplayKey(const Allocator& allocator)
      : allocator_(allocator), outside_(allocator), captured_(allocator), blocks_(allocator) {}

  // First the inputs, and after the run the views.
  [[nodiscard]] bool set_inputs(const RunInputs& inputs, Rings rings);
  // The same arguments for the orchestration, stamped so that views copied from each can be told.
  [[nodiscard]] rondo_args stamped_args() const;
  // The range of addresses that holds them all.
  [[nodiscard]] Footprint span_of_inputs() const;
  // False if there is no memory. Sets `obstacle` to a RONDO_MISS_* value if no replay would be
  // safe.
  [[nodiscard]] bool set_views(const Logged& logged, const Run& run, BlockTable& blocks,
                               uint32_t& obstacle);

  [[nodiscard]] bool copy_from(const ReplayKey& other);

  // Scalars, geometry and access.
  [[nodiscard]] bool has_signature(const rondo_args& args) const;
  // These four are for inputs with the signature.
  [[nodiscard]] bool serves(const RunInputs& inputs) const;
  [[nodiscard]] bool serves_addresses_of(const ReplayKey& other) const;
  // Whether a view that reaches out of its argument would reach out of a rondo_malloc block too.
  [[nodiscard]] bool leaves_block(const RunInputs& inputs, const BlockTable& blocks) const;
  void move_views(const RunInputs& inputs, const Run& run, std::span<rondo_tensor> views);

  [[nodiscard]] bool fits(Rings rings) const;
  [[nodiscard]] bool has_budgets(Rings rings) const;
  [[nodiscard]] uint64_t private_bytes() const { return kIsMinimal ? 0 : private_bytes_; }
  [[nodiscard]] bool uses_freed_memory(const BlockTable& blocks) const;
  // Those that are in no heap, and not wholly within an argument. By address, when recorded.
  [[nodiscard]] const Vector<ViewId>& views_outside_arguments() const { return outside_; }
  [[nodiscard]] uint64_t bytes() const;

 private:
  class AnchorFinder;

  // An index of `inputs_`, or from kFirstHeap on.
  using Anchor = uint32_t;
  static constexpr Anchor kFirstHeap = RONDO_MAX_TENSORS + 1;
  static constexpr Anchor kPrivate = kFirstHeap + RONDO_RING_COUNT;
  static constexpr Anchor kFixed = kPrivate + 1;

  // An argument or, after those, `run_data` as a view of no bytes.
  struct Input {
    rondo_tensor tensor;  // Its data is where the views are now.
    Footprint reach;      // Its bytes, or a range that also holds its views that lie outside them.
    uint32_t access;
    Anchor tie;  // The same for all that are tied together: one of them, or kFixed.
    bool is_stamped;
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

  [[nodiscard]] Anchor tie_of(Anchor anchor) const {
    return anchor < kFirstHeap ? inputs_[anchor].tie : anchor;
  }
  [[nodiscard]] uintptr_t shift_of(const RunInputs& inputs, Anchor anchor) const;
  void stamp_arguments();
  void tie(Anchor a, Anchor b);
  void tie_what_overlaps();
  [[nodiscard]] bool overlaps_captured(const Footprint& print) const;

  Allocator allocator_;
  Array<Input> inputs_;
  Array<rondo_arg> stamped_;
  Array<uint64_t> scalars_;
  HeapPlan heaps_[RONDO_RING_COUNT] = {};
  uintptr_t private_base_ = 0;
  uint64_t private_bytes_ = 0;
  Array<uint16_t> anchors_;  // By view.
  Vector<ViewId> outside_;
  Vector<Captured> captured_;  // By address.
  Vector<uint64_t> blocks_;    // Origins of the rondo_malloc blocks among them.
  bool has_overhang_ = false;  // Some input's reach is more than its own bytes.
};

}  // namespace rondo
