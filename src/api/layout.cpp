#include "api/mesh_checks.h"

using namespace rondo;

namespace {

bool is_valid(const Layout* layout) { return check_given_layout(layout, nullptr) == RONDO_OK; }

}  // namespace

rondo_status rondo_layout_make(rondo_layout* out, uint32_t mode_count, const int64_t* sizes,
                               const int64_t* strides, uint32_t dim_count, const uint8_t* dim_modes,
                               rondo_error* error) {
  RONDO_TRY(check_given(out, "out", error));
  if (mode_count != 0 && (sizes == nullptr || strides == nullptr))
    return refuse_null("sizes or strides", error);
  Layout layout{};
  layout.mode_count = mode_count;
  layout.dim_count = dim_modes != nullptr ? dim_count : mode_count;
  if (std::max(layout.dim_count, mode_count) <= RONDO_MAX_MODES) {
    std::copy_n(sizes, mode_count, layout.sizes);
    std::copy_n(strides, mode_count, layout.strides);
    for (uint32_t dim = 0; dim < layout.dim_count; ++dim) {
      layout.dim_modes[dim] = dim_modes != nullptr ? dim_modes[dim] : 1;
    }
  }
  RONDO_TRY(check_layout(layout, error));
  *out = layout;
  return succeed(error);
}

int64_t rondo_layout_size(const rondo_layout* layout) {
  return is_valid(layout) ? size_of(*layout) : 0;
}

int32_t rondo_layout_equal(const rondo_layout* a, const rondo_layout* b) {
  return is_valid(a) && is_valid(b) && same_layout(*a, *b);
}

uint64_t rondo_layout_hash(const rondo_layout* layout) {
  return is_valid(layout) ? hash_layout(*layout) : 0;
}

rondo_status rondo_layout_ranks(const rondo_layout* layout, int64_t* out, uint64_t capacity,
                                rondo_error* error) {
  RONDO_TRY(check_given_layout(layout, error));
  RONDO_TRY(check_room(out, capacity, size_of(*layout), error));
  write_members(*layout, 0, out);
  return succeed(error);
}

rondo_status rondo_layout_check_non_overlap(const rondo_layout* layout, int32_t* out,
                                            rondo_error* error) {
  RONDO_TRY(check_given_layout(layout, error));
  RONDO_TRY(check_given(out, "out", error));
  *out = is_spaced(*layout);
  return succeed(error);
}

rondo_status rondo_layout_coalesce(rondo_layout* out, const rondo_layout* layout,
                                   rondo_error* error) {
  RONDO_TRY(check_given_layout(layout, error));
  RONDO_TRY(check_given(out, "out", error));
  *out = coalesce(*layout);
  return succeed(error);
}

rondo_status rondo_layout_complement(rondo_layout* out, const rondo_layout* layout, int64_t world,
                                     rondo_error* error) {
  RONDO_TRY(check_given_layout(layout, error));
  RONDO_TRY(check_given(out, "out", error));
  RONDO_TRY(complement(*layout, world, *out, error));
  return succeed(error);
}

rondo_status rondo_layout_compose(rondo_layout* out, const rondo_layout* outer,
                                  const rondo_layout* inner, rondo_error* error) {
  RONDO_TRY(check_given_layout(outer, error));
  RONDO_TRY(check_given_layout(inner, error));
  RONDO_TRY(check_given(out, "out", error));
  RONDO_TRY(compose(*outer, *inner, *out, error));
  return succeed(error);
}

rondo_status rondo_layout_global_ranks(const rondo_layout* layout, int64_t world, int64_t* out,
                                       uint64_t capacity, rondo_error* error) {
  Layout all;
  RONDO_TRY(rondo_layout_complement(&all, layout, world, error));
  RONDO_TRY(check_room(out, capacity, world, error));
  append_dim(all, *layout);
  write_members(all, 0, out);
  return RONDO_OK;
}

rondo_status rondo_layout_remap(const rondo_layout* layout, const int64_t* table,
                                int64_t table_count, int64_t* out, uint64_t capacity,
                                rondo_error* error) {
  RONDO_TRY(check_given(table, "table", error));
  if (out == table) return fail(error, RONDO_INVALID_ARGUMENT, "out must not overlap table");
  RONDO_TRY(rondo_layout_global_ranks(layout, table_count, out, capacity, error));
  std::transform(out, out + table_count, out, [&](int64_t position) { return table[position]; });
  return RONDO_OK;
}
