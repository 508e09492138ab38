// Exactly which bytes a view has, and sets of them.
#pragma once

#include <rondo/tensor.h>

#include "base/array.h"

namespace rondo::sim {

struct Stretch {
  uintptr_t begin;
  uintptr_t end;

  [[nodiscard]] size_t size() const { return end - begin; }
  [[nodiscard]] uint8_t* data() const {
    return reinterpret_cast<uint8_t*>(begin);  // NOLINT(performance-no-int-to-ptr)
  }
};

inline std::span<const rondo_arg> tensors_of(const rondo_args& args) {
  return {args.tensors, args.tensor_count};
}

// RONDO_NO_DEP by itself allows both.
inline bool may_write(uint32_t access) { return (access & RONDO_INOUT) != RONDO_IN; }
inline bool may_read(uint32_t access) { return (access & RONDO_INOUT) != RONDO_OUT; }

inline int64_t offset_in(const rondo_tensor& view, uintptr_t address) {
  return static_cast<intptr_t>(address - reinterpret_cast<uintptr_t>(view.data));
}

// Visits whole elements, as many at a time as are adjacent in index order.
template <class Visit>
void for_each_stretch(const rondo_tensor& view, Visit visit) {
  if (std::count(view.shape, view.shape + view.ndim, 0) != 0) return;
  const auto element = static_cast<int64_t>(rondo_dtype_size(view.dtype));
  int64_t run = 1;
  uint32_t outer = view.ndim;
  while (outer != 0 && (view.shape[outer - 1] == 1 || view.strides[outer - 1] == run))
    run *= view.shape[--outer];
  int64_t index[RONDO_MAX_DIMS] = {};
  for (bool more = true; more;) {
    int64_t offset = 0;
    for (uint32_t dim = 0; dim < outer; ++dim) offset += index[dim] * view.strides[dim];
    const uintptr_t begin =
        reinterpret_cast<uintptr_t>(view.data) + static_cast<uintptr_t>(offset * element);
    visit(Stretch{begin, begin + static_cast<uintptr_t>(run * element)});
    more = false;
    for (uint32_t dim = outer; dim-- > 0 && !more;) {
      more = view.strides[dim] != 0 && ++index[dim] < view.shape[dim];
      if (!more) index[dim] = 0;
    }
  }
}

// From the view's lowest byte to its highest.
inline Stretch bounds_of(const rondo_tensor& view) {
  Stretch bounds{UINTPTR_MAX, 0};
  for_each_stretch(view, [&](Stretch stretch) {
    bounds = {std::min(bounds.begin, stretch.begin), std::max(bounds.end, stretch.end)};
  });
  return bounds;
}

// Add, then settle(), then ask.
class ByteSet {
 public:
  explicit ByteSet(const Allocator& allocator) : stretches_(allocator) {}

  void clear() {
    stretches_.truncate(0);
    is_whole_ = true;
  }
  void add(Stretch stretch) {
    is_whole_ = is_whole_ && (stretch.size() == 0 || stretches_.push(stretch));
  }
  void add(const rondo_tensor& view) {
    for_each_stretch(view, [&](Stretch stretch) { add(stretch); });
  }

  // Sorts and merges. False if memory has run out since clear().
  [[nodiscard]] bool settle() {
    std::ranges::sort(stretches_, {}, &Stretch::begin);
    size_t kept = 0;
    for (const Stretch stretch : stretches_) {
      if (kept != 0 && stretch.begin <= stretches_[kept - 1].end) {
        stretches_[kept - 1].end = std::max(stretches_[kept - 1].end, stretch.end);
      } else {
        stretches_[kept++] = stretch;
      }
    }
    stretches_.truncate(kept);
    return is_whole_;
  }

  [[nodiscard]] std::span<const Stretch> stretches() const {
    return {stretches_.data(), stretches_.size()};
  }

  // Those that share a byte with `stretch`.
  [[nodiscard]] std::span<const Stretch> meeting(Stretch stretch) const {
    const std::span<const Stretch> all = stretches();
    return {std::ranges::upper_bound(all, stretch.begin, {}, &Stretch::end),
            std::ranges::lower_bound(all, stretch.end, {}, &Stretch::begin)};
  }

 private:
  Vector<Stretch> stretches_;
  bool is_whole_ = true;
};

}  // namespace rondo::sim
