#include "mesh/dp_policy.h"

#include <cinttypes>

namespace rondo {
namespace {

Status choose_count(int64_t own, int64_t otherwise, const char* name, int64_t& out,
                    rondo_error* error) {
  out = own != 0 ? own : otherwise;
  if (out > 0) return RONDO_OK;
  return fail(error, RONDO_INVALID_ARGUMENT, "%s = %" PRId64 " is below 1", name, out);
}

Status place(uint32_t split, const char* name, uint32_t ndim, int32_t& out, rondo_error* error) {
  if (split > RONDO_DP_COLUMN_WISE) {
    return fail(error, RONDO_INVALID_ARGUMENT, "%s = %u is not replicate, row_wise or column_wise",
                name, split);
  }
  out = RONDO_PLACE_REPLICATE;
  if (split == RONDO_DP_REPLICATE) return RONDO_OK;
  if (ndim == 0) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "a tensor of 0 dims has no rows or columns to split");
  }
  out = split == RONDO_DP_ROW_WISE ? 0 : static_cast<int32_t>(ndim) - 1;
  return RONDO_OK;
}

uint64_t bytes_of(const rondo_piece& piece, uint64_t itemsize) {
  for (uint32_t dim = 0; dim < piece.ndim; ++dim) itemsize *= piece.extent[dim];
  return itemsize;
}

}  // namespace

Status PolicyMesh::create(const rondo_dp_policy& policy, int64_t num_cubes, int64_t num_pes,
                          rondo_error* error) {
  if (policy.cube_start < 0) {
    return fail(error, RONDO_INVALID_ARGUMENT, "cube_start = %d is negative", policy.cube_start);
  }
  cube_start_ = policy.cube_start;
  RONDO_TRY(choose_count(policy.num_cubes, num_cubes, "num_cubes", shape_[0], error));
  return choose_count(policy.num_pes, num_pes, "the number of PEs", shape_[1], error);
}

void PolicyMesh::write_specs(const rondo_piece& whole, const int32_t* placements, int64_t itemsize,
                             uint32_t sip, rondo_shard_spec* out) const {
  uint64_t cube_offset = 0;
  for (int64_t cube = 0; cube < shape_[0]; ++cube) {
    const rondo_piece of_cube = cut_piece(whole, shape().first(1), placements, &cube);
    uint64_t offset = cube_offset;
    for (int64_t pe = 0; pe < shape_[1]; ++pe, ++out) {
      const int64_t coordinate[] = {cube, pe};
      *out = {};
      out->sip = sip;
      out->cube = static_cast<uint32_t>(cube_start_ + cube);
      out->pe = static_cast<uint32_t>(pe);
      out->piece = cut_piece(whole, shape_, placements, coordinate);
      out->offset_bytes = offset;
      out->nbytes = bytes_of(out->piece, itemsize);
      if (placements[1] != RONDO_PLACE_REPLICATE) offset += out->nbytes;
    }
    if (placements[0] != RONDO_PLACE_REPLICATE) cube_offset += bytes_of(of_cube, itemsize);
  }
}

Status place_policy(const rondo_dp_policy& policy, uint32_t ndim, int32_t* out,
                    rondo_error* error) {
  RONDO_TRY(place(policy.cube, "cube", ndim, out[0], error));
  return place(policy.pe, "pe", ndim, out[1], error);
}

}  // namespace rondo
