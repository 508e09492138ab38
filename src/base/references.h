// A count of the holders of an object, which starts at one.
#pragma once

#include <atomic>
#include <cstdint>

namespace rondo {

class References {
 public:
  void add() { count_.fetch_add(1, std::memory_order_relaxed); }
  // True for the last. acq_rel pairs with the other holders' drops.
  [[nodiscard]] bool drop() { return count_.fetch_sub(1, std::memory_order_acq_rel) == 1; }

 private:
  std::atomic<uint32_t> count_{1};
};

}  // namespace rondo
