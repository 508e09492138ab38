#include "memory/overlap_index.h"

#include <bit>

namespace rondo {
namespace {

constexpr uint32_t kFirstCells = 64;

// Neighbouring cells of a row fall in neighbouring buckets, which a search then reads together.
uint32_t hash_cell(uint8_t grid, uint64_t row, uint64_t column) {
  const uint64_t mixed = (((row << 6 | grid) * kHashFactor) ^ column >> 4) * kHashFactor;
  return static_cast<uint32_t>(((mixed ^ mixed >> 32) * kHashFactor >> 32) + (column & 15));
}

bool intersect(uint64_t a, uint64_t a_length, uint64_t b, uint64_t b_length) {
  return a < b + b_length && b < a + a_length;
}

uint64_t floored_difference(uint64_t a, uint64_t b) { return a > b ? a - b : 0; }

uint8_t floor_log2(uint64_t value) { return static_cast<uint8_t>(std::bit_width(value) - 1); }

}  // namespace

struct OverlapIndex::Search {
  const Footprint& print;
  const ViewTable& views;
  Folded folded;
  uint64_t pitch;  // Of `folded`.
  size_t found;
};

bool OverlapIndex::reserve(const Allocator& allocator, uint64_t capacity) {
  if (!entries_.reserve(allocator, capacity) || !found_.reserve(allocator, capacity) ||
      !cells_.reserve(allocator, std::max<uint64_t>(kFirstCells, std::bit_ceil(capacity)))) {
    return false;
  }
  clear();
  return true;
}

void OverlapIndex::clear() {
  std::fill_n(cells_.data(), kFirstCells, kNoView);
  mask_ = kFirstCells - 1;
  size_ = 0;
  grids_in_use_ = 0;
}

OverlapIndex::Folded OverlapIndex::fold(const Footprint& print, uint64_t pitch) {
  if (pitch == 0) return {{0, print.begin, 1, print.end - print.begin}, print.step_count == 0};
  Rectangle box{print.begin / pitch, print.begin % pitch, 1, static_cast<uint64_t>(print.run)};
  bool exact = print.step_count <= 1;
  for (uint32_t at = 0; at < print.step_count; ++at) {
    const auto bytes = static_cast<uint64_t>(print.steps[at].bytes);
    const auto last = static_cast<uint64_t>(print.steps[at].last);
    if (bytes == pitch) {
      box.rows += last;
    } else {
      box.rows += last * (bytes / pitch);
      box.columns += last * (bytes % pitch);
      exact = false;
    }
  }
  if (box.columns <= pitch) return {box, exact};
  return {{box.row, 0, (print.end - 1) / pitch - box.row + 1, pitch}, false};
}

// The one under which the view's rectangle holds the fewest other bytes.
uint64_t OverlapIndex::best_pitch(const Footprint& print) {
  if (print.step_count == 1) return static_cast<uint64_t>(print.steps[0].bytes);
  uint64_t best = 0;
  uint64_t least_area = print.end - print.begin;
  for (uint32_t at = 0; at < print.step_count; ++at) {
    const auto pitch = static_cast<uint64_t>(print.steps[at].bytes);
    const Rectangle box = fold(print, pitch).box;
    if (box.rows * box.columns >= least_area) continue;
    least_area = box.rows * box.columns;
    best = pitch;
  }
  return best;
}

uint8_t OverlapIndex::grid_for(const Footprint& print, uint64_t pitch, const Rectangle& box) {
  // A few elements in a row share one grid, since a look at each of several costs a cache miss.
  constexpr uint64_t kSmallestRange = 32;
  const uint64_t columns = pitch == 0 ? std::max(box.columns, kSmallestRange) : box.columns;
  Grid wanted{pitch, UINT64_MAX, 0, 0, 0, kNoView, 0, floor_log2(box.rows), floor_log2(columns)};
  for (uint64_t bits = grids_in_use_; bits != 0; bits &= bits - 1) {
    const Grid& grid = grids_[std::countr_zero(bits)];
    if (grid.pitch == pitch && grid.row_shift == wanted.row_shift &&
        grid.column_shift == wanted.column_shift) {
      return static_cast<uint8_t>(std::countr_zero(bits));
    }
  }
  auto index = static_cast<uint8_t>(std::countr_one(grids_in_use_));
  if (index >= kGridCount - kSpareGrids) {
    const auto size_class =
        static_cast<uint8_t>(std::min(floor_log2(print.end - print.begin) / 3, kSpareGrids - 1));
    index = static_cast<uint8_t>(kGridCount - kSpareGrids + size_class);
    wanted = {0, UINT64_MAX, 0, 0, 0, kNoView, 0, 0, static_cast<uint8_t>(3 * size_class + 1)};
  }
  if ((grids_in_use_ >> index & 1) == 0) grids_[index] = wanted;
  grids_in_use_ |= uint64_t{1} << index;
  return index;
}

void OverlapIndex::link(ViewId view, ViewId& head, Links Entry::*list) {
  entries_[view].*list = {head, kNoView};
  if (head != kNoView) (entries_[head].*list).previous = view;
  head = view;
}

void OverlapIndex::unlink(ViewId view, ViewId& head, Links Entry::*list) {
  const Links links = entries_[view].*list;
  (links.previous == kNoView ? head : (entries_[links.previous].*list).next) = links.next;
  if (links.next != kNoView) (entries_[links.next].*list).previous = links.previous;
}

void OverlapIndex::double_cells() {
  mask_ = 2 * mask_ + 1;
  std::fill_n(cells_.data(), size_t{mask_} + 1, kNoView);
  for (uint64_t bits = grids_in_use_; bits != 0; bits &= bits - 1) {
    for (ViewId view = grids_[std::countr_zero(bits)].first; view != kNoView;
         view = entries_[view].in_grid.next) {
      link(view, cells_[entries_[view].cell_hash & mask_], &Entry::in_cell);
    }
  }
}

void OverlapIndex::insert(ViewId view, const Footprint& print) {
  Entry& entry = entries_[view];
  entry.grid = kNoGrid;
  if (print.empty()) return;
  if (++size_ > mask_ / 4 && mask_ + size_t{1} < cells_.size()) double_cells();

  const uint64_t pitch = best_pitch(print);
  Folded folded = fold(print, pitch);
  entry.grid = grid_for(print, pitch, folded.box);
  Grid& grid = grids_[entry.grid];
  if (grid.pitch != pitch) folded = fold(print, grid.pitch);
  entry.box = folded.box;
  entry.exact = folded.exact;
  entry.last_search = 0;
  entry.cell_hash =
      hash_cell(entry.grid, entry.box.row >> grid.row_shift, entry.box.column >> grid.column_shift);
  link(view, cells_[entry.cell_hash & mask_], &Entry::in_cell);
  link(view, grid.first, &Entry::in_grid);
  ++grid.size;
  grid.begin = std::min(grid.begin, print.begin);
  grid.end = std::max(grid.end, print.end);
  grid.most_rows = std::max(grid.most_rows, entry.box.rows);
  grid.most_columns = std::max(grid.most_columns, entry.box.columns);
}

void OverlapIndex::erase(ViewId view) {
  const Entry& entry = entries_[view];
  if (entry.grid == kNoGrid) return;
  Grid& grid = grids_[entry.grid];
  unlink(view, cells_[entry.cell_hash & mask_], &Entry::in_cell);
  unlink(view, grid.first, &Entry::in_grid);
  if (--grid.size == 0) grids_in_use_ &= ~(uint64_t{1} << entry.grid);
  --size_;
}

std::span<ViewId> OverlapIndex::search(const Footprint& print, const ViewTable& views) {
  if (print.empty()) return {};
  ++search_count_;
  Search search{print, views, fold(print, 0), 0, 0};
  for (uint64_t bits = grids_in_use_; bits != 0; bits &= bits - 1) {
    const auto index = static_cast<uint8_t>(std::countr_zero(bits));
    const Grid& grid = grids_[index];
    if (print.begin >= grid.end || grid.begin >= print.end) continue;
    if (search.pitch != grid.pitch) search.folded = fold(print, search.pitch = grid.pitch);
    search_grid(search, index);
  }
  return {found_.data(), search.found};
}

void OverlapIndex::search_grid(Search& search, uint8_t grid) {
  const Rectangle& box = search.folded.box;
  const uint64_t pitch = search.pitch;
  const uint64_t row_end = box.row + box.rows;
  const uint64_t column_end = box.column + box.columns;
  bool complete = search_cells(search, grid, box.row, row_end, box.column, column_end);
  if (pitch != 0) {
    // The same bytes, as seen from the row above and the row below.
    complete = complete &&
               search_cells(search, grid, floored_difference(box.row, 1), row_end - 1,
                            box.column + pitch, column_end + pitch) &&
               search_cells(search, grid, box.row + 1, row_end + 1, 0,
                            floored_difference(column_end, pitch));
  }
  if (complete) return;
  for (ViewId view = grids_[grid].first; view != kNoView; view = entries_[view].in_grid.next)
    examine(search, grid, view);
}

// Visits the cells in which a view that meets this rectangle could begin. False, at once, if the
// grid has fewer views than that.
bool OverlapIndex::search_cells(Search& search, uint8_t index, uint64_t row, uint64_t row_end,
                                uint64_t column, uint64_t column_end) {
  const Grid& grid = grids_[index];
  row = floored_difference(row, grid.most_rows - 1);
  column = floored_difference(column, grid.most_columns - 1);
  if (grid.pitch != 0) column_end = std::min(column_end, grid.pitch);
  if (row >= row_end || column >= column_end) return true;
  const uint64_t first_row = row >> grid.row_shift;
  const uint64_t rows = ((row_end - 1) >> grid.row_shift) - first_row + 1;
  const uint64_t first_column = column >> grid.column_shift;
  const uint64_t columns = ((column_end - 1) >> grid.column_shift) - first_column + 1;
  if (saturating_multiply(rows, columns) > grid.size) return false;
  for (uint64_t down = 0; down < rows; ++down) {
    for (uint64_t across = 0; across < columns; ++across) {
      const uint32_t hash = hash_cell(index, first_row + down, first_column + across);
      for (ViewId view = cells_[hash & mask_]; view != kNoView;
           view = entries_[view].in_cell.next) {
        examine(search, index, view);
      }
    }
  }
  return true;
}

inline void OverlapIndex::examine(Search& search, uint8_t grid, ViewId view) {
  Entry& entry = entries_[view];
  if (entry.grid != grid || std::exchange(entry.last_search, search_count_) == search_count_)
    return;
  const auto meet = [](const Rectangle& a, const Rectangle& b, uint64_t wrap) {
    return intersect(a.column + wrap, a.columns, b.column, b.columns) &&
           intersect(a.row, a.rows, b.row + static_cast<uint64_t>(wrap != 0), b.rows);
  };
  const Rectangle& box = search.folded.box;
  const uint64_t pitch = search.pitch;
  if (!meet(box, entry.box, 0) &&
      (pitch == 0 || (!meet(box, entry.box, pitch) && !meet(entry.box, box, pitch))))
    return;
  if ((entry.exact && search.folded.exact) ||
      overlaps(search.print, footprint_of(search.views[view]))) {
    found_[search.found++] = view;
  }
}

}  // namespace rondo
