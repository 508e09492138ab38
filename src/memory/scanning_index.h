// Takes the place of OverlapIndex on bare metal. There a table holds a few dozen views, so looking
// at every one costs less than the grids would in code and memory.
#pragma once

#include "memory/view_table.h"
#include "tensor/overlap.h"

namespace rondo {

class ScanningIndex {
 public:
  [[nodiscard]] bool reserve(const Allocator& allocator, uint64_t capacity) {
    return entries_.create(allocator, capacity) && found_.reserve(allocator, capacity);
  }
  void clear() { std::fill(entries_.begin(), entries_.end(), Entry{}); }

  void insert(ViewId view, const Footprint& print, bool is_written = true) {
    entries_[view] = {static_cast<uintptr_t>(print.begin), static_cast<uintptr_t>(print.end),
                      is_written};
  }
  void erase(ViewId view) { entries_[view] = {}; }

  // The result is the caller's to edit, until the next search.
  std::span<ViewId> search(const Footprint& print, const ViewTable& views,
                           bool only_written = false) {
    size_t count = 0;
    for (ViewId view = 0; view < entries_.size(); ++view) {
      const Entry& entry = entries_[view];
      if (entry.begin < print.end && print.begin < entry.end &&
          (entry.is_written || !only_written) && overlaps(print, footprint_of(views[view])))
        found_[count++] = view;
    }
    return {found_.data(), count};
  }

  // These only save OverlapIndex time.
  static bool trim(ViewId /*view*/, const Footprint& /*by*/, const ViewTable& /*views*/) {
    return false;
  }
  static std::span<const ViewId> bystanders() { return {}; }
  static void prefetch_entry(ViewId /*view*/) {}
  static void prefetch_cell_of(ViewId /*view*/) {}

 private:
  // The view's span of addresses, which is empty if it is not in the index.
  struct Entry {
    uintptr_t begin;
    uintptr_t end;
    bool is_written;
  };

  Array<Entry> entries_;
  Array<ViewId> found_;
};

}  // namespace rondo
