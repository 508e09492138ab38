// Tilings and compositions.
#include <algorithm>
#include <cinttypes>

#include "mesh/layout.h"

namespace rondo {
namespace {

// The modes longer than 1, by rising stride.
class SortedModes {
 public:
  explicit SortedModes(Modes modes) {
    for (uint32_t index = 0; index < modes.count; ++index) {
      if (modes.sizes[index] > 1) modes_[count_++] = modes[index];
    }
    std::sort(modes_, modes_ + count_, [](Mode a, Mode b) { return a.stride < b.stride; });
  }

  [[nodiscard]] const Mode* begin() const { return modes_; }
  [[nodiscard]] const Mode* end() const { return modes_ + count_; }

 private:
  Mode modes_[RONDO_MAX_MODES];
  uint32_t count_ = 0;
};

// The last member fits in 63 bits, so this fits in 64.
uint64_t extent_of(Mode mode) {
  return static_cast<uint64_t>(mode.size) * static_cast<uint64_t>(mode.stride);
}

// Cuts the modes of an inner layout at the boundaries between those of an outer one.
//
// An inner member is a number whose digits index the outer modes. Each cut-out part moves one digit
// alone, so the parts add up to the composition exactly when no digit can carry: the outer modes
// are coalesced, and so a carry always lands on a different member.
class Fitting {
 public:
  explicit Fitting(Modes outer) : outer_(coalesce(outer)) {}

  Status extend(Layout& result, Mode inner, rondo_error* error) {
    if (inner.stride == 0) {
      extend_last_dim(result, Modes(inner));
      return RONDO_OK;
    }
    Mode parts[RONDO_MAX_MODES];
    Mode rest = inner;
    for (uint32_t index = outer_.mode_count; index-- > 0;) {
      const int64_t room = outer_.sizes[index];
      int64_t taken = rest.size;
      if (index != 0) {
        taken = std::clamp<int64_t>(room / rest.stride, 1, rest.size);
        if ((room % rest.stride != 0 && rest.stride % room != 0) || rest.size % taken != 0) {
          return fail(error, RONDO_INVALID_ARGUMENT,
                      "no composition: size %" PRId64 " with stride %" PRId64
                      " does not divide evenly at the outer size %" PRId64,
                      inner.size, inner.stride, room);
        }
      }
      highest_digit_[index] += (taken - 1) * rest.stride;
      if (highest_digit_[index] >= room) {
        return fail(error, RONDO_INVALID_ARGUMENT,
                    "no composition: the inner modes together run over the outer size %" PRId64,
                    room);
      }
      parts[index] = {taken, taken == 1 ? 0 : rest.stride * outer_.strides[index]};
      rest = {rest.size / taken, (rest.stride - 1) / room + 1};
    }
    for (const Mode& part : std::span(parts, outer_.mode_count)) {
      extend_last_dim(result, Modes(part));
    }
    return RONDO_OK;
  }

 private:
  Layout outer_;
  int64_t highest_digit_[RONDO_MAX_MODES] = {};
};

}  // namespace

bool is_spaced(Modes modes) {
  uint64_t covered = 1;
  for (const Mode mode : SortedModes(modes)) {
    if (static_cast<uint64_t>(mode.stride) < covered) return false;
    covered = extent_of(mode);
  }
  return true;
}

Status complement(Modes modes, int64_t world, Layout& out, rondo_error* error) {
  if (world < 1) {
    return fail(error, RONDO_INVALID_ARGUMENT, "a world of %" PRId64 " is below 1", world);
  }
  Layout gaps{};
  uint32_t first = RONDO_MAX_MODES;  // Filled backwards, so that the offsets ascend.
  uint64_t covered = 1;
  const auto fill_up_to = [&](int64_t next, const char* what) {
    if (next == 0 || next % covered != 0) {
      return fail(error, RONDO_INVALID_ARGUMENT,
                  "no tiling: %s %" PRId64 " is no positive multiple of %" PRIu64
                  ", the extent of the modes below it",
                  what, next, covered);
    }
    --first;
    gaps.sizes[first] = static_cast<int64_t>(next / covered);
    gaps.strides[first] = static_cast<int64_t>(covered);
    return Status{RONDO_OK};
  };
  for (const Mode mode : SortedModes(modes)) {
    RONDO_TRY(fill_up_to(mode.stride, "the stride"));
    covered = extent_of(mode);
  }
  RONDO_TRY(fill_up_to(world, "the world of"));
  out = coalesce({gaps, first, RONDO_MAX_MODES - first});
  return RONDO_OK;
}

Status compose(Modes outer, const Layout& inner, Layout& out, rondo_error* error) {
  const int64_t last = member_at(inner, size_of(inner) - 1);
  if (last >= size_of(outer)) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "no composition: the inner layout reaches %" PRId64
                ", and the outer has only %" PRId64 " members",
                last, size_of(outer));
  }
  Fitting fitting(outer);
  Layout result{};
  for (uint32_t dim = 0; dim < inner.dim_count; ++dim) {
    const Layout modes = coalesce(dim_of(inner, dim));
    ++result.dim_count;
    for (uint32_t index = 0; index < modes.mode_count; ++index) {
      RONDO_TRY(fitting.extend(result, Modes(modes)[index], error));
    }
  }
  out = result;
  return RONDO_OK;
}

int64_t index_in_tile(Modes modes, int64_t position) {
  int64_t index = 0;
  for (uint32_t at = 0; at < modes.count; ++at) {
    const Mode mode = modes[at];
    if (mode.size > 1) index = index * mode.size + position / mode.stride % mode.size;
  }
  return index;
}

}  // namespace rondo
