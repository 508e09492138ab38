#include "replay/view_numbers.h"

namespace rondo {

bool ViewNumbers::clear() {
  constexpr uint32_t kFirstSlotBits = 5;
  views_.truncate(0);
  sightings_.truncate(0);
  if (geometries_.size() != 0) geometries_.clear();
  std::ranges::fill(recent_, Recent{});
  return resize_slots(kFirstSlotBits);
}

bool ViewNumbers::resize_slots(uint32_t bits) {
  const size_t count = size_t{1} << bits;
  if (count > slots_.size()) {
    if (!slots_.reserve(allocator_, count)) return false;
    platform::expect_dense_use(slots_.data(), slots_.bytes());
  }
  shift_ = 64 - bits;
  last_slot_ = count - 1;
  fill_slots();
  return true;
}

void ViewNumbers::fill_slots() {
  std::fill_n(slots_.data(), last_slot_ + 1, kNoView);
  for (ViewId view = 0; view < views_.size(); ++view)
    slot_of(views_[view].data, views_[view].geometry) = view;
}

void ViewNumbers::move(std::span<std::byte> from, std::byte* to) {
  for (View& view : views_) {
    const uintptr_t offset =
        reinterpret_cast<uintptr_t>(view.data) - reinterpret_cast<uintptr_t>(from.data());
    if (offset < from.size()) view.data = to + offset;
  }
  fill_slots();
}

[[gnu::noinline]] bool ViewNumbers::look_up(const rondo_tensor& tensor, Recent& recent) {
  recent.tensor = tensor;
  recent.tensor.data = nullptr;
  const uint32_t hash = ViewTable::hash_of(recent.tensor);
  const ViewId next = geometries_.size();
  recent.geometry = next == 0 ? kNoView : geometries_.find(recent.tensor, hash);
  if (recent.geometry != kNoView) return true;
  if (next == geometries_.capacity() &&
      !geometries_.grow(allocator_, std::max<uint64_t>(uint64_t{4} * next, 16)))
    return false;
  geometries_.insert(recent.geometry = next, recent.tensor, hash);
  return true;
}

[[gnu::noinline]] ViewId ViewNumbers::sight(const rondo_tensor& tensor, ViewId geometry,
                                            size_t use) {
  if (!grow_fourfold(sightings_, 1) || !grow_fourfold(views_, 1) ||
      (2 * views_.size() > last_slot_ && !resize_slots(64 - shift_ + 2)))
    return kNoView;
  ViewId& view = slot_of(tensor.data, geometry);
  if (view == kNoView) {
    view = static_cast<ViewId>(views_.size());
    views_.truncate(view + 1);
  }
  views_[view] = {tensor.data, tensor.origin, geometry};
  sightings_.truncate(sightings_.size() + 1);
  sightings_.back() = {tensor.origin, use};
  return view;
}

void ViewNumbers::describe(rondo_tensor* out) const {
  for (const View& view : views_) (*out++ = geometries_[view.geometry]).data = view.data;
}

}  // namespace rondo
