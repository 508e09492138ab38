#include "mesh/sharded_task.h"

#include <cinttypes>

#include "base/sized_struct.h"
#include "tensor/tensor.h"

namespace rondo {
namespace {

Status check_request(const rondo_task& task, const rondo_sharding& sharding, rondo_error* error) {
  const auto refuse = [&](const char* why) {
    return fail(error, RONDO_INVALID_ARGUMENT, "%s", why);
  };
  if ((sharding.flags & ~uint32_t{RONDO_SHARDS_PASS_INDEX}) != 0 || sharding.reserved != 0)
    return refuse("the sharding has unknown flags, or reserved is not 0");
  if ((sharding.mesh == nullptr) == (sharding.policies == nullptr))
    return refuse("exactly one of mesh and policies must be set");
  if (task.target_count != 0) return refuse("the task names targets, but each shard has its own");
  if (sharding.flags != 0 && task.args.scalar_count == RONDO_MAX_SCALARS)
    return refuse("the task's scalars leave no room for the shard's index");
  if (sharding.tensor_count == 1 || sharding.tensor_count == task.args.tensor_count)
    return RONDO_OK;
  return fail(error, RONDO_INVALID_ARGUMENT,
              "the sharding describes %u tensors, and the task has %u", sharding.tensor_count,
              task.args.tensor_count);
}

Status read_policy(const rondo_sharding& sharding, uint32_t tensor, rondo_dp_policy& out,
                   rondo_error* error) {
  const uint32_t stride = sharding.policies->struct_size;
  const size_t offset = sharding.tensor_count == 1 ? 0 : size_t{stride} * tensor;
  const auto* bytes = reinterpret_cast<const char*>(sharding.policies) + offset;
  return read_sized(reinterpret_cast<const rondo_dp_policy*>(bytes), stride, out, "rondo_dp_policy",
                    error);
}

}  // namespace

Status ShardedTask::create(const rondo_task& task, const rondo_sharding& sharding,
                           uint32_t child_count, rondo_error* error) {
  RONDO_TRY(check_request(task, sharding, error));
  whole_ = task.args;
  RONDO_TRY(sharding.mesh != nullptr ? use_mesh(sharding, child_count, error)
                                     : use_policies(sharding, child_count, error));
  task_ = task;
  task_.targets = &target_;
  task_.target_count = 1;
  task_.args.tensors = args_;
  for (uint32_t tensor = 0; tensor < whole_.tensor_count; ++tensor) {
    args_[tensor] = {&views_[tensor], whole_.tensors[tensor].access, 0};
  }
  passes_index_ = (sharding.flags & RONDO_SHARDS_PASS_INDEX) != 0;
  if (passes_index_) {
    std::copy_n(whole_.scalars, whole_.scalar_count, scalars_);
    task_.args.scalars = scalars_;
    ++task_.args.scalar_count;
  }
  return RONDO_OK;
}

Status ShardedTask::use_mesh(const rondo_sharding& sharding, uint32_t child_count,
                             rondo_error* error) {
  mesh_ = reinterpret_cast<const DeviceMesh*>(sharding.mesh);
  // Ranks are distinct, so even a vast mesh is refused within `child_count` steps.
  for (int64_t index = 0; index < mesh_->size(); ++index) {
    if (mesh_->rank_at(index) < child_count) continue;
    return fail(error, RONDO_INVALID_ARGUMENT,
                "the mesh has rank %" PRId64 ", and the worker only %u cubes or children",
                mesh_->rank_at(index), child_count);
  }
  placements_ = sharding.placements;
  placement_stride_ = sharding.tensor_count == 1 ? 0 : mesh_->dim_count();
  for (uint32_t tensor = 0; tensor < whole_.tensor_count; ++tensor) {
    if (placements_ == nullptr) return fail(error, RONDO_INVALID_ARGUMENT, "placements is null");
    const Status status =
        check_placements({placements_ + tensor * placement_stride_, mesh_->dim_count()},
                         whole_.tensors[tensor].tensor->ndim, error);
    if (status != RONDO_OK) return prefix(error, status, "tensors[%u]: ", tensor);
  }
  return RONDO_OK;
}

Status ShardedTask::use_policies(const rondo_sharding& sharding, uint32_t child_count,
                                 rondo_error* error) {
  if (sharding.tensor_count == 0) return fail(error, RONDO_INVALID_ARGUMENT, "policies is empty");
  rondo_dp_policy first;
  RONDO_TRY(read_policy(sharding, 0, first, error));
  const int64_t remaining = std::max<int64_t>(int64_t{child_count} - first.cube_start, 1);
  RONDO_TRY(policy_.create(first, remaining, 1, error));
  const int64_t last_cube = policy_.cube_at(policy_.size() - 1);
  if (last_cube >= child_count) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "cube_start = %d gives cubes %d to %" PRId64 ", and the worker has only %u",
                first.cube_start, first.cube_start, last_cube, child_count);
  }
  placements_ = policy_placements_;
  placement_stride_ = 2;
  for (uint32_t tensor = 0; tensor < whole_.tensor_count; ++tensor) {
    rondo_dp_policy policy;
    RONDO_TRY(read_policy(sharding, tensor, policy, error));
    if (policy.num_cubes != first.num_cubes || policy.num_pes != first.num_pes ||
        policy.cube_start != first.cube_start) {
      return fail(error, RONDO_INVALID_ARGUMENT,
                  "policies[%u] differs from policies[0] in num_cubes, num_pes or cube_start",
                  tensor);
    }
    const Status status = place_policy(policy, whole_.tensors[tensor].tensor->ndim,
                                       policy_placements_ + 2 * tensor, error);
    if (status != RONDO_OK) return prefix(error, status, "tensors[%u]: ", tensor);
  }
  return RONDO_OK;
}

const rondo_task& ShardedTask::shard(int64_t index) {
  target_ =
      static_cast<uint32_t>(mesh_ != nullptr ? mesh_->rank_at(index) : policy_.cube_at(index));
  if (passes_index_) scalars_[whole_.scalar_count] = index;
  int64_t coordinate[RONDO_MAX_MODES];
  for (size_t dim = shape().size(); dim-- > 0; index /= shape()[dim]) {
    coordinate[dim] = index % shape()[dim];
  }
  for (uint32_t tensor = 0; tensor < whole_.tensor_count; ++tensor) {
    rondo_tensor& view = views_[tensor] = *whole_.tensors[tensor].tensor;
    rondo_piece piece{};
    std::copy_n(view.shape, view.ndim, piece.extent);
    piece = cut_piece(piece, shape(), placements_ + tensor * placement_stride_, coordinate);
    (void)take_box(view, piece.origin, piece.extent);  // A piece never leaves its tensor.
  }
  return task_;
}

}  // namespace rondo
