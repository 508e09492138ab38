// Finds the views that overlap a new one, at a cost that does not grow with those that do not.
//
// Address ranges alone cannot do that, since all column tiles of a matrix span the same range. So
// memory is folded into rows of a view's own stride, its pitch, where the view is a rectangle.
// Views of one pitch and similar size share a grid, whose cells are about their size and live in
// one hash table. A search looks at the few cells near the new view in each grid.
#pragma once

#include "memory/view_table.h"
#include "tensor/overlap.h"

namespace rondo {

class OverlapIndex {
 public:
  [[nodiscard]] bool reserve(const Allocator& allocator, uint64_t capacity);
  void clear();

  void insert(ViewId view, const Footprint& print);
  void erase(ViewId view);

  void prefetch_entry(ViewId view) const { prefetch_for_write(&entries_[view]); }
  void prefetch_cell_of(ViewId view) const {
    if (entries_[view].grid != kNoGrid) prefetch(&cells_[entries_[view].cell_hash & mask_]);
  }

  // The result is the caller's to edit, until the next search.
  std::span<ViewId> search(const Footprint& print, const ViewTable& views);

 private:
  // Covers the bytes at row * pitch + column. Columns may run past the pitch, into the next row.
  // With a pitch of 0 there is one row, and columns are addresses.
  struct Rectangle {
    uint64_t row;
    uint64_t column;
    uint64_t rows;
    uint64_t columns;
  };

  struct Folded {
    Rectangle box;
    bool exact;  // The view is the whole rectangle.
  };

  struct Links {
    ViewId next;
    ViewId previous;
  };

  struct Entry {
    Rectangle box;
    Links in_cell;
    Links in_grid;
    uint64_t last_search;
    uint32_t cell_hash;
    uint8_t grid;
    bool exact;
  };

  struct Grid {
    uint64_t pitch;
    uint64_t begin;  // The addresses that its views have spanned.
    uint64_t end;
    uint64_t most_rows;
    uint64_t most_columns;
    ViewId first;
    uint32_t size;
    uint8_t row_shift;  // A cell is 2^row_shift by 2^column_shift.
    uint8_t column_shift;
  };

  struct Search;

  static constexpr uint8_t kGridCount = 64;
  // When all others are in use, the last few take any view by its range of addresses.
  static constexpr int kSpareGrids = 12;
  static constexpr uint8_t kNoGrid = 0xFF;

  static Folded fold(const Footprint& print, uint64_t pitch);
  static uint64_t best_pitch(const Footprint& print);
  uint8_t grid_for(const Footprint& print, uint64_t pitch, const Rectangle& box);
  void link(ViewId view, ViewId& head, Links Entry::*list);
  void unlink(ViewId view, ViewId& head, Links Entry::*list);
  void double_cells();
  void search_grid(Search& search, uint8_t grid);
  bool search_cells(Search& search, uint8_t index, uint64_t row, uint64_t row_end, uint64_t column,
                    uint64_t column_end);
  void examine(Search& search, uint8_t grid, ViewId view);

  SparseArray<Entry> entries_;
  SparseArray<ViewId> cells_;  // Only the first `mask_ + 1` are in use.
  SparseArray<ViewId> found_;
  uint32_t mask_ = 0;
  uint32_t size_ = 0;
  uint64_t search_count_ = 0;
  uint64_t grids_in_use_ = 0;
  Grid grids_[kGridCount] = {};
};

}  // namespace rondo
