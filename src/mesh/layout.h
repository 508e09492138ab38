// CuTe's layout algebra, with the last mode fastest. The C surface gives the meanings.
//
// check_layout() is the one gate: past it, the size and every member fit in an int64_t, and a
// layout has at most 62 modes longer than 1, so results always have room. Apart from listing
// members, everything takes time that depends only on the number of modes.
#pragma once

#include <rondo/layout.h>

#include <span>

#include "base/status.h"

namespace rondo {

using Layout = rondo_layout;

struct Mode {
  int64_t size;
  int64_t stride;
};

// The modes of a layout, or of one of its dims.
struct Modes {
  Modes(const Layout& layout)  // Implicit: most functions ignore the grouping into dims.
      : Modes(layout, 0, layout.mode_count) {}
  Modes(const Layout& layout, uint32_t first, uint32_t mode_count)
      : sizes(layout.sizes + first), strides(layout.strides + first), count(mode_count) {}
  explicit Modes(const Mode& mode) : sizes(&mode.size), strides(&mode.stride), count(1) {}

  Mode operator[](uint32_t index) const { return {sizes[index], strides[index]}; }

  const int64_t* sizes;
  const int64_t* strides;
  uint32_t count;
};

Status check_layout(const Layout& layout, rondo_error* error);

Modes dim_of(const Layout& layout, uint32_t dim);
int64_t size_of(Modes modes);
int64_t member_at(Modes modes, int64_t index);

// Writes size_of(modes) members, each plus `offset`.
void write_members(Modes modes, int64_t offset, int64_t* out);

// Both coalesce within the last dim, and only there.
void extend_last_dim(Layout& layout, Modes modes);
void append_dim(Layout& layout, Modes modes);

// One dim for each size, over 0, 1, 2... in order.
Status make_dense(std::span<const int64_t> sizes, Layout& out, rondo_error* error);

Layout coalesce(Modes modes);
bool same_layout(const Layout& a, const Layout& b);
uint64_t hash_layout(const Layout& layout);

bool is_spaced(Modes modes);
Status complement(Modes modes, int64_t world, Layout& out, rondo_error* error);
Status compose(Modes outer, const Layout& inner, Layout& out, rondo_error* error);

// For modes that have a complement: the number of the member that `position` is a copy of.
int64_t index_in_tile(Modes modes, int64_t position);

}  // namespace rondo
