// A ring: the budget of tasks, heap bytes and edges that one scope depth draws on. Slots and edges
// come from tables that all rings share, and return in any order, so one slow task holds up
// nothing.
#pragma once

#include "ring/heap.h"

namespace rondo {

class Quota {
 public:
  void set_limit(Word limit) { limit_ = limit; }
  void begin_run() { peak_ = 0; }

  void take(Word count) {
    used_ += count;
    peak_ = std::max(peak_, used_);
  }
  void give_back(Word count) { used_ -= count; }

  // A task that ran inline held its slot only for that moment.
  void touch() { peak_ |= static_cast<Word>(peak_ == 0); }

  [[nodiscard]] uint64_t limit() const { return limit_; }
  [[nodiscard]] uint64_t used() const { return used_; }
  [[nodiscard]] Word room() const { return limit_ - used_; }
  [[nodiscard]] uint64_t peak() const { return peak_; }

 private:
  Word limit_ = 0;
  Word used_ = 0;
  Word peak_ = 0;
};

struct Ring {
  Quota task_window;
  Quota dep_pool;
  Heap heap;
};

using Rings = std::span<const Ring, RONDO_RING_COUNT>;

struct Scope {
  uint64_t origin;  // The stamp on its allocations.
  uint64_t manual;  // The TensorMap's tag for it if it is manual, else 0.
  Heap::Mark heap_mark;
};

}  // namespace rondo
