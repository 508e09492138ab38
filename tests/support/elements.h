// The brute-force meaning of a view.
#pragma once

#include <rondo/rondo.h>

#include "support/random.h"

namespace harness {

// Calls visit(unsigned char*) for each byte of each element, in row-major order.
template <class Visit>
void for_each_byte(const rondo_tensor& view, Visit visit) {
  const auto size = static_cast<int64_t>(rondo_dtype_size(view.dtype));
  int64_t count = 1;
  for (uint32_t dim = 0; dim < view.ndim; ++dim) count *= view.shape[dim];
  for (int64_t flat = 0; flat < count; ++flat) {
    int64_t offset = 0;
    int64_t rest = flat;
    for (uint32_t dim = view.ndim; dim-- > 0; rest /= view.shape[dim]) {
      offset += rest % view.shape[dim] * view.strides[dim];
    }
    auto* first = static_cast<unsigned char*>(view.data) + offset * size;
    for (int64_t byte = 0; byte < size; ++byte) visit(first + byte);
  }
}

// The work of a random program's job: hashes what it reads, and fills what it writes from the hash.
// To a commuting view it only adds, which gives the same bytes in any order.
inline uint64_t hash_and_fill(uint64_t job, const rondo_arg* args, size_t count) {
  uint64_t hash = mix(job + 1);
  for (const rondo_arg* arg = args; arg != args + count; ++arg) {
    if ((arg->access & RONDO_IN) == 0) continue;
    for_each_byte(*arg->tensor, [&](const unsigned char* byte) { hash = mix(hash + *byte); });
  }
  Random filler(hash);
  for (const rondo_arg* arg = args; arg != args + count; ++arg) {
    if (arg->access == RONDO_COMMUTE)
      for_each_byte(*arg->tensor, [&](unsigned char* byte) { *byte += filler.next() & 0xFF; });
    if ((arg->access & RONDO_OUT) == 0) continue;
    for_each_byte(*arg->tensor, [&](unsigned char* byte) { *byte = filler.next() & 0xFF; });
  }
  return hash;
}

}  // namespace harness
