#include "memory/buffer_pool.h"

#include "base/tuning.h"

namespace rondo {
namespace {

// The list has room.
template <class T>
void insert_before(Vector<T>& list, T* place, const T& value) {
  list.truncate(list.size() + 1);
  std::move_backward(place, list.end() - 1, list.end());
  *place = value;
}

template <class T>
void erase_at(Vector<T>& list, T* place) {
  std::move(place + 1, list.end(), place);
  list.truncate(list.size() - 1);
}

}  // namespace

void BufferPool::reset() {
  gaps_.truncate(chunks_.size());
  std::copy(chunks_.begin(), chunks_.end(), gaps_.begin());
  next_ = block_count_ = 0;
}

uint64_t BufferPool::take(uint64_t bytes) {
  if (!gaps_.reserve(chunks_.size() + block_count_ + 1)) return 0;
  for (const uint64_t from : {next_, uint64_t{0}}) {
    for (Range* gap = std::ranges::upper_bound(gaps_, from, {}, &Range::end); gap != gaps_.end();
         ++gap) {
      const uint64_t begin = std::max(gap->begin, from);
      if (gap->end - begin < bytes) continue;
      next_ = begin + bytes;
      const Range after{next_, std::exchange(gap->end, begin)};
      if (after.begin != after.end) insert_before(gaps_, gap + 1, after);
      if (gap->begin == gap->end) erase_at(gaps_, gap);
      ++block_count_;
      return begin;
    }
  }
  return 0;
}

bool BufferPool::begins_a_chunk(uint64_t address) const {
  return std::ranges::binary_search(chunks_, address, {}, &Range::begin);
}

void BufferPool::give_back(uint64_t address, uint64_t bytes) {
  --block_count_;
  Range freed{address, address + bytes};
  Range* place = std::ranges::lower_bound(gaps_, address, {}, &Range::begin);
  // A block cannot span two chunks, even where they happen to touch.
  if (place != gaps_.end() && place->begin == freed.end && !begins_a_chunk(freed.end)) {
    freed.end = place->end;
    erase_at(gaps_, place);
  }
  if (place != gaps_.begin() && place[-1].end == address && !begins_a_chunk(address)) {
    place[-1].end = freed.end;
  } else {
    insert_before(gaps_, place, freed);
  }
}

bool BufferPool::grow(uint64_t bytes) {
  if (bytes > limit_ - size_ || !chunks_.reserve(chunks_.size() + 1) ||
      !gaps_.reserve(chunks_.size() + block_count_ + 2)) {
    return false;
  }
  // Whole multiples of the request, since tiles mostly have one size.
  const uint64_t wanted = std::clamp(std::max(size_, saturating_multiply(bytes, 4)),
                                     tuning::kSmallestBufferChunk, tuning::kLargestBufferChunk);
  for (uint64_t count = std::max<uint64_t>(std::min(wanted, limit_ - size_) / bytes, 1); count != 0;
       count /= 2) {
    const auto begin = reinterpret_cast<uintptr_t>(source_.allocate(count * bytes));
    if (begin == 0) continue;
    const Range chunk{begin, begin + count * bytes};
    insert_before(chunks_, std::ranges::lower_bound(chunks_, begin, {}, &Range::begin), chunk);
    insert_before(gaps_, std::ranges::lower_bound(gaps_, begin, {}, &Range::begin), chunk);
    size_ += count * bytes;
    next_ = begin;
    return true;
  }
  return false;
}

void BufferPool::release_chunks() {
  for (const Range chunk : chunks_) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    source_.deallocate(reinterpret_cast<void*>(static_cast<uintptr_t>(chunk.begin)),
                       chunk.end - chunk.begin);
  }
  chunks_.truncate(0);
  size_ = 0;
  reset();
}

}  // namespace rondo
