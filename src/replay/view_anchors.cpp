// Finds out what each view of a logged run was made from.
//
// Most views say so: they are in a heap, or they carry an argument's stamp and lie within that
// argument. Any other view may have been captured, or made from a pointer. If it lies on or beside
// an input, or has an argument's stamp, one run cannot tell which. Then all its possible anchors
// are tied together, so the recording does not serve a run in which one of them has moved. That run
// is recorded in turn, and compared with the first. The view has moved just as far as its real
// anchor, which rules out the others.
#include "replay/replay_key.h"
#include "tensor/cover.h"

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
  AnchorFinder(ReplayKey& key, const Logged& logged, Rings rings)
      : key_(key),
        logged_(logged),
        views_(logged.calls.views),
        rings_(rings),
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
  static constexpr Anchor kUnknown = UINT16_MAX;

  // One way in which a view was come by.
  struct Doubt {
    uint64_t origin;
    ViewId view;
    ViewId earlier_view;  // That of the same use in the earlier run.

    bool operator==(const Doubt&) const = default;
  };

  // The argument whose stamp this is, or kFixed.
  [[nodiscard]] Anchor stamped_by(uint64_t origin) const {
    const auto has_it = [&](uint32_t index) {
      return key_.inputs_[index].is_stamped && key_.inputs_[index].tensor.origin == origin;
    };
    if (Origin(origin).worker() == 0) {
      const uint32_t index = Origin(origin).argument_index();
      return index < run_data_ && has_it(index) ? static_cast<Anchor>(index) : kFixed;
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
    Anchor& known = key_.anchors_[view];
    if (known == kUnknown) {
      known = anchor;
    } else {
      key_.tie(known, anchor);
    }
  }

  bool anchor_stamped_views() {
    Array<Doubt> last_seen;  // By view.
    if (!last_seen.reserve(key_.allocator_, views_.size())) return false;
    ViewId seen = 0;
    const std::span<const CallLog::Use> uses = logged_.log.uses();
    for (size_t index = 0; index < uses.size(); ++index) {
      const ViewId view = logged_.calls.uses[index].view();
      const Doubt use{uses[index].origin, view,
                      earlier_ != nullptr ? logged_.earlier_calls->uses[index].view() : 0};
      if (view == seen) {
        ++seen;
      } else if (last_seen[view] == use) {
        continue;
      }
      last_seen[view] = use;
      if (!anchor_if_sure(use) && !doubts_.push(use)) return false;
    }
    return true;
  }

  bool anchor_if_sure(const Doubt& use) {
    const rondo_tensor& view = views_[use.view];
    for (int ring = 0; ring < RONDO_RING_COUNT; ++ring) {
      if (!rings_[ring].heap.contains(address_of(view))) continue;
      key_.anchors_[use.view] = static_cast<Anchor>(kFirstHeap + ring);
      return true;
    }
    const Anchor argument = stamped_by(use.origin);
    if (is_empty(view)) {
      key_.anchors_[use.view] = argument;
      return true;
    }
    if (argument == kFixed || !covers(prints_[argument], footprint_of(view)) ||
        (earlier_ != nullptr && shift_of(use) != shift_of(argument))) {
      return false;
    }
    has_copies_[argument] = true;
    assign(use.view, argument);
    return true;
  }

  [[nodiscard]] bool is_suspect(Anchor input, const Doubt& doubt, const Footprint& print) const {
    if (input == run_data_) return logged_.used_run_data;
    const Input& argument = key_.inputs_[input];
    const Origin origin(doubt.origin);
    if (argument.tensor.origin == doubt.origin) return true;
    const Footprint& own = prints_[input];
    if (own.empty()) return false;
    if (own.meets(print)) return true;
    if (origin.is_block()) return origin.bits() == Origin(argument.tensor.origin).bits();
    // Ghost cells lie beside their argument. One that is never copied may be used by its pointer.
    return gap_between(own, print) < own.end - own.begin || !has_copies_[input];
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
    for (Anchor input = 0; input <= run_data_; ++input) {
      if (is_suspect(input, doubt, print) && could_be(input, before, shift)) consider(input);
    }
    if (could_be(kFixed, before, shift)) consider(kFixed);
    if (nearest == kUnknown) {
      // It has moved as no suspect has, so nothing may move under this recording.
      for (Anchor input = 0; input < run_data_; ++input) consider(input);
      if (logged_.used_run_data) consider(run_data_);
      consider(kFixed);
    }
    assign(doubt.view, nearest);
    if (nearest == kFixed) return key_.outside_.push(doubt.view) && key_.captured_.push({print, 0});
    if (!prints_[nearest].empty() && covers(prints_[nearest], print)) return true;
    Footprint& reach = key_.inputs_[nearest].reach;
    const uint64_t begin = std::min(reach.begin, print.begin);
    reach = footprint_of_range(begin, std::max(reach.end, print.end) - begin);
    return key_.outside_.push(doubt.view);
  }

  // A scalar that points into an argument would not move with it.
  bool fix_arguments_in_scalars() {
    uint64_t lowest = UINT64_MAX, highest = 0;
    for (const Footprint& print : prints_) {
      if (print.empty()) continue;
      lowest = std::min(lowest, print.begin);
      highest = std::max(highest, print.end);
    }
    if (logged_.calls.totals.scalars == 0 || lowest > highest) return true;
    CallReader reader;
    if (!reader.open(key_.allocator_, logged_.calls, logged_.kernels)) return false;
    while (!reader.at_end()) {
      if (reader.next() != Call::kNode) continue;
      for (const rondo_task& member : reader.node().members) {
        for (const uint64_t scalar : std::span(member.args.scalars, member.args.scalar_count)) {
          if (scalar >= lowest && scalar < highest) fix_arguments_at(scalar);
        }
      }
    }
    return true;
  }

  void fix_arguments_at(uint64_t address) {
    for (Anchor input = 0; input < run_data_; ++input) {
      if (address >= prints_[input].begin && address < prints_[input].end) key_.tie(input, kFixed);
    }
  }

  ReplayKey& key_;
  const Logged& logged_;
  const Array<rondo_tensor>& views_;
  Rings rings_;
  Anchor run_data_;
  const ReplayKey* earlier_ = nullptr;
  Array<Footprint> prints_;  // Of the inputs' own bytes.
  bool has_copies_[kFirstHeap] = {};
  Vector<Doubt> doubts_;
};

bool ReplayKey::set_views(const Logged& logged, Rings rings, BlockTable& blocks,
                          uint32_t& obstacle) {
  if (!AnchorFinder(*this, logged, rings).find(obstacle)) return false;
  if (obstacle != RONDO_MISS_NONE) {
    captured_.truncate(0);
    return true;
  }
  const auto sort_by = [](auto& list, auto key) {
    if (!std::ranges::is_sorted(list, {}, key)) std::ranges::sort(list, {}, key);
  };
  sort_by(outside_, [&](ViewId view) { return address_of(logged.calls.views[view]); });
  sort_by(captured_, [](const Captured& captured) { return captured.print.begin; });
  uint64_t furthest = 0;
  for (Captured& captured : captured_)
    captured.furthest_end = furthest = std::max(furthest, captured.print.end);
  tie_what_overlaps();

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

}  // namespace rondo
