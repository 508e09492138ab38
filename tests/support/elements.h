// The brute-force meaning of a view.
#pragma once

#include <rondo/rondo.h>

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

}  // namespace harness
