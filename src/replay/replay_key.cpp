#include "replay/replay_key.h"

namespace rondo {
namespace {

// Arguments that share a leader and keep their distances from it overlap just as they did.
void find_leaders(const rondo_args& args, uint32_t* leaders) {
  uint64_t begins[RONDO_MAX_TENSORS];
  uint64_t ends[RONDO_MAX_TENSORS];
  for (uint32_t index = 0; index < args.tensor_count; ++index) {
    const Footprint print = footprint_of(*args.tensors[index].tensor);
    begins[index] = print.begin;
    ends[index] = print.end;
    leaders[index] = index;
    for (uint32_t other = 0; other < index; ++other) {
      if (leaders[other] == leaders[index] || begins[other] >= print.end ||
          print.begin >= ends[other] ||
          !overlaps(print, footprint_of(*args.tensors[other].tensor))) {
        continue;
      }
      const uint32_t kept = std::min(leaders[other], leaders[index]);
      const uint32_t merged = std::max(leaders[other], leaders[index]);
      std::replace(leaders, leaders + index + 1, merged, kept);
    }
  }
}

}  // namespace

bool ReplayKey::set_args(const rondo_args& args, Rings rings) {
  if (!arguments_.reserve(allocator_, args.tensor_count) ||
      !marked_.reserve(allocator_, args.tensor_count) ||
      !scalars_.reserve(allocator_, args.scalar_count))
    return false;
  std::copy_n(args.scalars, args.scalar_count, scalars_.data());
  uint32_t leaders[RONDO_MAX_TENSORS];
  find_leaders(args, leaders);
  for (uint32_t index = 0; index < args.tensor_count; ++index) {
    arguments_[index] = {*args.tensors[index].tensor, args.tensors[index].access, leaders[index],
                         false};
    rondo_tensor& kept = arguments_[index].tensor;
    if (kept.origin == 0) kept.origin = Origin::kArgument;
    marked_[index] = {&kept, args.tensors[index].access, 0};
  }
  for (int ring = 0; ring < RONDO_RING_COUNT; ++ring)
    heaps_[ring] = {rings[ring].heap.base(), rings[ring].heap.budget(), 0, 0};
  return true;
}

rondo_args ReplayKey::marked_args() const {
  return {marked_.data(), scalars_.data(), static_cast<uint32_t>(marked_.size()),
          static_cast<uint32_t>(scalars_.size())};
}

// An orchestration that copies an argument's descriptor has no reason to build the same view anew,
// so such a view came from captured memory that the argument happens to lie on.
void ReplayKey::pin_where_also_captured(const GraphLog& log, std::span<const Footprint> spans) {
  bool copied[RONDO_MAX_TENSORS] = {};
  bool rebuilt[RONDO_MAX_TENSORS] = {};
  for (ViewId view = 0; view < owners_.size(); ++view) {
    const uint16_t owner = owners_[view];
    if (owner >= kFirstHeap) continue;
    const uint8_t sources = log.sources_of(view);
    copied[owner] |= (sources & GraphLog::kFromArgument) != 0;
    if ((sources & GraphLog::kFromElsewhere) != 0) {
      const Footprint print = footprint_of(log.views()[view]);
      rebuilt[owner] |= print.begin == spans[owner].begin && print.end == spans[owner].end;
    }
    arguments_[owner].pinned |= copied[owner] && rebuilt[owner];
  }
}

void ReplayKey::pin_what_overlaps(const ReplayKey& other) {
  for (const Argument& argument : arguments_) {
    if (other.overlaps_captured(footprint_of(argument.tensor)))
      arguments_[argument.leader].pinned = true;
  }
}

// `spans` has each argument's own bytes, and after those the range that each leader's set covers.
uint16_t ReplayKey::owner_of(const rondo_tensor& view, std::span<const Footprint> spans) {
  const size_t count = arguments_.size();
  const Footprint print = footprint_of(view);
  uint16_t owner = kFixed;
  for (size_t index = 0; index < count; ++index) {
    const auto leader = static_cast<uint16_t>(arguments_[index].leader);
    const Footprint& range = spans[count + leader];
    const bool within = range.begin <= print.begin && print.end <= range.end;
    if (print.empty()) {
      if (within && owner == kFixed) owner = leader;
    } else if (leader != owner && overlaps(print, spans[index])) {
      if (!within || owner != kFixed) arguments_[leader].pinned = true;
      if (owner != kFixed) arguments_[owner].pinned = true;
      owner = leader;
    }
  }
  return owner;
}

bool ReplayKey::set_views(const GraphLog& log, Rings rings, BlockTable& blocks) {
  const ViewTable& views = log.views();
  const size_t count = arguments_.size();
  Array<Footprint> spans;
  if (!spans.reserve(allocator_, 2 * count) || !owners_.reserve(allocator_, views.size()))
    return false;
  for (size_t index = 0; index < count; ++index) {
    spans[index] = spans[count + index] = footprint_of(arguments_[index].tensor);
    Footprint& range = spans[count + arguments_[index].leader];
    range.begin = std::min(range.begin, spans[index].begin);
    range.end = std::max(range.end, spans[index].end);
  }
  for (ViewId view = 0; view < views.size(); ++view) {
    const int ring = ring_holding(rings, address_of(views[view]));
    owners_[view] = ring >= 0 ? static_cast<uint16_t>(kFirstHeap + ring)
                              : owner_of(views[view], {spans.data(), spans.size()});
  }
  pin_where_also_captured(log, {spans.data(), count});
  for (ViewId view = 0; view < views.size(); ++view) {
    if (owners_[view] < kFirstHeap && arguments_[owners_[view]].pinned) owners_[view] = kFixed;
    if (owners_[view] == kFixed && !is_empty(views[view]) &&
        !captured_.push({footprint_of(views[view]), 0}))
      return false;
  }
  std::sort(captured_.begin(), captured_.end(),
            [](const Captured& a, const Captured& b) { return a.print.begin < b.print.begin; });
  uint64_t furthest = 0;
  for (Captured& captured : captured_)
    captured.furthest_end = furthest = std::max(furthest, captured.print.end);

  for (int ring = 0; ring < RONDO_RING_COUNT; ++ring) {
    heaps_[ring].peak = rings[ring].heap.peak();
    heaps_[ring].reach = rings[ring].heap.reach();
  }
  bool stored = true;
  blocks.for_each([&](Origin origin, uint64_t address, uint64_t bytes) {
    if (overlaps_captured(footprint_of_range(address, bytes)))
      stored = stored && blocks_.push(origin.bits());
  });
  return stored;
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
             arguments_.begin(), arguments_.end(), args.tensors, args.tensors + args.tensor_count,
             [](const Argument& known, const rondo_arg& given) {
               return known.access == given.access && same_geometry(known.tensor, *given.tensor);
             });
}

bool ReplayKey::is_at(const rondo_args& args) const {
  return std::equal(arguments_.begin(), arguments_.end(), args.tensors,
                    [](const Argument& known, const rondo_arg& given) {
                      return known.tensor.data == given.tensor->data;
                    });
}

bool ReplayKey::has_aliasing(const rondo_args& args) const {
  if (is_at(args)) return true;
  uint32_t leaders[RONDO_MAX_TENSORS];
  find_leaders(args, leaders);
  const auto shift = [&](uint32_t index) {
    return address_of(*args.tensors[index].tensor) - address_of(arguments_[index].tensor);
  };
  for (uint32_t index = 0; index < args.tensor_count; ++index) {
    const uint32_t leader = arguments_[index].leader;
    if (leaders[index] != leader || shift(index) != shift(leader)) return false;
    if (arguments_[leader].pinned ? shift(index) != 0
                                  : overlaps_captured(footprint_of(*args.tensors[index].tensor)))
      return false;
  }
  return true;
}

void ReplayKey::move_views(const rondo_args& args, Rings rings,
                           std::span<rondo_tensor> descriptors) {
  uintptr_t shifts[kFixed + 1];
  uintptr_t any_shift = shifts[kFixed] = 0;
  for (uint32_t index = 0; index < args.tensor_count; ++index) {
    any_shift |= shifts[index] =
        address_of(*args.tensors[index].tensor) - address_of(arguments_[index].tensor);
    arguments_[index].tensor.data = args.tensors[index].tensor->data;
  }
  for (int ring = 0; ring < RONDO_RING_COUNT; ++ring) {
    const uintptr_t base = rings[ring].heap.base();
    any_shift |= shifts[kFirstHeap + ring] = base - std::exchange(heaps_[ring].base, base);
  }
  if (any_shift == 0) return;
  for (size_t view = 0; view < descriptors.size(); ++view) {
    // An unmoved descriptor stays in the other cores' caches.
    if (const uintptr_t shift = shifts[owners_[view]]) {
      descriptors[view].data = reinterpret_cast<void*>(address_of(descriptors[view]) +
                                                       shift);  // NOLINT(performance-no-int-to-ptr)
    }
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
  return !std::all_of(blocks_.begin(), blocks_.end(),
                      [&](uint64_t origin) { return blocks.is_live(Origin(origin)); });
}

uint64_t ReplayKey::bytes() const {
  return arguments_.bytes() + marked_.bytes() + scalars_.bytes() + owners_.bytes() +
         captured_.capacity() * sizeof(Captured) + blocks_.capacity() * sizeof(uint64_t);
}

}  // namespace rondo
