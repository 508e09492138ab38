// When each actor, such as a core or a stream, next does something. It has at most one entry.
#pragma once

#include "base/array.h"

namespace rondo::sim {

class Agenda {
 public:
  struct Entry {
    uint64_t time_ns;
    uint64_t tie;  // Orders entries of one time.
    uint32_t actor;
  };

  [[nodiscard]] bool create(const Allocator& allocator, uint32_t actor_count) {
    return entries_.reserve(allocator, actor_count);
  }

  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] const Entry& first() const { return entries_[0]; }

  void add(Entry entry) {
    entries_[size_++] = entry;
    std::push_heap(entries_.begin(), entries_.begin() + size_, Later());
  }

  Entry take_first() {
    std::pop_heap(entries_.begin(), entries_.begin() + size_, Later());
    return entries_[--size_];
  }

 private:
  struct Later {
    bool operator()(const Entry& a, const Entry& b) const {
      return a.time_ns != b.time_ns ? a.time_ns > b.time_ns : a.tie > b.tie;
    }
  };

  Array<Entry> entries_;
  size_t size_ = 0;
};

}  // namespace rondo::sim
