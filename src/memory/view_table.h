// Interned descriptors: one copy of each distinct view, found by address and geometry. Tasks point
// at these copies, so a repeated view never crosses between cores again.
#pragma once

#include "base/cpu.h"
#include "ring/sparse_array.h"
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

  // Views at one address seldom agree in their first and last dimensions and differ between them.
  // Were the two parts added, one shape's evenly spaced views could all land on another's.
  static uint32_t hash_of(const rondo_tensor& tensor) {
    uint64_t geometry = 0;
    if (tensor.ndim != 0) {
      geometry = (static_cast<uint64_t>(tensor.shape[0]) << 44) +
                 (static_cast<uint64_t>(tensor.shape[tensor.ndim - 1]) << 33) +
                 (static_cast<uint64_t>(tensor.strides[0]) << 22);
    }
    return static_cast<uint32_t>((address_of(tensor) * kHashFactor ^ geometry * kHashFactor) >> 32);
  }

  [[nodiscard]] ViewId find(const rondo_tensor& tensor, uint32_t hash) const {
    ViewId view = buckets_[hash >> shift_];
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

  void prefetch_bucket(uint32_t hash) const { prefetch(&buckets_[hash >> shift_]); }
  void prefetch_bucket_of(ViewId view) const { prefetch_bucket(links_[view].hash); }

  const rondo_tensor& operator[](ViewId view) const { return descriptors_[view]; }
  [[nodiscard]] uint32_t size() const { return size_; }
  [[nodiscard]] size_t capacity() const { return descriptors_.size(); }

 private:
  struct Link {
    ViewId next;
    uint32_t hash;
  };

  [[nodiscard]] uint32_t bucket_count() const { return (UINT32_MAX >> shift_) + 1; }

  SparseArray<rondo_tensor> descriptors_;
  SparseArray<Link> links_;
  // A hash's highest bits choose the bucket, which spreads evenly spaced views with hardly a
  // collision. Only the first bucket_count() are in use.
  SparseArray<ViewId> buckets_;
  uint32_t shift_ = 0;
  uint32_t size_ = 0;
};

}  // namespace rondo
