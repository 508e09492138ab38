// Sorting, for code that the minimal library has. Each use of std::sort would add a kilobyte there.
#pragma once

#include <algorithm>

#include "base/build.h"

namespace rondo {

// Shell's method, with Knuth's gaps.
template <class T, class Before>
void shell_sort(T* first, T* end, Before before) {
  const auto count = static_cast<size_t>(end - first);
  size_t gap = 1;
  while (gap < count / 3) gap = 3 * gap + 1;
  for (; gap != 0; gap /= 3) {
    for (size_t next = gap; next < count; ++next) {
      for (size_t at = next; at >= gap && before(first[at], first[at - gap]); at -= gap)
        std::swap(first[at], first[at - gap]);
    }
  }
}

// Quick for a list that is in order already, as most are.
template <class T, class Before>
void sort_list(T* first, T* end, Before before) {
  if constexpr (kIsMinimal) {
    shell_sort(first, end, before);
  } else if (!std::is_sorted(first, end, before)) {
    std::sort(first, end, before);
  }
}

}  // namespace rondo
