#include "replay/replay_key.h"

namespace rondo {
namespace {

Footprint shifted(Footprint print, uintptr_t shift) {
  print.begin = static_cast<uintptr_t>(print.begin + shift);
  print.end = static_cast<uintptr_t>(print.end + shift);
  return print;
}

}  // namespace

bool ReplayKey::set_inputs(const RunInputs& inputs, Rings rings) {
  const rondo_args& args = inputs.args;
  if (!inputs_.create(allocator_, args.tensor_count + 1) ||
      !stamped_.reserve(allocator_, args.tensor_count) ||
      !scalars_.reserve(allocator_, args.scalar_count))
    return false;
  std::copy_n(args.scalars, args.scalar_count, scalars_.data());
  for (Anchor index = 0; index < args.tensor_count; ++index) {
    const rondo_arg& arg = args.tensors[index];
    inputs_[index] = {*arg.tensor, footprint_of(*arg.tensor), arg.access, index, false};
    stamped_[index] = {&inputs_[index].tensor, arg.access, 0};
  }
  Input& run_data = inputs_[args.tensor_count];
  run_data.tensor.data = inputs.run_data;
  run_data.reach = footprint_of_range(address_of(run_data.tensor), 0);
  run_data.tie = args.tensor_count;
  stamp_arguments();
  tie_what_overlaps();
  for (int ring = 0; ring < RONDO_RING_COUNT; ++ring)
    heaps_[ring] = {rings[ring].heap.base(), rings[ring].heap.budget(), 0, 0};
  return true;
}

// No two arguments get the same stamp, and none gets one that an argument came with, which an
// enclosing run may have given to views that this orchestration captures.
void ReplayKey::stamp_arguments() {
  static std::atomic<uint32_t> recordings{0};  // Relaxed: it orders nothing.
  const uint32_t serial = recordings.fetch_add(1, std::memory_order_relaxed);
  uint64_t taken[2 * RONDO_MAX_TENSORS];
  uint64_t* taken_end = taken;
  for (const rondo_arg& arg : stamped_) *taken_end++ = arg.tensor->origin;
  for (uint32_t index = 0; index < stamped_.size(); ++index) {
    Input& input = inputs_[index];
    const Origin origin(input.tensor.origin);
    for (uint32_t tries = 0; tries < Origin::kMarks && !input.is_stamped; ++tries) {
      const uint64_t stamp = origin.worker() == 0 ? Origin::of_argument(serial, index).bits()
                                                  : origin.marked(serial + tries);
      input.is_stamped = std::ranges::find(taken, taken_end, stamp) == taken_end;
      if (input.is_stamped) input.tensor.origin = *taken_end++ = stamp;
    }
  }
}

bool ReplayKey::copy_from(const ReplayKey& other) {
  const auto copy = [&](auto& to, const auto& from) {
    if (!to.reserve(allocator_, from.size())) return false;
    std::ranges::copy(from, to.data());
    return true;
  };
  if (!copy(inputs_, other.inputs_) || !copy(stamped_, other.stamped_) ||
      !copy(scalars_, other.scalars_) || !copy(anchors_, other.anchors_) ||
      !outside_.append(other.outside_) || !captured_.append(other.captured_) ||
      !blocks_.append(other.blocks_))
    return false;
  for (size_t index = 0; index < stamped_.size(); ++index)
    stamped_[index].tensor = &inputs_[index].tensor;
  std::ranges::copy(other.heaps_, heaps_);
  private_base_ = other.private_base_;
  private_bytes_ = other.private_bytes_;
  has_overhang_ = other.has_overhang_;
  return true;
}

rondo_args ReplayKey::stamped_args() const {
  return {stamped_.data(), scalars_.data(), static_cast<uint32_t>(stamped_.size()),
          static_cast<uint32_t>(scalars_.size())};
}

Footprint ReplayKey::span_of_inputs() const {
  uint64_t begin = UINT64_MAX, end = 0;
  for (const Input& input : inputs_) {
    if (input.reach.empty()) continue;
    begin = std::min(begin, input.reach.begin);
    end = std::max(end, input.reach.end);
  }
  return footprint_of_range(begin, end - std::min(begin, end));
}

void ReplayKey::tie(Anchor a, Anchor b) {
  const Anchor kept = std::max(tie_of(a), tie_of(b));
  const Anchor merged = std::min(tie_of(a), tie_of(b));
  if (kept == merged) return;
  for (Input& input : inputs_) {
    if (input.tie == merged) input.tie = kept;
  }
}

void ReplayKey::tie_what_overlaps() {
  for (Anchor index = 0; index < inputs_.size(); ++index) {
    const Footprint& reach = inputs_[index].reach;
    if (overlaps_captured(reach)) tie(index, kFixed);
    for (Anchor other = 0; other < index; ++other) {
      if (reach.meets(inputs_[other].reach) && overlaps(reach, inputs_[other].reach))
        tie(index, other);
    }
  }
}

bool ReplayKey::overlaps_captured(const Footprint& print) const {
  const Captured* at = std::partition_point(
      captured_.begin(), captured_.end(),
      [&](const Captured& captured) { return captured.furthest_end <= print.begin; });
  for (; at != captured_.end() && at->print.begin < print.end; ++at) {
    if (overlaps(print, at->print)) return true;
  }
  return false;
}

bool ReplayKey::has_signature(const rondo_args& args) const {
  return std::equal(scalars_.begin(), scalars_.end(), args.scalars,
                    args.scalars + args.scalar_count) &&
         std::equal(
             stamped_.begin(), stamped_.end(), args.tensors, args.tensors + args.tensor_count,
             [](const rondo_arg& known, const rondo_arg& given) {
               return known.access == given.access && same_geometry(*known.tensor, *given.tensor);
             });
}

inline uintptr_t ReplayKey::shift_of(const RunInputs& inputs, Anchor anchor) const {
  if (anchor == kFixed) return 0;
  const void* now =
      anchor < stamped_.size() ? inputs.args.tensors[anchor].tensor->data : inputs.run_data;
  return reinterpret_cast<uintptr_t>(now) - address_of(inputs_[anchor].tensor);
}

bool ReplayKey::serves(const RunInputs& inputs) const {
  uintptr_t shifts[kFirstHeap];
  bool has_moved = false;
  for (Anchor index = 0; index < inputs_.size(); ++index) {
    shifts[index] = shift_of(inputs, index);
    if (shifts[index] != shift_of(inputs, inputs_[index].tie)) return false;
    has_moved |= shifts[index] != 0 && !inputs_[index].reach.empty();
  }
  if (!has_moved) return true;
  uint64_t begins[kFirstHeap];
  uint64_t ends[kFirstHeap];
  for (Anchor index = 0; index < inputs_.size(); ++index) {
    const Footprint reach = shifted(inputs_[index].reach, shifts[index]);
    begins[index] = reach.begin;
    ends[index] = reach.end;
    if (shifts[index] != 0 && overlaps_captured(reach)) return false;
    // Two that have moved equally far overlap just as they did.
    for (Anchor other = 0; other < index; ++other) {
      if (begins[other] < reach.end && reach.begin < ends[other] &&
          shifts[other] != shifts[index] &&
          overlaps(reach, shifted(inputs_[other].reach, shifts[other]))) {
        return false;
      }
    }
  }
  return true;
}

bool ReplayKey::serves_addresses_of(const ReplayKey& other) const {
  return serves({other.stamped_args(), other.inputs_[stamped_.size()].tensor.data});
}

bool ReplayKey::leaves_block(const RunInputs& inputs, const BlockTable& blocks) const {
  for (Anchor index = 0; has_overhang_ && index < stamped_.size(); ++index) {
    const Origin origin(inputs.args.tensors[index].tensor->origin);
    BlockTable::Extent extent;
    if (origin.is_block() && blocks.is_live(origin, extent) &&
        extent.is_left_by(shifted(inputs_[index].reach, shift_of(inputs, index))))
      return true;
  }
  return false;
}

void ReplayKey::move_views(const RunInputs& inputs, const Run& run, std::span<rondo_tensor> views) {
  uintptr_t shifts[kFixed + 1];
  uintptr_t any_shift = shifts[kPrivate] = shifts[kFixed] = 0;
  const auto move = [](rondo_tensor& view, uintptr_t shift) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    view.data = reinterpret_cast<void*>(address_of(view) + shift);
  };
  for (Anchor index = 0; index < inputs_.size(); ++index) {
    const uintptr_t shift = shifts[index] = shift_of(inputs, index);
    if (shift == 0) continue;
    Input& input = inputs_[index];
    // Mostly no view is made from `run_data`, which may change in every run.
    if (index < stamped_.size() || !input.reach.empty()) any_shift |= shift;
    move(input.tensor, shift);
    input.reach = shifted(input.reach, shift);
  }
  for (int ring = 0; ring < RONDO_RING_COUNT; ++ring) {
    const uintptr_t base = run.rings()[ring].heap.base();
    any_shift |= shifts[kFirstHeap + ring] = base - std::exchange(heaps_[ring].base, base);
  }
  if (private_bytes() != 0) {
    const auto base = reinterpret_cast<uintptr_t>(run.private_memory.base());
    any_shift |= shifts[kPrivate] = base - std::exchange(private_base_, base);
  }
  if (any_shift == 0) return;
  for (size_t view = 0; view < views.size(); ++view) {
    // An unmoved descriptor stays in the other cores' caches.
    if (const uintptr_t shift = shifts[anchors_[view]]) move(views[view], shift);
  }
}

bool ReplayKey::fits(Rings rings) const {
  return std::equal(rings.begin(), rings.end(), heaps_, [](const Ring& ring, const HeapPlan& plan) {
    const uint64_t budget = ring.heap.budget();
    return budget >= plan.budget ||
           (plan.peak <= budget && plan.reach <= Heap::reservation_for(budget));
  });
}

bool ReplayKey::has_budgets(Rings rings) const {
  return std::equal(rings.begin(), rings.end(), heaps_, [](const Ring& ring, const HeapPlan& plan) {
    return ring.heap.budget() == plan.budget;
  });
}

bool ReplayKey::uses_freed_memory(const BlockTable& blocks) const {
  return !std::ranges::all_of(blocks_.begin(), blocks_.end(),
                              [&](uint64_t origin) { return blocks.is_live(Origin(origin)); });
}

uint64_t ReplayKey::bytes() const {
  return inputs_.bytes() + stamped_.bytes() + scalars_.bytes() + anchors_.bytes() +
         outside_.capacity() * sizeof(ViewId) + captured_.capacity() * sizeof(Captured) +
         blocks_.capacity() * sizeof(uint64_t);
}

}  // namespace rondo
