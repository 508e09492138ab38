// A policy is a mesh of [cubes, PEs], with a placement for each of those two dims.
#pragma once

#include <array>

#include "mesh/shard.h"

namespace rondo {

class PolicyMesh {
 public:
  // `num_cubes` and `num_pes` stand in for the counts that the policy leaves at 0.
  Status create(const rondo_dp_policy& policy, int64_t num_cubes, int64_t num_pes,
                rondo_error* error);

  [[nodiscard]] std::span<const int64_t> shape() const { return shape_; }
  [[nodiscard]] int64_t size() const { return shape_[0] * shape_[1]; }
  [[nodiscard]] int64_t cube_at(int64_t index) const { return cube_start_ + index / shape_[1]; }

  // Fills size() specs. `whole`, times `itemsize`, has a size in bytes that fits.
  void write_specs(const rondo_piece& whole, const int32_t* placements, int64_t itemsize,
                   uint32_t sip, rondo_shard_spec* out) const;

 private:
  std::array<int64_t, 2> shape_{};
  int64_t cube_start_ = 0;
};

// Writes the policy's two placements for a tensor of `ndim` dims.
Status place_policy(const rondo_dp_policy& policy, uint32_t ndim, int32_t* out, rondo_error* error);

}  // namespace rondo
