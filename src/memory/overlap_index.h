// Finds the views that overlap a new one, at a cost that does not grow with those that do not.
//
// Address ranges alone cannot do that, since all column tiles of a matrix span the same range. So
// memory is folded into rows of a view's own stride, its pitch, where the view is a rectangle.
// Views of one pitch and similar size share a grid, whose cells are about their size and live in
// one hash table. A search looks at the few cells near the new view in each grid.
//
// Views that have only been read have grids of their own, so that a search for writers need not
// look at them. Of those that start together and grow, as reads of a key-value cache do, only the
// largest is in its grid. The rest hang from it, and a search goes down them until one is too
// small.
#pragma once

#include "memory/view_table.h"
#include "tensor/overlap.h"

namespace rondo {

class OverlapIndex {
 public:
  [[nodiscard]] bool reserve(const Allocator& allocator, uint64_t capacity);
  void clear();

  void insert(ViewId view, const Footprint& print, bool is_written = true);
  void erase(ViewId view);
  // Lets searches miss the view where it lies under `by`. That is done only if what is left of it
  // is one rectangle, or nothing. False if not.
  bool trim(ViewId view, const Footprint& by, const ViewTable& views);

  void prefetch_entry(ViewId view) const { prefetch_for_write(&entries_[view]); }
  void prefetch_cell_of(ViewId view) const {
    if (entries_[view].grid != kNoGrid) prefetch(&cells_[entries_[view].cell_hash & mask_]);
  }

  // The result is the caller's to edit, until the next search.
  std::span<ViewId> search(const Footprint& print, const ViewTable& views,
                           bool only_written = false);
  // If the last search had to look at very many views in vain, most of those.
  [[nodiscard]] std::span<const ViewId> bystanders() const {
    return {found_.end() - bystander_count_, bystander_count_};
  }

 private:
  // Covers the bytes at row * pitch + column. Columns may run past the pitch, into the next row.
  // With a pitch of 0 there is one row, and columns are addresses.
  struct Rectangle {
    uint64_t row;
    uint64_t column;
    uint64_t rows;
    uint64_t columns;

    [[nodiscard]] uint64_t begin(uint64_t pitch) const { return row * pitch + column; }
    [[nodiscard]] uint64_t end(uint64_t pitch) const {
      return begin(pitch) + (rows - 1) * pitch + columns;
    }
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
    Links in_cell;  // If it is inside another, `previous` is that one, and it is on neither list.
    Links in_grid;
    ViewId inner;
    uint32_t last_search;
    uint32_t cell_hash;
    uint16_t grid;
    bool exact;
    bool is_inside;
  };

  // What the views of one grid have in common.
  struct Kind {
    uint64_t pitch;
    uint8_t row_shift;  // A cell is 2^row_shift by 2^column_shift.
    uint8_t column_shift;
    bool is_written;

    bool operator==(const Kind&) const = default;
  };

  // Where a grid's views begin along one axis: a multiple of `period` from `phase`, as tiles do, or
  // odd columns. A period of 0 means just there.
  struct Spacing {
    uint64_t phase;
    uint64_t period;

    void add(uint64_t place, uint64_t longest);
    void narrow(uint64_t& place, uint64_t& end) const;
  };

  // Addresses among a grid's that none of its views spans. A wide view that lies between very many
  // small ones would otherwise look at them all, each time.
  struct Gap {
    uint64_t begin;
    uint64_t end;
    uint16_t grid;
  };
  static constexpr size_t kGapCount = 8;

  struct Grid {
    Kind kind;
    uint64_t begin;  // The addresses that its views have spanned.
    uint64_t end;
    uint64_t most_rows;
    uint64_t most_columns;
    // Not kept in a grid without rows.
    Spacing first_rows;
    Spacing first_columns;
    uint64_t cells_swept;  // By searches of very many, since one looked at all of its views.
    ViewId first;
    uint32_t size;  // Without those that are inside others.
    bool may_have_gaps;
  };

  struct Search;

  // When all other grids are in use, views go by their range of addresses into one of these sizes.
  static constexpr int kSpareSizes = 12;
  static constexpr uint16_t kNoGrid = UINT16_MAX;

  static Folded fold(const Footprint& print, uint64_t pitch);
  static uint64_t best_pitch(const Footprint& print);
  static bool falls_between(const Footprint& print, const Grid& grid);
  uint16_t grid_for(const Kind& kind, size_t grids_kept_free);
  void place(ViewId view, uint64_t pitch, const Folded& folded, bool is_written);
  void link(ViewId view, ViewId& head, Links Entry::*list);
  void unlink(ViewId view, ViewId& head, Links Entry::*list);
  void list(ViewId view);
  void unlist(ViewId view);
  void take_in_smaller(ViewId view);
  void double_cells();
  void forget_searches();
  bool search_range(Search& search, uint16_t index);
  [[nodiscard]] bool lies_in_gap(const Footprint& print, uint16_t grid) const;
  void note_gap_around(const Footprint& print, uint16_t grid);
  void narrow_gaps(uint16_t grid, uint64_t begin, uint64_t end);
  void search_grid(Search& search, uint16_t grid);
  bool search_runs(Search& search, uint16_t grid, uint32_t steps, uint64_t begin);
  bool search_box(Search& search, uint16_t grid, const Rectangle& box, uint64_t most_cells);
  bool search_cells(Search& search, uint16_t index, uint64_t row, uint64_t row_end, uint64_t column,
                    uint64_t column_end, uint64_t most_cells);
  bool examine_one(Search& search, ViewId view);
  void examine(Search& search, uint16_t grid, ViewId view);

  SparseArray<Entry> entries_;
  SparseArray<ViewId> cells_;  // Only the first `mask_ + 1` are in use.
  SparseArray<ViewId> found_;
  uint32_t mask_ = 0;
  uint32_t size_ = 0;
  uint32_t search_count_ = 0;
  size_t bystander_count_ = 0;
  SparseArray<Grid> grids_;
  Array<uint16_t> grid_order_;  // Those in use come first.
  size_t grids_in_use_ = 0;
  Gap gaps_[kGapCount] = {};  // A new one replaces the oldest.
  size_t gaps_noted_ = 0;
};

}  // namespace rondo
