// Numbers a log's distinct views by first use, as the run goes.
//
// A view is its address and the number of its geometry. That is nearly always the geometry of the
// last task's argument in the same place, so a repeated view costs one comparison and one probe of
// a small table.
#pragma once

#include "base/build.h"
#include "memory/view_table.h"
#include "platform.h"

namespace rondo {

class ViewNumbers {
 public:
  // A use of a view that is its first, or has another stamp than the one before.
  struct Sighting {
    uint64_t origin;
    size_t use;
  };

  explicit ViewNumbers(const Allocator& allocator)
      : allocator_(allocator), views_(allocator), sightings_(allocator) {}

  // Before the first view, and again to forget them all. Keeps the memory.
  [[nodiscard]] bool clear();

  // `place` is the argument's in its task, and `use` counts all uses. kNoView if memory is out.
  RONDO_HOT_INLINE ViewId number(const rondo_tensor& tensor, size_t place, size_t use) {
    Recent& recent = recent_[place % std::size(recent_)];
    if (!same_geometry(recent.tensor, tensor) && !look_up(tensor, recent)) [[unlikely]]
      return kNoView;
    const ViewId view = slot_of(tensor.data, recent.geometry);
    if (view != kNoView && views_[view].origin == tensor.origin) [[likely]]
      return view;
    return sight(tensor, recent.geometry, use);
  }

  // Gives the views that lie in `from` the same offset at `to`, where none has been.
  void move(std::span<std::byte> from, std::byte* to);

  [[nodiscard]] size_t size() const { return views_.size(); }
  [[nodiscard]] uint32_t geometry_count() const { return geometries_.size(); }
  [[nodiscard]] std::span<const Sighting> sightings() const {
    return {sightings_.data(), sightings_.size()};
  }
  [[nodiscard]] uint64_t last_origin(ViewId view) const { return views_[view].origin; }
  // Writes size() descriptors, without origins.
  void describe(rondo_tensor* out) const;

 private:
  struct View {
    void* data;
    uint64_t origin;
    ViewId geometry;
  };

  struct Recent {
    rondo_tensor tensor;
    ViewId geometry;
  };

  // By linear probing: the slot that has the view, or the free one that it would take.
  [[nodiscard]] RONDO_HOT_INLINE ViewId& slot_of(const void* data, ViewId geometry) const {
    const uint64_t key = reinterpret_cast<uintptr_t>(data) + (uint64_t{geometry} << 40);
    auto at = static_cast<size_t>(key * kHashFactor >> shift_);
    while (slots_[at] != kNoView &&
           (views_[slots_[at]].data != data || views_[slots_[at]].geometry != geometry))
      [[unlikely]] at = (at + 1) & last_slot_;
    return slots_[at];
  }

  bool look_up(const rondo_tensor& tensor, Recent& recent);
  ViewId sight(const rondo_tensor& tensor, ViewId geometry, size_t use);
  bool resize_slots(uint32_t bits);
  void fill_slots();

  Allocator allocator_;
  Vector<View> views_;
  Array<ViewId> slots_;  // Those up to `last_slot_` are in use, and under half of them are taken.
  size_t last_slot_ = 0;
  uint32_t shift_ = 0;
  Vector<Sighting> sightings_;
  ViewTable geometries_;
  Recent recent_[kIsMinimal ? 1 : 8] = {};  // By an argument's place.
};

// Each larger block is new memory, whose pages cost more than the copying.
template <class T>
[[nodiscard]] bool grow_fourfold(Vector<T>& list, size_t more) {
  if (list.size() + more <= list.capacity()) return true;
  if (!list.reserve(std::max<size_t>(list.size() + more, 4 * list.size() + 16))) return false;
  platform::expect_dense_use(list.data(), list.capacity() * sizeof(T));
  return true;
}

}  // namespace rondo
