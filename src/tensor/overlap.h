// Whether two views share a byte.
//
// The answer is never a false "no". It is exact for boxes, stepped slices, reversals and transposes
// of one array; for other geometries a search of bounded length may give up and say "yes".
#pragma once

#include <rondo/tensor.h>

namespace rondo {

// The bytes of a view, without its dtype, order or direction: `run` consecutive bytes at each
// begin + sum(index[d] * steps[d].bytes), for index[d] from 0 to steps[d].last.
struct Footprint {
  struct Step {
    int64_t bytes;  // Ascending, and each above `run`.
    int64_t last;   // At least 1.
  };

  uint64_t begin;
  uint64_t end;  // One past the last byte; `begin` for an empty view.
  int64_t run;
  uint32_t step_count;
  Step steps[RONDO_MAX_DIMS];

  [[nodiscard]] bool empty() const { return begin == end; }
  // Whether their spans of addresses intersect, which overlapping implies.
  [[nodiscard]] bool meets(const Footprint& other) const {
    return begin < other.end && other.begin < end && !empty() && !other.empty();
  }
};

// `tensor` has passed check_tensor.
Footprint footprint_of(const rondo_tensor& tensor);

inline Footprint footprint_of_range(uint64_t begin, uint64_t bytes) {
  return {begin, begin + bytes, static_cast<int64_t>(bytes), 0, {}};
}

bool overlaps(const Footprint& a, const Footprint& b);

}  // namespace rondo
