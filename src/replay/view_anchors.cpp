// Finds out what each view of a logged run was made from.
//
// Most views say so: they are in a heap, or they carry an argument's stamp and lie within that
// argument. Any other view may have been captured, or made from any argument's pointer at any
// distance, and one run cannot tell which. So all its possible anchors are tied together, and the
// recording does not serve a run in which one of them has moved. That run is recorded in turn, and
// compared with the first. The view has moved just as far as its real anchor, which rules out the
// others.
#include "replay/replay_key.h"
#include "tensor/cover.h"

#include "base/sort.h"

namespace rondo {
namespace {

// The bytes between two spans of addresses.
uint64_t gap_between(const Footprint& a, const Footprint& b) {
  const uint64_t begin = std::max(a.begin, b.begin), end = std::min(a.end, b.end);
  return begin > end ? begin - end : 0;
}

// Whether two runs used the same views in the same order, on whatever addresses. Their scalars may
// differ, as where each points to a new closure.
bool use_like_views(const Calls& a, const Calls& b) {
  return std::ranges::equal(a.uses, b.uses, [&](Calls::Use ours, Calls::Use theirs) {
    return ours.access() == theirs.access() &&
           same_geometry(a.views[ours.view()], b.views[theirs.view()]);
  });
}

}  // namespace

class ReplayKey::AnchorFinder {
 public:
  AnchorFinder(ReplayKey& key, const Logged& logged, const Run& run)
      : key_(key),
        logged_(logged),
        views_(logged.calls.views),
        run_(run),
        run_data_(static_cast<Anchor>(key.stamped_.size())),
        doubts_(key.allocator_) {
    if (logged.earlier_key != nullptr && use_like_views(logged.calls, *logged.earlier_calls))
      earlier_ = logged.earlier_key;
  }

  bool find(uint32_t& obstacle) {
    if (!key_.anchors_.reserve(key_.allocator_, views_.size()) ||
        !prints_.reserve(key_.allocator_, key_.inputs_.size()))
      return false;
    for (Anchor input = 0; input <= run_data_; ++input) prints_[input] = key_.inputs_[input].reach;
    std::ranges::fill(key_.anchors_, kUnknown);
    if (!anchor_stamped_views()) return false;
    for (const Doubt& doubt : doubts_) {
      const Footprint print = footprint_of(views_[doubt.view]);
      // It may have come through a pointer that is stored there, and that can change unseen.
      if (logged_.used_run_data && gap_between(print, prints_[run_data_]) != 0) {
        obstacle = RONDO_MISS_RUN_DATA;
        return true;
      }
      if (!resolve(doubt, print)) return false;
    }
    // Scalars may come from `run_data`, until the same calls have been seen with another.
    if (logged_.used_run_data &&
        (could_be(run_data_, kFixed, 0) ||
         !std::ranges::equal(logged_.calls.words, logged_.earlier_calls->words)))
      key_.tie(run_data_, kFixed);
    return fix_arguments_in_scalars();
  }

 private:
  static constexpr uint16_t kUnknown = UINT16_MAX;

  // One way in which a view was come by.
  struct Doubt {
    uint64_t origin;
    ViewId view;
    ViewId earlier_view;  // That of the same use in the earlier run.
  };

  // The argument whose stamp this is, or kFixed.
  [[nodiscard]] Anchor stamped_by(uint64_t origin) const {
    const auto has_it = [&](uint32_t index) {
      return key_.inputs_[index].is_stamped && key_.inputs_[index].tensor.origin == origin;
    };
    if (Origin(origin).worker() == 0) {
      const uint32_t index = Origin(origin).argument_index();
      return index < run_data_ && has_it(index) ? index : kFixed;
    }
    for (Anchor index = 0; index < run_data_; ++index) {
      if (has_it(index)) return index;
    }
    return kFixed;
  }

  // These two are since the earlier run.
  [[nodiscard]] uintptr_t shift_of(Anchor anchor) const {
    if (anchor == kFixed) return 0;
    return address_of(key_.inputs_[anchor].tensor) - address_of(earlier_->inputs_[anchor].tensor);
  }
  [[nodiscard]] uintptr_t shift_of(const Doubt& doubt) const {
    return address_of(views_[doubt.view]) -
           address_of(logged_.earlier_calls->views[doubt.earlier_view]);
  }

  // Whether something that had the anchor `before`, and has moved by `shift`, may be of `anchor`.
  [[nodiscard]] bool could_be(Anchor anchor, Anchor before, uintptr_t shift) const {
    return earlier_ == nullptr ||
           (shift_of(anchor) == shift && earlier_->tie_of(anchor) == earlier_->tie_of(before));
  }

  // A view that is come by in two ways moves only if both do.
  void assign(ViewId view, Anchor anchor) {
    uint16_t& known = key_.anchors_[view];
    if (known == kUnknown) {
      known = static_cast<uint16_t>(anchor);
    } else {
      key_.tie(known, anchor);
    }
  }

  bool anchor_stamped_views() {
    const Array<Calls::Use>& uses = logged_.calls.uses;
    const auto take = [&](const Doubt& use) { return anchor_if_sure(use) || doubts_.push(use); };
    if (uses.size() == 0) return true;
    const std::span<const ViewNumbers::Sighting> sightings = logged_.log.views().sightings();
    if (!kIsMinimal && earlier_ == nullptr) {
      return std::ranges::all_of(sightings, [&](const ViewNumbers::Sighting& sighting) {
        return take({sighting.origin, uses[sighting.use].view(), 0});
      });
    }
    // What is one view here may have been several in the earlier run.
    Array<Doubt> last_seen;  // By view.
    if (!last_seen.reserve(key_.allocator_, views_.size())) return false;
    auto sighting = sightings.begin();
    for (size_t index = 0; index < uses.size(); ++index) {
      const ViewId view = uses[index].view();
      const ViewId earlier = earlier_ != nullptr ? logged_.earlier_calls->uses[index].view() : 0;
      Doubt& last = last_seen[view];
      if (sighting != sightings.end() && sighting->use == index) {
        last = {sighting++->origin, view, earlier};
      } else if (std::exchange(last.earlier_view, earlier) == earlier) {
        continue;
      }
      if (!take(last)) return false;
    }
    return true;
  }

  bool anchor_if_sure(const Doubt& use) {
    const rondo_tensor& view = views_[use.view];
    for (int ring = 0; ring < RONDO_RING_COUNT; ++ring) {
      if (!run_.rings()[ring].heap.contains(address_of(view))) continue;
      key_.anchors_[use.view] = static_cast<uint16_t>(kFirstHeap + ring);
      return true;
    }
    if (!kIsMinimal && run_.private_memory.contains(address_of(view))) {
      key_.anchors_[use.view] = kPrivate;
      return true;
    }
    const Anchor argument = stamped_by(use.origin);
    if (is_empty(view)) {
      key_.anchors_[use.view] = static_cast<uint16_t>(argument);
      return true;
    }
    if (argument == kFixed || !covers(prints_[argument], footprint_of(view)) ||
        (earlier_ != nullptr && shift_of(use) != shift_of(argument))) {
      return false;
    }
    assign(use.view, argument);
    return true;
  }

  bool resolve(const Doubt& doubt, const Footprint& print) {
    const Anchor before = earlier_ != nullptr ? earlier_->anchors_[doubt.earlier_view] : kFixed;
    const uintptr_t shift = earlier_ != nullptr ? shift_of(doubt) : 0;
    Anchor nearest = kUnknown;
    const auto consider = [&](Anchor anchor) {
      if (nearest != kUnknown) key_.tie(nearest, anchor);
      if (nearest == kUnknown || anchor == kFixed ||
          gap_between(prints_[anchor], print) < gap_between(prints_[nearest], print))
        nearest = anchor;
    };
    const Anchor suspects = run_data_ + (logged_.used_run_data ? 1 : 0);
    for (Anchor input = 0; input < suspects; ++input) {
      if (could_be(input, before, shift)) consider(input);
    }
    if (could_be(kFixed, before, shift)) consider(kFixed);
    if (nearest == kUnknown) {
      // It has moved as nothing else has, so nothing may move under this recording.
      for (Anchor input = 0; input < suspects; ++input) consider(input);
      consider(kFixed);
    }
    assign(doubt.view, nearest);
    if (nearest == kFixed) return key_.outside_.push(doubt.view) && key_.captured_.push({print, 0});
    if (!prints_[nearest].empty() && covers(prints_[nearest], print)) return true;
    Footprint& reach = key_.inputs_[nearest].reach;
    if (reach.empty()) reach = print;
    key_.has_overhang_ = true;
    const uint64_t begin = std::min(reach.begin, print.begin);
    reach = footprint_of_range(begin, std::max(reach.end, print.end) - begin);
    return key_.outside_.push(doubt.view);
  }

  // A scalar that points into an argument, or to its end, would not move with it.
  bool fix_arguments_in_scalars() {
    if (logged_.calls.totals.suspect_scalars == 0) return true;
    const Footprint all = key_.span_of_inputs();
    CallReader reader;
    if (!reader.open(key_.allocator_, logged_.calls, logged_.kernels, Reading::kAsRun))
      return false;
    while (!reader.at_end()) {
      if (reader.next() != Call::kNode) continue;
      for (const rondo_task& member : reader.node().members) {
        for (const uint64_t scalar : std::span(member.args.scalars, member.args.scalar_count)) {
          if (scalar >= all.begin && scalar <= all.end) fix_arguments_at(scalar);
        }
      }
    }
    return true;
  }

  void fix_arguments_at(uint64_t address) {
    for (Anchor input = 0; input < run_data_; ++input) {
      const Footprint& print = prints_[input];
      if (!print.empty() && address >= print.begin && address <= print.end) key_.tie(input, kFixed);
    }
  }

  ReplayKey& key_;
  const Logged& logged_;
  const Array<rondo_tensor>& views_;
  const Run& run_;
  Anchor run_data_;
  const ReplayKey* earlier_ = nullptr;
  Array<Footprint> prints_;  // Of the inputs' own bytes.
  Vector<Doubt> doubts_;
};

bool ReplayKey::set_views(const Logged& logged, const Run& run, BlockTable& blocks,
                          uint32_t& obstacle) {
  if (!AnchorFinder(*this, logged, run).find(obstacle)) return false;
  if (obstacle != RONDO_MISS_NONE) {
    captured_.truncate(0);
    return true;
  }
  const auto sort_by = [](auto& list, auto key) {
    sort_list(list.begin(), list.end(),
              [&](const auto& a, const auto& b) { return key(a) < key(b); });
  };
  sort_by(outside_, [&](ViewId view) { return address_of(logged.calls.views[view]); });
  sort_by(captured_, [](const Captured& captured) { return captured.print.begin; });
  uint64_t furthest = 0;
  for (Captured& captured : captured_)
    captured.furthest_end = furthest = std::max(furthest, captured.print.end);
  tie_what_overlaps();

  for (int ring = 0; ring < RONDO_RING_COUNT; ++ring) {
    heaps_[ring].peak = run.rings()[ring].heap.peak();
    heaps_[ring].reach = run.rings()[ring].heap.reach();
  }
  private_base_ = reinterpret_cast<uintptr_t>(run.private_memory.base());
  private_bytes_ = run.private_memory.reach();
  bool stored = true;
  blocks.for_each([&](Origin origin, uint64_t address, uint64_t bytes) {
    if (overlaps_captured(footprint_of_range(address, bytes)))
      stored = stored && blocks_.push(origin.bits());
  });
  return stored;
}

}  // namespace rondo
