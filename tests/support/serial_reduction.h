// What a reducing argument means, worked out element by element. Integers only.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "support/elements.h"

namespace harness {

class SerialReduction {
 public:
  // The dtype of `real` is unsigned.
  SerialReduction(const rondo_tensor& real, uint32_t access) : real_(real), access_(access) {
    const size_t size = rondo_dtype_size(real.dtype);
    for_each_byte(real, [&](unsigned char* byte) { places_.push_back(byte); });
    bytes_.assign(places_.size(), access == RONDO_INTO_MIN ? 0xFF : 0);
    for (size_t at = 0; access == RONDO_INTO_PRODUCT && at < bytes_.size(); at += size)
      bytes_[at] = 1;
  }

  rondo_tensor private_view() {
    rondo_tensor view;
    rondo_tensor_wrap(&view, bytes_.data(), real_.dtype, real_.ndim, real_.shape);
    return view;
  }

  void fold() const {
    const size_t size = rondo_dtype_size(real_.dtype);
    for (size_t at = 0; at < bytes_.size(); at += size) {
      uint64_t ours = 0;
      uint64_t theirs = 0;
      std::memcpy(&ours, places_[at], size);
      std::memcpy(&theirs, &bytes_[at], size);
      const uint64_t results[] = {ours + theirs, ours * theirs, std::min(ours, theirs),
                                  std::max(ours, theirs)};
      std::memcpy(places_[at], &results[access_ / RONDO_INTO_SUM - 1], size);
    }
  }

 private:
  rondo_tensor real_;
  uint32_t access_;
  std::vector<unsigned char*> places_;
  std::vector<unsigned char> bytes_;
};

}  // namespace harness
