// A table that is sized for full rings, and of which most runs touch only the start.
#pragma once

#include "base/array.h"
#include "platform.h"

namespace rondo {

template <class T>
class SparseArray : private Array<T> {
 public:
  using Array<T>::begin, Array<T>::end, Array<T>::data, Array<T>::size, Array<T>::bytes,
      Array<T>::operator[];

  // Without the hint, one touch may make a whole huge page resident.
  [[nodiscard]] bool reserve(const Allocator& allocator, uint64_t count) {
    if (!Array<T>::reserve(allocator, count)) return false;
    platform::expect_sparse_use(data(), bytes());
    return true;
  }
};

}  // namespace rondo
