#include "hierarchical/extents.h"

namespace rondo {
namespace {

uint64_t rounded(uint64_t bytes) { return align_up(std::max<uint64_t>(bytes, 1), kCacheLine); }

}  // namespace

bool Extents::reset(uint64_t capacity) {
  free_.truncate(0);
  taken_count_ = 0;
  return free_.push({0, capacity});
}

std::optional<uint64_t> Extents::take(uint64_t bytes) {
  bytes = rounded(bytes);
  const Lock lock(mutex_);
  // With room for a gap on each side of every block, giving back cannot fail.
  if (!free_.reserve(taken_count_ + 2)) return {};
  Range* range = std::find_if(free_.begin(), free_.end(),
                              [&](const Range& one) { return one.end - one.begin >= bytes; });
  if (range == free_.end()) return {};
  const uint64_t offset = std::exchange(range->begin, range->begin + bytes);
  if (range->begin == range->end) {
    std::copy(range + 1, free_.end(), range);
    free_.truncate(free_.size() - 1);
  }
  ++taken_count_;
  return offset;
}

void Extents::give_back(uint64_t offset, uint64_t bytes) {
  Range freed{offset, offset + rounded(bytes)};
  const Lock lock(mutex_);
  --taken_count_;
  Range* first = std::partition_point(free_.begin(), free_.end(),
                                      [&](const Range& one) { return one.end < freed.begin; });
  Range* last = first;
  for (; last != free_.end() && last->begin <= freed.end; ++last)
    freed = {std::min(freed.begin, last->begin), std::max(freed.end, last->end)};
  const auto following = static_cast<size_t>(free_.end() - last);
  std::memmove(first + 1, last, following * sizeof(Range));
  *first = freed;
  free_.truncate(static_cast<size_t>(first - free_.begin()) + 1 + following);
}

}  // namespace rondo
