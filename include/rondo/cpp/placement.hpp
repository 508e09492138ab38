/** @file
 * Splitting tensors over a mesh or over cubes. See @ref meshes. */
#ifndef RONDO_CPP_PLACEMENT_HPP
#define RONDO_CPP_PLACEMENT_HPP

#include <rondo/placement.h>

#include <rondo/cpp/mesh.hpp>
#include <rondo/cpp/orch.hpp>

namespace rondo {
inline namespace v1 {

/** A box of a tensor. */
using Piece = rondo_piece;

/** The share of one PE. */
using ShardSpec = rondo_shard_spec;

/** For each mesh dim, the tensor dim that it splits, or RONDO_PLACE_REPLICATE. */
using Placements = Span<const int32_t>;

/** The piece of a tensor of `shape` at `coordinate`, or else at the asker's. */
inline Piece shard(const DeviceMesh& mesh, Shape shape, Placements placements,
                   Shape coordinate = {}) {
  if (!coordinate.empty() && coordinate.size() != placements.size())
    throw Error(RONDO_INVALID_ARGUMENT, "the coordinate and the placements differ in length");
  Piece piece;
  detail::checked(rondo_mesh_shard, mesh.raw(), detail::count_of(shape), shape.data(),
                  placements.data(), coordinate.empty() ? nullptr : coordinate.data(),
                  detail::count_of(placements), &piece);
  return piece;
}

/** The view of a piece in the whole tensor. */
inline Tensor shard_view(const Tensor& whole, const Piece& piece) {
  rondo_tensor part;
  detail::checked(rondo_shard_view, &part, &whole.raw(), &piece);
  return Tensor(part);
}

/** How a tensor is split over cubes, and then over each cube's PEs, as in rondo_dp_policy. */
struct DPPolicy {
  uint32_t cube = RONDO_DP_REPLICATE; /**< Such as RONDO_DP_ROW_WISE. */
  uint32_t pe = RONDO_DP_REPLICATE;   /**< The same, for the piece that a cube got. */
  int32_t num_cubes = 0;              /**< 0: as the call says. */
  int32_t num_pes = 0;                /**< For each cube; 0: as the call says. */
  int32_t cube_start = 0;             /**< The id of the first cube. */

  /** For the C surface. */
  rondo_dp_policy raw() const {
    return {sizeof(rondo_dp_policy), cube, pe, num_cubes, num_pes, cube_start};
  }
};

/** A spec for each cube and PE, cube-major. The policy's counts override the call's. */
inline std::vector<ShardSpec> resolve_dp_policy(const DPPolicy& policy, Shape shape,
                                                int64_t itemsize, int32_t num_pe = 1,
                                                int32_t num_cubes = 1, int32_t target_sip = 0) {
  const rondo_dp_policy raw = policy.raw();
  uint64_t count = 0;
  const auto resolve = [&](ShardSpec* room, size_t capacity) {
    detail::checked(rondo_resolve_dp_policy, &raw, detail::count_of(shape), shape.data(), itemsize,
                    num_pe, num_cubes, target_sip, room, capacity, &count);
  };
  resolve(nullptr, 0);
  std::vector<ShardSpec> specs(static_cast<size_t>(count));
  resolve(specs.data(), specs.size());
  return specs;
}

/** @cond */
namespace detail {

inline TaskId submit_shards(Orch& orch, const Task& task, rondo_sharding sharding, uint32_t flags) {
  sharding.flags = flags;
  TaskId first = 0;
  check_run(rondo_submit_shards(orch.raw(),
                                Task::Raw(task, (flags & RONDO_SHARDS_PASS_INDEX) != 0).get(),
                                &sharding, &first));
  return first;
}

}  // namespace detail
/** @endcond */

/** Submits `task` once for each shard, on that shard's cube, and returns the first id. There is a
 * policy for each tensor, or one for all. `flags` is 0 or RONDO_SHARDS_PASS_INDEX. */
inline TaskId submit_shards(Orch& orch, const Task& task, Span<const DPPolicy> policies,
                            uint32_t flags = 0) {
  std::vector<rondo_dp_policy> raw;
  for (const DPPolicy& policy : policies) raw.push_back(policy.raw());
  rondo_sharding sharding = detail::sized<rondo_sharding>();
  sharding.tensor_count = detail::count_of(raw);
  sharding.policies = raw.data();
  return detail::submit_shards(orch, task, sharding, flags);
}

/** The same over a mesh of the worker's children, with placements for each tensor or for all. */
inline TaskId submit_shards(Orch& orch, const Task& task, const DeviceMesh& mesh,
                            Span<const std::vector<int32_t>> placements, uint32_t flags = 0) {
  std::vector<int32_t> all;
  for (const std::vector<int32_t>& tensor : placements) {
    if (tensor.size() != mesh.ndim())
      throw Error(RONDO_INVALID_ARGUMENT, "a tensor needs one placement for each mesh dim");
    all.insert(all.end(), tensor.begin(), tensor.end());
  }
  rondo_sharding sharding = detail::sized<rondo_sharding>();
  sharding.tensor_count = detail::count_of(placements);
  sharding.mesh = mesh.raw();
  sharding.placements = all.data();
  return detail::submit_shards(orch, task, sharding, flags);
}

}  // namespace v1
}  // namespace rondo

#endif
