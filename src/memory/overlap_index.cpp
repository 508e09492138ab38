#include "memory/overlap_index.h"

#include <bit>
#include <numeric>

#include "base/build.h"
#include "tensor/cover.h"

namespace rondo {
namespace {

constexpr uint32_t kFirstCells = 64;
// Each grid in use costs every search a look at its range of addresses.
constexpr uint64_t kFewestGrids = 48, kMostGrids = 1024, kViewsAGrid = 8;
constexpr size_t kMissesBeforeBystanders = 256;

// Neighbouring cells of a row fall in neighbouring buckets, which a search then reads together.
inline uint32_t hash_cell(uint16_t grid, uint64_t row, uint64_t column) {
  const uint64_t mixed = (((row << 10 | grid) * kHashFactor) ^ column >> 4) * kHashFactor;
  return static_cast<uint32_t>(((mixed ^ mixed >> 32) * kHashFactor >> 32) + (column & 15));
}

// The same, given the hash of the cell before.
inline uint32_t hash_next_cell(uint32_t before, uint16_t grid, uint64_t row, uint64_t column) {
  return (column & 15) != 0 ? before + 1 : hash_cell(grid, row, column);
}

bool intersect(uint64_t a, uint64_t a_length, uint64_t b, uint64_t b_length) {
  return a < b + b_length && b < a + a_length;
}

uint64_t floored_difference(uint64_t a, uint64_t b) { return a > b ? a - b : 0; }

uint8_t floor_log2(uint64_t value) { return static_cast<uint8_t>(std::bit_width(value) - 1); }

// Takes [cut, cut + cut_length) off an interval that it meets. False if that would leave two.
bool cut_end(uint64_t& start, uint64_t& length, uint64_t cut, uint64_t cut_length) {
  const uint64_t end = start + length, stop = cut + cut_length;
  if (!intersect(start, length, cut, cut_length) || (cut > start && stop < end)) return false;
  if (cut > start) {
    length = cut - start;
  } else {
    length = floored_difference(end, stop);
    start = stop;
  }
  return true;
}

}  // namespace

struct OverlapIndex::Search {
  const Footprint& print;
  const ViewTable& views;
  Folded folded;
  uint64_t pitch;  // Of `folded`.
  size_t found;
  size_t misses;
};

// A period below the longest view's length saves little, and is given up.
inline void OverlapIndex::Spacing::add(uint64_t place, uint64_t longest) {
  if (period == 1) return;
  const uint64_t distance = std::max(place, phase) - std::min(place, phase);
  if (period == 0 || distance % period != 0) period = std::gcd(period, distance);
  if (period != 0 && period < longest) period = 1;
}

// Moves both ends of a range in to the places where a view may begin.
inline void OverlapIndex::Spacing::narrow(uint64_t& place, uint64_t& end) const {
  if (period == 0) {
    place = std::max(place, phase);
    end = std::min(end, phase + 1);
  } else if (period != 1) {
    place += (phase % period + period - place % period) % period;
    if (place < end) end -= (end - 1 - place) % period;
  }
}

bool OverlapIndex::reserve(const Allocator& allocator, uint64_t capacity) {
  const uint64_t grids = std::clamp(capacity / kViewsAGrid, kFewestGrids, kMostGrids);
  if (!grids_.reserve(allocator, grids) || !grid_order_.reserve(allocator, grids) ||
      !entries_.reserve(allocator, capacity) || !found_.reserve(allocator, capacity) ||
      !cells_.reserve(allocator, std::max<uint64_t>(kFirstCells, std::bit_ceil(capacity)))) {
    return false;
  }
  std::iota(grid_order_.begin(), grid_order_.end(), uint16_t{0});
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

// kNoGrid if a new one would leave too few.
inline uint16_t OverlapIndex::grid_for(const Kind& kind, size_t grids_kept_free) {
  for (const uint16_t index : std::span(grid_order_.data(), grids_in_use_)) {
    if (grids_[index].kind == kind) return index;
  }
  if (grids_in_use_ + grids_kept_free >= grid_order_.size()) return kNoGrid;
  const uint16_t index = grid_order_[grids_in_use_++];
  grids_[index] = {kind, UINT64_MAX, 0, 0, 0, {0, 0}, {0, kind.pitch}, 0, kNoView, 0, false};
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

inline void OverlapIndex::list(ViewId view) {
  Entry& entry = entries_[view];
  Grid& grid = grids_[entry.grid];
  entry.is_inside = false;
  link(view, cells_[entry.cell_hash & mask_], &Entry::in_cell);
  link(view, grid.first, &Entry::in_grid);
  ++grid.size;
}

inline void OverlapIndex::unlist(ViewId view) {
  const Entry& entry = entries_[view];
  Grid& grid = grids_[entry.grid];
  unlink(view, cells_[entry.cell_hash & mask_], &Entry::in_cell);
  unlink(view, grid.first, &Entry::in_grid);
  --grid.size;
}

// Before it is listed. The last of its series is among the newest of its cell.
inline void OverlapIndex::take_in_smaller(ViewId view) {
  constexpr int kMostLooks = 4;
  Entry& entry = entries_[view];
  ViewId smaller = cells_[entry.cell_hash & mask_];
  for (int looks = 0; smaller != kNoView && looks < kMostLooks; ++looks) {
    Entry& other = entries_[smaller];
    if (other.box.column == entry.box.column && other.box.row == entry.box.row &&
        other.grid == entry.grid && other.box.rows <= entry.box.rows &&
        other.box.columns <= entry.box.columns) {
      unlist(smaller);
      other.is_inside = true;
      other.in_cell.previous = view;
      entry.inner = smaller;
      return;
    }
    smaller = other.in_cell.next;
  }
}

// Before the count of searches comes round.
void OverlapIndex::forget_searches() {
  for (const uint16_t grid : std::span(grid_order_.data(), grids_in_use_)) {
    for (ViewId view = grids_[grid].first; view != kNoView; view = entries_[view].in_grid.next)
      entries_[view].last_search = 0;
  }
  search_count_ = 1;
}

void OverlapIndex::double_cells() {
  mask_ = 2 * mask_ + 1;
  std::fill_n(cells_.data(), size_t{mask_} + 1, kNoView);
  for (const uint16_t grid : std::span(grid_order_.data(), grids_in_use_)) {
    for (ViewId view = grids_[grid].first; view != kNoView; view = entries_[view].in_grid.next) {
      link(view, cells_[entries_[view].cell_hash & mask_], &Entry::in_cell);
    }
  }
}

RONDO_HOT_INLINE inline void OverlapIndex::place(ViewId view, uint64_t pitch, const Folded& folded,
                                                 bool is_written) {
  // A few elements in a row share one grid, since a look at each of several costs a cache miss.
  constexpr uint64_t kSmallestRange = 32;
  if (++size_ > mask_ / 4 && mask_ + size_t{1} < cells_.size()) double_cells();
  auto [box, is_exact] = folded;
  const uint64_t begin = box.begin(pitch), end = box.end(pitch);
  const uint64_t columns = pitch == 0 ? std::max(box.columns, kSmallestRange) : box.columns;
  Kind kind{pitch, floor_log2(box.rows), floor_log2(columns), is_written};
  uint16_t index = grid_for(kind, size_t{2} * kSpareSizes);
  if (index == kNoGrid) [[unlikely]] {
    const int size = std::min(floor_log2(end - begin) / 3, kSpareSizes - 1);
    kind = {0, 0, static_cast<uint8_t>(3 * size + 1), is_written};
    index = grid_for(kind, 0);
    box = {0, begin, 1, end - begin};
    is_exact = is_exact && pitch == 0;
  }

  Grid& grid = grids_[index];
  Entry& entry = entries_[view];
  entry.grid = index;
  entry.box = box;
  entry.exact = is_exact;
  entry.inner = kNoView;
  entry.last_search = 0;
  entry.cell_hash = hash_cell(index, box.row >> kind.row_shift, box.column >> kind.column_shift);
  if (!kIsMinimal && grid.size == 0) {
    grid.first_rows.phase = box.row;
    grid.first_columns.phase = box.column;
  }
  if (!kIsMinimal && !is_written && (pitch != 0 || box.columns > kSmallestRange))
    take_in_smaller(view);
  list(view);
  if (!kIsMinimal && grid.may_have_gaps) [[unlikely]]
    narrow_gaps(index, begin, end);
  grid.begin = std::min(grid.begin, begin);
  grid.end = std::max(grid.end, end);
  grid.most_rows = std::max(grid.most_rows, box.rows);
  grid.most_columns = std::max(grid.most_columns, box.columns);
  if (kIsMinimal || pitch == 0) return;
  grid.first_rows.add(box.row, grid.most_rows);
  grid.first_columns.add(box.column, grid.most_columns);
}

void OverlapIndex::insert(ViewId view, const Footprint& print, bool is_written) {
  if (print.empty()) {
    entries_[view].grid = kNoGrid;
  } else if (!kIsMinimal && print.step_count == 0) {
    place(view, 0, {{0, print.begin, 1, print.end - print.begin}, true}, is_written);
  } else {
    const uint64_t pitch = best_pitch(print);
    place(view, pitch, fold(print, pitch), is_written);
  }
}

void OverlapIndex::erase(ViewId view) {
  Entry& entry = entries_[view];
  const uint16_t index = entry.grid;
  if (index == kNoGrid) return;
  const bool has_inner = !kIsMinimal && entry.inner != kNoView;
  if (!kIsMinimal && entry.is_inside) {
    entries_[entry.in_cell.previous].inner = entry.inner;
    if (has_inner) entries_[entry.inner].in_cell.previous = entry.in_cell.previous;
  } else {
    unlist(view);
    if (has_inner) {
      entries_[entry.inner].last_search = 0;
      list(entry.inner);
    }
  }
  entry.grid = kNoGrid;
  --size_;
  if (grids_[index].size != 0) return;
  std::swap(*std::ranges::find(grid_order_.begin(), grid_order_.end(), index),
            grid_order_[--grids_in_use_]);
}

bool OverlapIndex::trim(ViewId view, const Footprint& by, const ViewTable& views) {
  const Entry& entry = entries_[view];
  const Kind kind = grids_[entry.grid].kind;
  auto [cut, is_exact] = fold(by, kind.pitch);
  Folded left{entry.box, entry.exact};
  Rectangle& box = left.box;
  // Where one runs on into the row in which the other begins, both are counted from the same row.
  const auto align = [&](const Rectangle& upper, Rectangle& lower) {
    if (lower.row != upper.row + 1 || lower.column + kind.pitch >= upper.column + upper.columns)
      return;
    --lower.row;
    lower.column += kind.pitch;
  };
  align(box, cut);
  align(cut, box);
  if (!is_exact) {
    if (!covers(by, footprint_of(views[view]))) return false;
    box.rows = 0;
  } else if (cut.row <= box.row && box.row + box.rows <= cut.row + cut.rows) {
    if (!cut_end(box.column, box.columns, cut.column, cut.columns)) return false;
  } else if (cut.column > box.column || box.column + box.columns > cut.column + cut.columns ||
             !cut_end(box.row, box.rows, cut.row, cut.rows)) {
    return false;
  }
  erase(view);
  if (box.rows == 0 || box.columns == 0) return true;
  while (kind.pitch != 0 && box.column >= kind.pitch) {
    box.column -= kind.pitch;
    ++box.row;
  }
  place(view, kind.pitch, left, kind.is_written);
  return true;
}

std::span<ViewId> OverlapIndex::search(const Footprint& print, const ViewTable& views,
                                       bool only_written) {
  bystander_count_ = 0;
  if (print.empty()) return {};
  if (++search_count_ == 0) forget_searches();
  Search search{print, views, {{0, print.begin, 1, print.end - print.begin}, print.step_count == 0},
                0,     0,     0};
  for (const uint16_t index : std::span(grid_order_.data(), grids_in_use_)) {
    const Grid& grid = grids_[index];
    if (print.begin >= grid.end || grid.begin >= print.end ||
        (only_written && !grid.kind.is_written))
      continue;
    if (search.pitch != grid.kind.pitch)
      search.folded = fold(print, search.pitch = grid.kind.pitch);
    if (kIsMinimal || search.pitch != 0 || !search_range(search, index)) search_grid(search, index);
  }
  return {found_.data(), search.found};
}

// The usual case, of a few cells in a grid without rows. False if there are more.
inline bool OverlapIndex::search_range(Search& search, uint16_t index) {
  constexpr uint64_t kFewCells = 8;
  const Grid& grid = grids_[index];
  const uint64_t begin = search.print.begin, end = search.print.end;
  uint64_t cell = floored_difference(begin, grid.most_columns - 1) >> grid.kind.column_shift;
  const uint64_t last = (end - 1) >> grid.kind.column_shift;
  if (last - cell >= kFewCells) return false;
  for (uint32_t hash = hash_cell(index, 0, cell);; hash = hash_next_cell(hash, index, 0, ++cell)) {
    for (ViewId view = cells_[hash & mask_]; view != kNoView; view = entries_[view].in_cell.next) {
      const Rectangle& box = entries_[view].box;
      if (intersect(box.column, box.columns, begin, end - begin) ||
          ++search.misses > kMissesBeforeBystanders)
        examine(search, index, view);
    }
    if (cell == last) return true;
  }
}

// Whether the view keeps to the gaps that all of the grid's views leave, as a row's even elements
// do among odd columns.
bool OverlapIndex::falls_between(const Footprint& print, const Grid& grid) {
  uint64_t period = grid.first_columns.period;
  for (uint32_t at = 0; at < print.step_count && period > grid.most_columns; ++at)
    period = std::gcd(period, static_cast<uint64_t>(print.steps[at].bytes));
  if (period <= grid.most_columns) return false;
  const uint64_t offset =
      (print.begin % period + period - grid.first_columns.phase % period) % period;
  return offset >= grid.most_columns && offset + static_cast<uint64_t>(print.run) <= period;
}

// Takes the cheapest of three ways: the cells under the view's rectangle, those under each of its
// runs of bytes, or every view of the grid. The second is for a view that fills little of its
// rectangle here, such as a pencil of a 3-D array among pencils along another axis.
void OverlapIndex::search_grid(Search& search, uint16_t grid) {
  constexpr uint64_t kFewCells = 32, kCellsARun = 4, kCellsAnEviction = 64;
  const Footprint& print = search.print;
  const uint64_t size = grids_[grid].size;
  if (search_box(search, grid, search.folded.box, std::min(size, kFewCells))) return;
  if (!kIsMinimal && grids_[grid].may_have_gaps && lies_in_gap(print, grid)) return;
  // Views elsewhere in the grid can make every search sweep empty cells. A look at them all finds
  // the gap, or shows the idle ones as bystanders, so it is taken once sweeps have cost more.
  if (!kIsMinimal && grids_[grid].cells_swept > kCellsAnEviction * size) {
    grids_[grid].cells_swept = 0;
  } else if (size > kFewCells) {
    if (!kIsMinimal && falls_between(print, grids_[grid])) return;
    uint64_t cost_by_runs = kIsMinimal || search.folded.exact ? size : kCellsARun;
    for (uint32_t at = 0; at < print.step_count; ++at)
      cost_by_runs =
          saturating_multiply(cost_by_runs, static_cast<uint64_t>(print.steps[at].last) + 1);
    if (search_box(search, grid, search.folded.box, std::min(size, cost_by_runs)) ||
        (!kIsMinimal && cost_by_runs < size &&
         search_runs(search, grid, print.step_count, print.begin))) {
      return;
    }
  }
  for (ViewId view = grids_[grid].first; view != kNoView; view = entries_[view].in_grid.next)
    examine(search, grid, view);
  if (!kIsMinimal && size > kMissesBeforeBystanders) note_gap_around(print, grid);
}

bool OverlapIndex::lies_in_gap(const Footprint& print, uint16_t grid) const {
  return std::ranges::any_of(gaps_, [&](const Gap& gap) {
    return gap.grid == grid && gap.begin <= print.begin && print.end <= gap.end;
  });
}

void OverlapIndex::note_gap_around(const Footprint& print, uint16_t grid) {
  const uint64_t pitch = grids_[grid].kind.pitch;
  Gap found{0, UINT64_MAX, grid};
  for (ViewId view = grids_[grid].first; view != kNoView; view = entries_[view].in_grid.next) {
    const Rectangle& box = entries_[view].box;
    const uint64_t begin = box.begin(pitch), end = box.end(pitch);
    if (end <= print.begin) {
      found.begin = std::max(found.begin, end);
    } else if (begin >= print.end) {
      found.end = std::min(found.end, begin);
    } else {
      return;
    }
  }
  // Any that bear its number are of an earlier grid.
  if (!std::exchange(grids_[grid].may_have_gaps, true)) narrow_gaps(grid, 0, UINT64_MAX);
  gaps_[gaps_noted_++ % kGapCount] = found;
}

// Each keeps its longer side.
[[gnu::noinline]] void OverlapIndex::narrow_gaps(uint16_t grid, uint64_t begin, uint64_t end) {
  for (Gap& gap : gaps_) {
    if (gap.grid != grid || end <= gap.begin || begin >= gap.end) continue;
    if (floored_difference(begin, gap.begin) > floored_difference(gap.end, end)) {
      gap.end = begin;
    } else {
      gap.begin = std::min(end, gap.end);
    }
  }
}

// NOLINTNEXTLINE(misc-no-recursion): one level for each step.
bool OverlapIndex::search_runs(Search& search, uint16_t grid, uint32_t steps, uint64_t begin) {
  if (steps == 0) {
    const Footprint run = footprint_of_range(begin, static_cast<uint64_t>(search.print.run));
    return search_box(search, grid, fold(run, search.pitch).box, grids_[grid].size);
  }
  const Footprint::Step& step = search.print.steps[steps - 1];
  for (int64_t index = 0; index <= step.last; ++index) {
    if (!search_runs(search, grid, steps - 1, begin + static_cast<uint64_t>(index * step.bytes)))
      return false;
  }
  return true;
}

inline bool OverlapIndex::search_box(Search& search, uint16_t grid, const Rectangle& box,
                                     uint64_t most_cells) {
  const uint64_t pitch = search.pitch;
  const uint64_t row_end = box.row + box.rows;
  const uint64_t column_end = box.column + box.columns;
  if (!search_cells(search, grid, box.row, row_end, box.column, column_end, most_cells))
    return false;
  // The same bytes, as seen from the row above and the row below.
  return pitch == 0 || (search_cells(search, grid, floored_difference(box.row, 1), row_end - 1,
                                     box.column + pitch, column_end + pitch, most_cells) &&
                        search_cells(search, grid, box.row + 1, row_end + 1, 0,
                                     floored_difference(column_end, pitch), most_cells));
}

// Visits the cells in which a view that meets this rectangle could begin. False, at once, if there
// are more than `most_cells`.
bool OverlapIndex::search_cells(Search& search, uint16_t index, uint64_t row, uint64_t row_end,
                                uint64_t column, uint64_t column_end, uint64_t most_cells) {
  const Grid& grid = grids_[index];
  row = floored_difference(row, grid.most_rows - 1);
  column = floored_difference(column, grid.most_columns - 1);
  if (grid.kind.pitch != 0) column_end = std::min(column_end, grid.kind.pitch);
  if (row >= row_end || column >= column_end) return true;
  if (!kIsMinimal && grid.kind.pitch != 0) {
    grid.first_rows.narrow(row, row_end);
    grid.first_columns.narrow(column, column_end);
    if (row >= row_end || column >= column_end) return true;
  }
  const uint64_t first_row = row >> grid.kind.row_shift;
  const uint64_t rows = ((row_end - 1) >> grid.kind.row_shift) - first_row + 1;
  const uint64_t first_column = column >> grid.kind.column_shift;
  const uint64_t columns = ((column_end - 1) >> grid.kind.column_shift) - first_column + 1;
  if (saturating_multiply(rows, columns) > most_cells) return false;
  if (!kIsMinimal && rows * columns > kMissesBeforeBystanders)
    grids_[index].cells_swept += rows * columns;
  for (uint64_t down = 0; down < rows; ++down) {
    uint32_t hash = 0;
    for (uint64_t across = 0; across < columns; ++across) {
      hash = across == 0 || kIsMinimal
                 ? hash_cell(index, first_row + down, first_column + across)
                 : hash_next_cell(hash, index, first_row + down, first_column + across);
      for (ViewId view = cells_[hash & mask_]; view != kNoView;
           view = entries_[view].in_cell.next) {
        examine(search, index, view);
      }
    }
  }
  return true;
}

inline void OverlapIndex::examine(Search& search, uint16_t grid, ViewId view) {
  Entry& entry = entries_[view];
  if (entry.grid != grid || std::exchange(entry.last_search, search_count_) == search_count_)
    return;
  while (examine_one(search, view) && !kIsMinimal && (view = entries_[view].inner) != kNoView) {
  }
}

// False if their rectangles do not even meet.
RONDO_HOT_INLINE inline bool OverlapIndex::examine_one(Search& search, ViewId view) {
  const Entry& entry = entries_[view];
  const auto meet = [](const Rectangle& a, const Rectangle& b, uint64_t wrap) {
    return intersect(a.column + wrap, a.columns, b.column, b.columns) &&
           intersect(a.row, a.rows, b.row + static_cast<uint64_t>(wrap != 0), b.rows);
  };
  const Rectangle& box = search.folded.box;
  const uint64_t pitch = search.pitch;
  const bool boxes_meet =
      meet(box, entry.box, 0) ||
      (pitch != 0 && (meet(box, entry.box, pitch) || meet(entry.box, box, pitch)));
  if (boxes_meet && ((entry.exact && search.folded.exact) ||
                     overlaps(search.print, footprint_of(search.views[view])))) {
    found_[search.found++] = view;
  } else if (++search.misses > kMissesBeforeBystanders) {
    *(found_.end() - ++bystander_count_) = view;
  }
  return boxes_meet;
}

}  // namespace rondo
