#include "memory/view_table.h"

#include <bit>

namespace rondo {
namespace {

constexpr uint32_t kFirstBuckets = kIsBare ? 16 : 64;

}  // namespace

bool ViewTable::reserve(const Allocator& allocator, uint64_t capacity) {
  if (!descriptors_.reserve(allocator, capacity) || !links_.reserve(allocator, capacity) ||
      !buckets_.reserve(allocator, std::max<uint64_t>(kFirstBuckets, std::bit_ceil(capacity)))) {
    return false;
  }
  clear();
  return true;
}

bool ViewTable::grow(const Allocator& allocator, uint64_t capacity) {
  ViewTable larger;
  if (!larger.reserve(allocator, capacity)) return false;
  std::copy_n(descriptors_.data(), descriptors_.size(), larger.descriptors_.data());
  std::copy_n(links_.data(), links_.size(), larger.links_.data());
  if (size_ != 0) {
    std::copy_n(buckets_.data(), bucket_count(), larger.buckets_.data());
    larger.shift_ = shift_;
  }
  larger.size_ = size_;
  *this = std::move(larger);
  return true;
}

void ViewTable::clear() {
  std::fill_n(buckets_.data(), kFirstBuckets, kNoView);
  shift_ = std::countl_zero(kFirstBuckets - 1);
  size_ = 0;
}

void ViewTable::insert(ViewId view, const rondo_tensor& tensor, uint32_t hash) {
  if (++size_ > bucket_count() / 4 && bucket_count() < buckets_.size()) {
    // Bucket b splits into 2b and 2b + 1, so the last goes first.
    const uint32_t before = bucket_count();
    --shift_;
    for (size_t bucket = before; bucket-- > 0;) {
      ViewId moved = buckets_[bucket];
      buckets_[2 * bucket] = buckets_[2 * bucket + 1] = kNoView;
      while (moved != kNoView) {
        ViewId& head = buckets_[links_[moved].hash >> shift_];
        moved = std::exchange(links_[moved].next, std::exchange(head, moved));
      }
    }
  }
  links_[view] = {std::exchange(buckets_[hash >> shift_], view), hash};
  descriptors_[view] = tensor;
  descriptors_[view].origin = 0;
  // Views are mostly recycled in order, and another core read the old descriptor last.
  if (view + size_t{4} < capacity()) {
    prefetch_for_write(&descriptors_[view + 4]);
    prefetch_for_write(&descriptors_[view + 4].origin);
  }
}

void ViewTable::erase(ViewId view) {
  ViewId* link = &buckets_[links_[view].hash >> shift_];
  while (*link != view) link = &links_[*link].next;
  *link = links_[view].next;
  --size_;
}

}  // namespace rondo
