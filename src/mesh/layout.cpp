#include "mesh/layout.h"

#include <algorithm>
#include <cinttypes>
#include <numeric>

#include "base/checked.h"

namespace rondo {
namespace {

// Equal layouts have the same bytes in this form.
Layout coalesce_each_dim(const Layout& layout) {
  Layout result{};
  for (uint32_t dim = 0; dim < layout.dim_count; ++dim) append_dim(result, dim_of(layout, dim));
  return result;
}

}  // namespace

Status check_layout(const Layout& layout, rondo_error* error) {
  if (std::max(layout.dim_count, layout.mode_count) > RONDO_MAX_MODES) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "a layout has at most %d dims and modes, not %u and %u", RONDO_MAX_MODES,
                layout.dim_count, layout.mode_count);
  }
  const uint32_t grouped =
      std::accumulate(layout.dim_modes, layout.dim_modes + layout.dim_count, 0U);
  if (grouped != layout.mode_count) {
    return fail(error, RONDO_INVALID_ARGUMENT, "dim_modes adds up to %u, and mode_count is %u",
                grouped, layout.mode_count);
  }
  int64_t size = 1;
  int64_t last_member = 0;
  for (uint32_t index = 0; index < layout.mode_count; ++index) {
    const Mode mode = Modes(layout)[index];
    if (mode.size < 1) {
      return fail(error, RONDO_INVALID_ARGUMENT, "sizes[%u] = %" PRId64 " is below 1", index,
                  mode.size);
    }
    if (mode.stride < 0) {
      return fail(error, RONDO_INVALID_ARGUMENT, "strides[%u] = %" PRId64 " is negative", index,
                  mode.stride);
    }
    int64_t reach = 0;
    if (!checked_multiply(size, mode.size, &size) ||
        !checked_multiply(mode.size - 1, mode.stride, &reach) ||
        !checked_add(last_member, reach, &last_member)) {
      return fail(error, RONDO_INVALID_ARGUMENT,
                  "sizes[%u] = %" PRId64 " with strides[%u] = %" PRId64 " overflows 64 bits", index,
                  mode.size, index, mode.stride);
    }
  }
  return RONDO_OK;
}

Modes dim_of(const Layout& layout, uint32_t dim) {
  return {layout, std::accumulate(layout.dim_modes, layout.dim_modes + dim, 0U),
          layout.dim_modes[dim]};
}

int64_t size_of(Modes modes) {
  return std::accumulate(modes.sizes, modes.sizes + modes.count, int64_t{1}, std::multiplies());
}

int64_t member_at(Modes modes, int64_t index) {
  int64_t member = 0;
  for (uint32_t mode = modes.count; mode-- > 0;) {
    member += index % modes.sizes[mode] * modes.strides[mode];
    index /= modes.sizes[mode];
  }
  return member;
}

void write_members(Modes modes, int64_t offset, int64_t* out) {
  out[0] = offset;
  int64_t written = 1;
  for (uint32_t index = modes.count; index-- > 0;) {
    const Mode mode = modes[index];
    const int64_t end = written * mode.size;
    for (int64_t at = written; at < end; ++at) out[at] = out[at - written] + mode.stride;
    written = end;
  }
}

void extend_last_dim(Layout& layout, Modes modes) {
  uint8_t& count = layout.dim_modes[layout.dim_count - 1];
  for (uint32_t index = 0; index < modes.count; ++index) {
    Mode mode = modes[index];
    if (mode.size == 1) continue;
    int64_t extent = 0;
    if (count != 0 && checked_multiply(mode.size, mode.stride, &extent) &&
        extent == layout.strides[layout.mode_count - 1]) {
      mode.size *= layout.sizes[layout.mode_count - 1];
    } else {
      ++count;
      ++layout.mode_count;
    }
    layout.sizes[layout.mode_count - 1] = mode.size;
    layout.strides[layout.mode_count - 1] = mode.stride;
  }
}

void append_dim(Layout& layout, Modes modes) {
  layout.dim_modes[layout.dim_count++] = 0;
  extend_last_dim(layout, modes);
}

Status make_dense(std::span<const int64_t> sizes, Layout& out, rondo_error* error) {
  int64_t stride = 1;
  for (const int64_t size : sizes) {
    if (size < 1) {
      return fail(error, RONDO_INVALID_ARGUMENT, "a dim's size of %" PRId64 " is below 1", size);
    }
    if (!checked_multiply(stride, size, &stride)) {
      return fail(error, RONDO_INVALID_ARGUMENT, "the product of the sizes overflows 64 bits");
    }
  }
  out = {};
  for (const int64_t size : sizes) {
    stride /= size;
    append_dim(out, Modes(Mode{size, stride}));
  }
  return RONDO_OK;
}

Layout coalesce(Modes modes) {
  Layout result{};
  append_dim(result, modes);
  result.dim_count = result.mode_count;
  std::fill_n(result.dim_modes, result.dim_count, 1);
  return result;
}

bool same_layout(const Layout& a, const Layout& b) {
  const Layout left = coalesce_each_dim(a), right = coalesce_each_dim(b);
  return left.dim_count == right.dim_count && std::ranges::equal(left.dim_modes, right.dim_modes) &&
         std::ranges::equal(left.sizes, right.sizes) &&
         std::ranges::equal(left.strides, right.strides);
}

uint64_t hash_layout(const Layout& layout) {
  const Layout plain = coalesce_each_dim(layout);
  uint64_t hash = 1;
  const auto mix = [&](uint64_t value) {
    hash = (hash + value + 1) * 0x9E3779B97F4A7C15;
    hash ^= hash >> 32;
  };
  for (uint32_t dim = 0; dim < plain.dim_count; ++dim) mix(plain.dim_modes[dim]);
  for (uint32_t mode = 0; mode < plain.mode_count; ++mode) {
    mix(plain.sizes[mode]);
    mix(plain.strides[mode]);
  }
  return hash;
}

}  // namespace rondo
