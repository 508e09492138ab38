// Stands in for api/placement.cpp.
#include "api/handles.h"
#include "api/mesh_absent.h"

rondo_status rondo_mesh_shard(const rondo_mesh* /*mesh*/, uint32_t /*ndim*/,
                              const int64_t* /*shape*/, const int32_t* /*placements*/,
                              const int64_t* /*coordinate*/, uint32_t /*count*/,
                              rondo_piece* /*out*/, rondo_error* error) {
  return rondo::refuse_meshes(error);
}

rondo_status rondo_shard_view(rondo_tensor* out, const rondo_tensor* /*in*/,
                              const rondo_piece* /*piece*/, rondo_error* error) {
  if (out != nullptr) *out = {};
  return rondo::refuse_meshes(error);
}

rondo_status rondo_resolve_dp_policy(const rondo_dp_policy* /*policy*/, uint32_t /*ndim*/,
                                     const int64_t* /*shape*/, int64_t /*itemsize*/,
                                     int32_t /*num_pe*/, int32_t /*num_cubes*/,
                                     int32_t /*target_sip*/, rondo_shard_spec* /*out*/,
                                     uint64_t /*capacity*/, uint64_t* /*out_count*/,
                                     rondo_error* error) {
  return rondo::refuse_meshes(error);
}

rondo_status rondo_submit_shards(rondo_orch* orch, const rondo_task* /*task*/,
                                 const rondo_sharding* /*sharding*/, rondo_task_id* out_first_id) {
  if (out_first_id != nullptr) *out_first_id = 0;
  if (orch == nullptr) return RONDO_INVALID_ARGUMENT;
  RONDO_TRY(rondo::unwrap(orch)->enter());
  rondo_error error;
  rondo::refuse_meshes(&error);
  return rondo::unwrap(orch)->refuse(error, "rondo_submit_shards");
}
