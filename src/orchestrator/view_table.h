// Interned descriptors: one copy of each distinct view, found by address and geometry. Tasks point
// at these copies, so a repeated view never crosses between cores again.
#pragma once

#include "base/array.h"
#include "tensor/tensor.h"

namespace rondo {

using ViewId = uint32_t;
constexpr ViewId kNoView = UINT32_MAX;

constexpr uint64_t kHashFactor = 0x9E3779B97F4A7C15;  // 2^64 over the golden ratio.

class ViewTable {
 public:
  [[nodiscard]] bool reserve(const Allocator& allocator, uint64_t capacity);
  // Keeps the contents, though not the descriptors' addresses.
  [[nodiscard]] bool grow(const Allocator& allocator, uint64_t capacity);
  void clear();

  static uint32_t hash_of(const rondo_tensor& tensor) {
    uint64_t shape = 0;
    for (uint32_t d = 0; d < tensor.ndim; ++d) {
      shape = shape * 0x100003 + static_cast<uint64_t>(tensor.shape[d]) +
              (static_cast<uint64_t>(tensor.strides[d]) << 10);
    }
    const uint64_t mixed = (address_of(tensor) + shape * 0x10000019B) * kHashFactor;
    return static_cast<uint32_t>((mixed ^ mixed >> 32) * kHashFactor >> 32);
  }

  [[nodiscard]] ViewId find(const rondo_tensor& tensor, uint32_t hash) const {
    ViewId view = buckets_[hash & mask_];
    while (view != kNoView &&
           !(links_[view].hash == hash && descriptors_[view].data == tensor.data &&
             same_geometry(descriptors_[view], tensor))) {
      view = links_[view].next;
    }
    return view;
  }

  // The copy has no origin, since the same view may be made under many.
  void insert(ViewId view, const rondo_tensor& tensor, uint32_t hash);
  void erase(ViewId view);

  const rondo_tensor& operator[](ViewId view) const { return descriptors_[view]; }
  [[nodiscard]] uint32_t size() const { return size_; }
  [[nodiscard]] size_t capacity() const { return descriptors_.size(); }

 private:
  struct Link {
    ViewId next;
    uint32_t hash;
  };

  Array<rondo_tensor> descriptors_;
  Array<Link> links_;
  Array<ViewId> buckets_;  // Only the first `mask_ + 1` are in use.
  uint32_t mask_ = 0;
  uint32_t size_ = 0;
};

}  // namespace rondo
