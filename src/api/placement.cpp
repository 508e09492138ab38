#include "api/mesh_checks.h"
#include "base/sized_struct.h"
#include "mesh/sharded_task.h"

using namespace rondo;

namespace {

Status check_coordinate(const DeviceMesh& mesh, const int64_t* coordinate, rondo_error* error) {
  for (uint32_t dim = 0; dim < mesh.dim_count(); ++dim) {
    if (coordinate[dim] >= 0 && coordinate[dim] < mesh.shape()[dim]) continue;
    return fail(error, RONDO_INVALID_ARGUMENT,
                "the coordinate %" PRId64 " is outside the dim '%.100s' of size %" PRId64,
                coordinate[dim], mesh.names()[dim], mesh.shape()[dim]);
  }
  return RONDO_OK;
}

Status check_itemsize(const rondo_piece& whole, int64_t itemsize, rondo_error* error) {
  if (itemsize < 1) {
    return fail(error, RONDO_INVALID_ARGUMENT, "itemsize = %" PRId64 " is below 1", itemsize);
  }
  for (uint32_t dim = 0; dim < whole.ndim; ++dim) {
    if (checked_multiply(itemsize, whole.extent[dim], &itemsize)) continue;
    return fail(error, RONDO_INVALID_ARGUMENT, "the tensor's size in bytes overflows 64 bits");
  }
  return RONDO_OK;
}

Status view_piece(rondo_tensor& view, const rondo_tensor* in, const rondo_piece* piece,
                  rondo_error* error) {
  RONDO_TRY(check_given(in, "the tensor", error));
  RONDO_TRY(check_given(piece, "piece", error));
  RONDO_TRY(check_tensor(*in, error));
  if (piece->reserved != 0) return fail(error, RONDO_INVALID_ARGUMENT, "reserved is not 0");
  view = *in;
  if (piece->ndim == view.ndim && take_box(view, piece->origin, piece->extent))
    return succeed(error);
  return fail(error, RONDO_INVALID_ARGUMENT, "the piece is from a tensor of another shape");
}

Status prepare(const Orchestrator& orch, const rondo_task* task, const rondo_sharding* sharding,
               ShardedTask& out, rondo_error* error) {
  RONDO_TRY(check_given(task, "the task", error));
  rondo_task whole;
  rondo_sharding split;
  RONDO_TRY(read_sized(task, whole, "rondo_task", error));
  RONDO_TRY(read_sized(sharding, split, "rondo_sharding", error));
  RONDO_TRY(orch.check_args(whole.args, true, error));
  return out.create(whole, split, orch.target_count(), error);
}

}  // namespace

rondo_status rondo_mesh_shard(const rondo_mesh* mesh, uint32_t ndim, const int64_t* shape,
                              const int32_t* placements, const int64_t* coordinate, uint32_t count,
                              rondo_piece* out, rondo_error* error) {
  RONDO_TRY(check_given(mesh, "mesh", error));
  RONDO_TRY(check_given(out, "out", error));
  const DeviceMesh& grid = *unwrap(mesh);
  if (count != grid.dim_count()) {
    return fail(error, RONDO_INVALID_ARGUMENT, "a mesh of %u dims takes as many placements, not %u",
                grid.dim_count(), count);
  }
  RONDO_TRY(check_given(placements, "placements", error));
  rondo_piece whole;
  RONDO_TRY(whole_piece(ndim, shape, whole, error));
  RONDO_TRY(check_placements({placements, count}, ndim, error));
  int64_t askers[RONDO_MAX_MODES];
  if (coordinate == nullptr) {
    RONDO_TRY(grid.write_coordinate(grid.asker(), askers, error));
    coordinate = askers;
  }
  RONDO_TRY(check_coordinate(grid, coordinate, error));
  *out = cut_piece(whole, grid.shape(), placements, coordinate);
  return succeed(error);
}

rondo_status rondo_shard_view(rondo_tensor* out, const rondo_tensor* in, const rondo_piece* piece,
                              rondo_error* error) {
  RONDO_TRY(check_given(out, "out", error));
  rondo_tensor view;
  const Status status = view_piece(view, in, piece, error);
  *out = status == RONDO_OK ? view : rondo_tensor{};
  return status;
}

rondo_status rondo_resolve_dp_policy(const rondo_dp_policy* policy, uint32_t ndim,
                                     const int64_t* shape, int64_t itemsize, int32_t num_pe,
                                     int32_t num_cubes, int32_t target_sip, rondo_shard_spec* out,
                                     uint64_t capacity, uint64_t* out_count, rondo_error* error) {
  if (out_count != nullptr) *out_count = 0;
  rondo_dp_policy current;
  PolicyMesh mesh;
  rondo_piece whole;
  int32_t placements[2];
  RONDO_TRY(read_sized(policy, current, "rondo_dp_policy", error));
  RONDO_TRY(mesh.create(current, num_cubes, num_pe, error));
  RONDO_TRY(whole_piece(ndim, shape, whole, error));
  RONDO_TRY(place_policy(current, ndim, placements, error));
  RONDO_TRY(check_itemsize(whole, itemsize, error));
  if (target_sip < 0) {
    return fail(error, RONDO_INVALID_ARGUMENT, "target_sip = %d is negative", target_sip);
  }
  if (out_count != nullptr) *out_count = mesh.size();
  if (out == nullptr && capacity == 0) return succeed(error);
  RONDO_TRY(check_room(out, capacity, mesh.size(), error));
  mesh.write_specs(whole, placements, itemsize, target_sip, out);
  return succeed(error);
}

rondo_status rondo_submit_shards(rondo_orch* orch, const rondo_task* task,
                                 const rondo_sharding* sharding, rondo_task_id* out_first_id) {
  if (out_first_id != nullptr) *out_first_id = 0;
  if (orch == nullptr) return RONDO_INVALID_ARGUMENT;
  RONDO_TRY(visit(orch, [](auto& to) { return to.enter(); }));
  ShardedTask shards;
  rondo_error error;
  if (prepare(*unwrap(orch), task, sharding, shards, &error) != RONDO_OK) {
    return visit(orch, [&](auto& to) { return to.refuse(error, "rondo_submit_shards"); });
  }
  for (int64_t index = 0; index < shards.count(); ++index) {
    RONDO_TRY(rondo_submit(orch, &shards.shard(index), index == 0 ? out_first_id : nullptr));
  }
  return RONDO_OK;
}
