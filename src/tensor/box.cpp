// A box with steps is a stack of equal rows, one pitch apart. cut() brings two boxes to one pitch,
// where all but the first and last rows meet alike, and so need cutting only once.
//
// NOLINTBEGIN(misc-no-recursion): each level removes a step.
#include "tensor/box.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "base/checked.h"
#include "tensor/cover.h"
#include "tensor/tensor.h"

namespace rondo {
namespace {

using CutVisit = FunctionRef<void(const Box&, bool)>;

int64_t extent_of(const Box& box) { return static_cast<int64_t>(box.end - box.begin); }
int64_t offset_from(const Box& origin, const Box& box) {
  return static_cast<int64_t>(box.begin - origin.begin);
}
int64_t divide_down(int64_t value, int64_t divisor) {
  return value / divisor - int64_t{value % divisor < 0};
}

// A range is a stack of single bytes.
int64_t pitch_of(const Box& box) {
  return box.step_count == 0 ? 1 : box.steps[box.step_count - 1].bytes;
}
int64_t row_count(const Box& box) {
  return box.step_count == 0 ? box.run : box.steps[box.step_count - 1].last + 1;
}

Box stacked(Box row, int64_t pitch, int64_t count) {
  if (count > 1) row.steps[row.step_count++] = {pitch, count - 1};
  row.end += static_cast<uint64_t>(pitch * (count - 1));
  return row;
}

Box rows_of(const Box& box, int64_t first, int64_t count = 1) {
  const uint64_t begin = box.begin + static_cast<uint64_t>(first * pitch_of(box));
  if (box.step_count == 0) return footprint_of_range(begin, static_cast<uint64_t>(count));
  Box row = box;
  --row.step_count;
  row.begin = begin;
  row.end = begin + static_cast<uint64_t>(extent_of(box) - pitch_of(box) * (row_count(box) - 1));
  return stacked(row, pitch_of(box), count);
}

// Joins each step that only goes on with the one below it.
Footprint simplified(const Footprint& print) {
  Footprint simple = print;
  simple.step_count = 0;
  for (const Footprint::Step step : std::span(print.steps, print.step_count)) {
    const int64_t below = pitch_of(simple);
    if (step.bytes % below != 0 || step.bytes / below > row_count(simple)) {
      simple.steps[simple.step_count++] = step;
    } else {
      (simple.step_count == 0 ? simple.run : simple.steps[simple.step_count - 1].last) +=
          step.bytes / below * step.last;
    }
  }
  return simple;
}

bool is_box(const Footprint& print) {
  int64_t extent = print.run;
  for (const Footprint::Step step : std::span(print.steps, print.step_count)) {
    if (step.bytes < extent) return false;
    extent += step.bytes * step.last;
  }
  return print.step_count < RONDO_MAX_DIMS;
}

// The same bytes as rows of `pitch`, a multiple of the box's own, that begin in step with `phase`:
// what comes before the first whole row, the whole rows, and the rest.
std::span<Box> fold(const Box& box, int64_t pitch, const Box& phase, Box (&parts)[3]) {
  const int64_t per_row = pitch / pitch_of(box);
  const int64_t gap = (offset_from(box, phase) % pitch + pitch) % pitch;
  const int64_t head = std::min((gap + pitch_of(box) - 1) / pitch_of(box), row_count(box));
  const int64_t whole = (row_count(box) - head) / per_row;
  const int64_t tail = (row_count(box) - head) % per_row;
  size_t count = 0;
  if (head != 0) parts[count++] = rows_of(box, 0, head);
  if (whole != 0) parts[count++] = stacked(rows_of(box, head, per_row), pitch, whole);
  if (tail != 0) parts[count++] = rows_of(box, row_count(box) - tail, tail);
  return {parts, count};
}

void cut_any(const Box& box, const Box& other, CutVisit visit);

// Against the union of boxes that share no byte.
void cut_by_each(const Box& box, std::span<const Box> others, CutVisit visit) {
  if (others.empty()) return visit(box, false);
  cut_any(box, others[0], [&](const Box& part, bool inside) {
    if (inside) return visit(part, true);
    cut_by_each(part, others.subspan(1), visit);
  });
}

// `other` has the box's pitch, or fits within one pitch. A row can then meet two of its rows.
void cut_rows(const Box& box, const Box& other, CutVisit visit) {
  const int64_t pitch = pitch_of(box);
  const bool is_stack = other.step_count != 0 && pitch_of(other) == pitch;
  const int64_t other_rows = is_stack ? row_count(other) : 1;
  const int64_t shift = divide_down(offset_from(other, box), pitch);
  const auto other_row = [&](int64_t row) { return is_stack ? rows_of(other, row) : other; };

  // The rows from which the set of rows met changes.
  int64_t bounds[6] = {row_count(box)};
  size_t bound_count = 1;
  for (const int64_t ahead : {shift, shift + 1}) {
    const int64_t first = std::max<int64_t>(-ahead, 0);
    const int64_t end = std::min(other_rows - ahead, row_count(box));
    if (first >= end || !overlaps(rows_of(box, first), other_row(first + ahead))) continue;
    bounds[bound_count++] = first;
    bounds[bound_count++] = end;
  }
  std::ranges::sort(bounds);

  for (size_t at = 0; at + 1 < std::size(bounds); ++at) {
    const int64_t first = bounds[at];
    const int64_t count = bounds[at + 1] - first;
    if (count == 0) continue;
    Box met[2];
    size_t met_count = 0;
    for (const int64_t row : {first + shift, first + shift + 1}) {
      if (row >= 0 && row < other_rows) met[met_count++] = other_row(row);
    }
    cut_by_each(rows_of(box, first), {met, met_count}, [&](Box part, bool inside) {
      if (part.step_count < RONDO_MAX_DIMS) return visit(stacked(part, pitch, count), inside);
      for (int64_t row = 0; row < count; ++row) {
        visit(part, inside);
        part.begin += static_cast<uint64_t>(pitch);
        part.end += static_cast<uint64_t>(pitch);
      }
    });
  }
}

void cut_ranges(const Box& box, const Box& other, CutVisit visit) {
  const uint64_t bounds[] = {box.begin, std::max(box.begin, other.begin),
                             std::min(box.end, other.end), box.end};
  for (int at = 0; at < 3; ++at) {
    if (bounds[at] != bounds[at + 1])
      visit(footprint_of_range(bounds[at], bounds[at + 1] - bounds[at]), at == 1);
  }
}

// Adds to `reach` the digits of `times` x `offset` in the box's own mixed radix, the run's first.
// Returns what `offset` comes to once the box is packed.
int64_t add_digits(const Box& box, int64_t offset, int64_t times, int64_t* reach) {
  int64_t packed = 0;
  for (uint32_t at = box.step_count; at-- > 0;) {
    const int64_t digit = offset / box.steps[at].bytes;
    offset %= box.steps[at].bytes;
    reach[at + 1] += digit * times;
    packed = packed * (box.steps[at].last + 1) + digit;
  }
  reach[0] += offset * times;
  return packed * box.run + offset;
}

bool is_within(const Box& box, const int64_t* reach) {
  for (uint32_t at = 0; at < box.step_count; ++at) {
    if (reach[at + 1] > box.steps[at].last) return false;
  }
  return reach[0] < box.run;
}

// Its parts may have a step too many, or steps that could be joined.
void cut_any(const Box& box, const Box& other, CutVisit visit) {
  if (covers(other, box)) return visit(box, true);
  if (!overlaps(box, other)) return visit(box, false);
  if (box.step_count + other.step_count == 0) return cut_ranges(box, other, visit);

  const int64_t pitch = pitch_of(box);
  const int64_t other_pitch = pitch_of(other);
  Box parts[3];
  if (pitch >= other_pitch && (pitch == other_pitch || extent_of(other) <= pitch))
    return cut_rows(box, other, visit);
  if (pitch % other_pitch == 0) return cut_by_each(box, fold(other, pitch, box, parts), visit);
  if (extent_of(box) <= other_pitch) {
    const int64_t first = std::max<int64_t>(divide_down(offset_from(other, box), other_pitch), 0);
    parts[0] = rows_of(other, first);
    parts[1] = rows_of(other, first + 1);
    return cut_by_each(box, std::span(parts, first + 1 < row_count(other) ? 2 : 1), visit);
  }
  if (other_pitch % pitch == 0 && box.step_count < RONDO_MAX_DIMS) {
    for (const Box& part : fold(box, other_pitch, other, parts)) cut_any(part, other, visit);
    return;
  }
  // Every `period`th row makes a box whose pitch is a multiple of the other's.
  const int64_t period = std::min(other_pitch / std::gcd(pitch, other_pitch), row_count(box));
  for (int64_t first = 0; first < period; ++first) {
    const int64_t count = (row_count(box) - 1 - first) / period + 1;
    cut_any(stacked(rows_of(box, first), count > 1 ? pitch * period : 0, count), other, visit);
  }
}

}  // namespace

void for_each_box(const Footprint& print, FunctionRef<void(const Box&)> visit) {
  if (print.empty()) return;
  const Footprint simple = simplified(print);
  if (is_box(simple)) return visit(simple);
  for (int64_t row = 0; row < row_count(simple); ++row) for_each_box(rows_of(simple, row), visit);
}

Box box_around(const Footprint& print) {
  const Footprint simple = simplified(print);
  return is_box(simple) ? simple : footprint_of_range(print.begin, print.end - print.begin);
}

Box box_around(const Box& a, const Box& b) {
  if (covers(a, b)) return a;
  if (covers(b, a)) return b;
  const Box& first = a.begin <= b.begin ? a : b;
  const Box& second = a.begin <= b.begin ? b : a;
  const Box range = footprint_of_range(first.begin, std::max(a.end, b.end) - first.begin);
  const int64_t pitch = std::max(pitch_of(a), pitch_of(b));
  const auto is_rectangle = [&](const Box& box) {
    return box.step_count == 0 || (box.step_count == 1 && pitch_of(box) == pitch);
  };
  if (!is_rectangle(a) || !is_rectangle(b)) return range;

  // The second begins to the right of the first in one row, or to its left in the next.
  const auto rows_in = [](const Box& box) { return box.step_count == 0 ? 1 : row_count(box); };
  const int64_t row = (offset_from(first, second) + pitch / 2) / pitch;
  const int64_t column = offset_from(first, second) - row * pitch;
  const int64_t left = std::min<int64_t>(column, 0);
  const int64_t width = std::max(first.run, column + second.run) - left;
  if (width >= pitch) return range;
  return stacked(
      footprint_of_range(first.begin + static_cast<uint64_t>(left), static_cast<uint64_t>(width)),
      pitch, std::max(rows_in(first), row + rows_in(second)));
}

uint64_t bytes_in(const Box& box) {
  auto bytes = static_cast<uint64_t>(box.run);
  for (const Box::Step step : std::span(box.steps, box.step_count))
    bytes = saturating_multiply(bytes, static_cast<uint64_t>(step.last + 1));
  return bytes;
}

void cut(const Box& box, const Box& other, FunctionRef<void(const Box&, bool)> visit) {
  cut_any(box, other, [&](const Box& part, bool inside) {
    for_each_box(part, [&](const Box& simple) { visit(simple, inside); });
  });
}

void halve(const Box& box, FunctionRef<void(const Box&)> visit) {
  const int64_t half = row_count(box) / 2;
  visit(rows_of(box, 0, half));
  visit(rows_of(box, half, row_count(box) - half));
}

rondo_tensor view_of(const Box& box, uint32_t space) {
  rondo_tensor view{};
  view.data = reinterpret_cast<void*>(
      static_cast<uintptr_t>(box.begin));  // NOLINT(performance-no-int-to-ptr)
  view.dtype = RONDO_U8;
  view.space = space;
  for (uint32_t at = box.step_count; at-- > 0; ++view.ndim) {
    view.shape[view.ndim] = box.steps[at].last + 1;
    view.strides[view.ndim] = box.steps[at].bytes;
  }
  view.shape[view.ndim] = box.run;
  view.strides[view.ndim++] = 1;
  return view;
}

bool move_into_packed(rondo_tensor& view, const Box& box, uint64_t memory) {
  const Footprint print = footprint_of(view);
  if (print.begin < box.begin || print.end > box.end) return false;
  const int64_t element = element_bytes(view.dtype);
  int64_t reach[RONDO_MAX_DIMS + 1] = {element - 1};
  int64_t offset = add_digits(box, offset_from(box, print), 1, reach);
  int64_t strides[RONDO_MAX_DIMS] = {};
  for (uint32_t d = 0; d < view.ndim; ++d) {
    strides[d] = view.strides[d];
    if (view.shape[d] == 1) continue;
    const int64_t bytes =
        add_digits(box, std::abs(view.strides[d]) * element, view.shape[d] - 1, reach);
    if (bytes % element != 0) return false;
    strides[d] = view.strides[d] < 0 ? -bytes / element : bytes / element;
    if (view.strides[d] < 0) offset += bytes * (view.shape[d] - 1);
  }
  // An element keeps the alignment that it had, up to its own size.
  const uint64_t address = memory + static_cast<uint64_t>(offset);
  const uint64_t alignments = static_cast<uint64_t>(element) | address_of(view);
  if (!is_within(box, reach) || address % (alignments & -alignments) != 0) return false;
  view.data = reinterpret_cast<void*>(
      static_cast<uintptr_t>(address));  // NOLINT(performance-no-int-to-ptr)
  std::copy_n(strides, view.ndim, view.strides);
  return true;
}

}  // namespace rondo
// NOLINTEND(misc-no-recursion)
