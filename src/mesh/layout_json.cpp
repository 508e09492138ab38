#include "mesh/layout_json.h"

namespace rondo {
namespace {

constexpr uint64_t kVersion = 1;

void write_dims(const Layout& layout, const int64_t* values, json::Writer& writer) {
  writer.raw("[");
  for (uint32_t dim = 0; dim < layout.dim_count; ++dim) {
    const uint32_t count = layout.dim_modes[dim];
    writer.raw(dim == 0 ? "" : ", ").raw(count == 1 ? "" : "[");
    for (uint32_t mode = 0; mode < count; ++mode) {
      writer.raw(mode == 0 ? "" : ", ").number(*values++);
    }
    writer.raw(count == 1 ? "" : "]");
  }
  writer.raw("]");
}

std::span<const json::Value> modes_of(const json::Value& dim) {
  return dim.kind == json::Kind::kList ? dim.items() : std::span(&dim, 1);
}

Status require_list(const json::Value& object, const char* key, const json::Value*& out,
                    rondo_error* error) {
  RONDO_TRY(json::require(object, key, out, error));
  return json::expect(*out, json::Kind::kList, error);
}

}  // namespace

void write_layout(const Layout& layout, json::Writer& writer) {
  writer.raw("{\"version\": ").number(kVersion).raw(", \"sizes\": ");
  write_dims(layout, layout.sizes, writer);
  writer.raw(", \"strides\": ");
  write_dims(layout, layout.strides, writer);
  writer.raw("}");
}

Status read_layout(const json::Value& object, Layout& out, rondo_error* error) {
  RONDO_TRY(json::check_version(object, kVersion, error));
  RONDO_TRY(json::check_object(object, {"version", "sizes", "strides"}, error));
  const json::Value *sizes = nullptr, *strides = nullptr;
  RONDO_TRY(require_list(object, "sizes", sizes, error));
  RONDO_TRY(require_list(object, "strides", strides, error));
  const auto refuse_nesting = [&](const json::Value& place) {
    return json::refuse(place, error, "strides must be nested as sizes is");
  };
  if (sizes->item_count != strides->item_count) return refuse_nesting(*strides);

  Layout layout{};
  for (uint32_t dim = 0; dim < sizes->item_count; ++dim) {
    const auto dim_sizes = modes_of(sizes->items()[dim]);
    const auto dim_strides = modes_of(strides->items()[dim]);
    if (dim_sizes.size() != dim_strides.size()) return refuse_nesting(strides->items()[dim]);
    if (dim == RONDO_MAX_MODES || dim_sizes.size() > RONDO_MAX_MODES - layout.mode_count) {
      return json::refuse(sizes->items()[dim], error, "a layout has at most %d dims and modes",
                          RONDO_MAX_MODES);
    }
    layout.dim_modes[layout.dim_count++] = static_cast<uint8_t>(dim_sizes.size());
    for (size_t mode = 0; mode < dim_sizes.size(); ++mode, ++layout.mode_count) {
      RONDO_TRY(json::read(dim_sizes[mode], layout.sizes[layout.mode_count], error));
      RONDO_TRY(json::read(dim_strides[mode], layout.strides[layout.mode_count], error));
    }
  }
  RONDO_TRY(check_layout(layout, error));
  out = layout;
  return RONDO_OK;
}

}  // namespace rondo
