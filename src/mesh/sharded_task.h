// Turns one task over whole tensors into a task for each shard. It lives on the orchestration's
// stack, and gives a mesh and a policy one shape: a grid of shards, each with a child.
#pragma once

#include "mesh/device_mesh.h"
#include "mesh/dp_policy.h"

namespace rondo {

class ShardedTask {
 public:
  // The task's arguments have been checked. Nothing about the split can fail after this.
  Status create(const rondo_task& task, const rondo_sharding& sharding, uint32_t child_count,
                rondo_error* error);

  [[nodiscard]] int64_t count() const { return mesh_ != nullptr ? mesh_->size() : policy_.size(); }

  // It lasts until the next call.
  const rondo_task& shard(int64_t index);

 private:
  Status use_mesh(const rondo_sharding& sharding, uint32_t child_count, rondo_error* error);
  Status use_policies(const rondo_sharding& sharding, uint32_t child_count, rondo_error* error);
  [[nodiscard]] std::span<const int64_t> shape() const {
    return mesh_ != nullptr ? mesh_->shape() : policy_.shape();
  }

  rondo_args whole_{};
  const DeviceMesh* mesh_ = nullptr;
  PolicyMesh policy_;
  const int32_t* placements_ = nullptr;
  size_t placement_stride_ = 0;  // From one tensor's to the next's.
  bool passes_index_ = false;

  rondo_task task_{};
  uint32_t target_ = 0;
  int32_t policy_placements_[2 * RONDO_MAX_TENSORS];
  uint64_t scalars_[RONDO_MAX_SCALARS];
  rondo_arg args_[RONDO_MAX_TENSORS];
  rondo_tensor views_[RONDO_MAX_TENSORS];
};

}  // namespace rondo
