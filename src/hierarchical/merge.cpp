#include "hierarchical/merge.h"

#include "tensor/tensor.h"

namespace rondo {
namespace {

// A line of elements in one of the three views.
struct Line {
  std::byte* first;
  int64_t step_bytes;
};

// kBytes is the size of an element where it is known, so that the copies become single moves.
template <size_t kBytes>
bool merge_line(Line to, Line from, Line snapshot, int64_t count, size_t element_size) {
  const size_t bytes = kBytes != 0 ? kBytes : element_size;
  bool is_clean = true;
  for (int64_t index = 0; index < count; ++index) {
    const std::byte* changed = from.first + index * from.step_bytes;
    std::byte* agreed = snapshot.first + index * snapshot.step_bytes;
    if (std::memcmp(changed, agreed, bytes) == 0) continue;
    std::byte* target = to.first + index * to.step_bytes;
    is_clean &= std::memcmp(target, agreed, bytes) == 0;
    // Another task may still be writing `from`, so both must get the same reading of it.
    std::memcpy(agreed, changed, bytes);
    std::memcpy(target, agreed, bytes);
  }
  return is_clean;
}

// Most stretches of a line have changed throughout or not at all, and the compiler can vectorise
// the count that tells which.
template <class Element>
bool merge_in_stretches(Line to, Line from, Line snapshot, int64_t count, size_t element_size) {
  constexpr int64_t kStretch = 64, kStep = sizeof(Element);
  const bool is_dense =
      to.step_bytes == kStep && from.step_bytes == kStep && snapshot.step_bytes == kStep;
  bool is_clean = true;
  for (; is_dense && count >= kStretch; count -= kStretch) {
    Element changed[kStretch];
    Element agreed[kStretch];
    std::memcpy(changed, from.first, sizeof changed);
    std::memcpy(agreed, snapshot.first, sizeof agreed);
    Element same_count = 0;
    for (int64_t index = 0; index < kStretch; ++index)
      same_count += changed[index] == agreed[index] ? 1 : 0;
    if (same_count == 0) {
      is_clean &= std::memcmp(to.first, agreed, sizeof agreed) == 0;
      std::memcpy(snapshot.first, changed, sizeof changed);
      std::memcpy(to.first, changed, sizeof changed);
    } else if (same_count != kStretch) {
      is_clean &= merge_line<kStep>(to, from, snapshot, kStretch, element_size);
    }
    for (Line* line : {&to, &from, &snapshot}) line->first += sizeof changed;
  }
  return merge_line<kStep>(to, from, snapshot, count, element_size) && is_clean;
}

auto line_merger(size_t element_size) {
  switch (element_size) {
    case 1:
      return merge_in_stretches<uint8_t>;
    case 2:
      return merge_in_stretches<uint16_t>;
    case 4:
      return merge_in_stretches<uint32_t>;
    case 8:
      return merge_in_stretches<uint64_t>;
    default:
      return merge_line<0>;
  }
}

}  // namespace

bool merge_changes(const rondo_tensor& to, const rondo_tensor& from, const rondo_tensor& snapshot) {
  if (is_empty(to)) return true;
  const uint32_t element_size = element_bytes(to.dtype);
  const auto merge = line_merger(element_size);
  uint32_t outer = to.ndim;  // Lines run along the last dimension that is longer than 1.
  while (outer > 1 && to.shape[outer - 1] == 1) --outer;
  const int64_t length = outer == 0 ? 1 : to.shape[--outer];
  int64_t index[RONDO_MAX_DIMS] = {};
  const auto line_of = [&](const rondo_tensor& view) {
    int64_t offset = 0;
    for (uint32_t d = 0; d < outer; ++d) offset += index[d] * view.strides[d];
    return Line{static_cast<std::byte*>(view.data) + offset * element_size,
                length == 1 ? 0 : view.strides[outer] * element_size};
  };
  for (bool is_clean = true;;) {
    is_clean &= merge(line_of(to), line_of(from), line_of(snapshot), length, element_size);
    uint32_t d = outer;
    for (; d > 0 && ++index[d - 1] == to.shape[d - 1]; --d) index[d - 1] = 0;
    if (d == 0) return is_clean;
  }
}

}  // namespace rondo
