#include "mesh/shard.h"

#include <algorithm>

#include "base/checked.h"
#include "tensor/tensor.h"

namespace rondo {

Status whole_piece(uint32_t ndim, const int64_t* shape, rondo_piece& out, rondo_error* error) {
  rondo_tensor checked;
  uint64_t bytes = 0;
  RONDO_TRY(lay_out(checked, RONDO_U8, ndim, shape, bytes, error));
  out = {};
  out.ndim = ndim;
  std::copy_n(checked.shape, ndim, out.extent);
  return RONDO_OK;
}

Status check_placements(std::span<const int32_t> placements, uint32_t ndim, rondo_error* error) {
  for (const int32_t dim : placements) {
    if (dim == RONDO_PLACE_REPLICATE || static_cast<uint32_t>(dim) < ndim) continue;
    return fail(error, RONDO_INVALID_ARGUMENT, "a tensor of %u dims has no dim %d to split", ndim,
                dim);
  }
  return RONDO_OK;
}

rondo_piece cut_piece(const rondo_piece& whole, std::span<const int64_t> mesh_shape,
                      const int32_t* placements, const int64_t* coordinate) {
  rondo_piece piece = whole;
  for (size_t mesh_dim = 0; mesh_dim < mesh_shape.size(); ++mesh_dim) {
    const int32_t dim = placements[mesh_dim];
    if (dim == RONDO_PLACE_REPLICATE) continue;
    const int64_t length = piece.extent[dim], parts = mesh_shape[mesh_dim];
    const int64_t block = length / parts + int64_t{length % parts != 0};
    const auto skipped = static_cast<int64_t>(
        std::min<uint64_t>(saturating_multiply(block, coordinate[mesh_dim]), length));
    piece.extent[dim] = std::min(block, length - skipped);
    piece.origin[dim] = piece.extent[dim] == 0 ? whole.extent[dim] : piece.origin[dim] + skipped;
  }
  return piece;
}

}  // namespace rondo
