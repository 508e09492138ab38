// The widest integer that the machine changes atomically. Most microcontrollers stop at 32 bits, so
// a count that is kept in a Word must be right when it wraps round, or be bounded.
#pragma once

#include <atomic>
#include <cstdint>
#include <type_traits>

#include "base/build.h"

namespace rondo {

using Word = std::conditional_t<sizeof(void*) == 8 ||
                                    (!kIsBare && std::atomic<uint64_t>::is_always_lock_free),
                                uint64_t, uint32_t>;
constexpr uint32_t kWordBits = 8 * sizeof(Word);

// Of two counts that only grow, and are never far apart.
constexpr bool is_behind(Word count, Word other) {
  if constexpr (kWordBits == 64) return count < other;
  return static_cast<int32_t>(count - other) < 0;
}

}  // namespace rondo
