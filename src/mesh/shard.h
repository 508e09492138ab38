// Cutting a tensor into pieces over the dims of a mesh, as PyTorch's DTensor does.
#pragma once

#include <rondo/placement.h>

#include <span>

#include "base/status.h"

namespace rondo {

// The piece that is all of a tensor.
Status whole_piece(uint32_t ndim, const int64_t* shape, rondo_piece& out, rondo_error* error);

Status check_placements(std::span<const int32_t> placements, uint32_t ndim, rondo_error* error);

// `placements` have been checked, and they and `coordinate` have an entry for each mesh dim.
rondo_piece cut_piece(const rondo_piece& whole, std::span<const int64_t> mesh_shape,
                      const int32_t* placements, const int64_t* coordinate);

}  // namespace rondo
