// Layouts and meshes need nothing of the system, and every other library has them. They are 24 KiB
// of code, for which this one's limit has no room.
#include <rondo/placement.h>

#include "api/handles.h"

namespace {

rondo_status refuse_meshes(rondo_error* error) {
  return rondo::fail(error, RONDO_UNSUPPORTED, "this build has no layouts or meshes");
}

}  // namespace

rondo_status rondo_layout_make(rondo_layout* /*out*/, uint32_t /*mode_count*/,
                               const int64_t* /*sizes*/, const int64_t* /*strides*/,
                               uint32_t /*dim_count*/, const uint8_t* /*dim_modes*/,
                               rondo_error* error) {
  return refuse_meshes(error);
}

int64_t rondo_layout_size(const rondo_layout* /*layout*/) { return 0; }

int32_t rondo_layout_equal(const rondo_layout* /*a*/, const rondo_layout* /*b*/) { return 0; }

uint64_t rondo_layout_hash(const rondo_layout* /*layout*/) { return 0; }

rondo_status rondo_layout_ranks(const rondo_layout* /*layout*/, int64_t* /*out*/,
                                uint64_t /*capacity*/, rondo_error* error) {
  return refuse_meshes(error);
}

rondo_status rondo_layout_check_non_overlap(const rondo_layout* /*layout*/, int32_t* /*out*/,
                                            rondo_error* error) {
  return refuse_meshes(error);
}

rondo_status rondo_layout_coalesce(rondo_layout* /*out*/, const rondo_layout* /*layout*/,
                                   rondo_error* error) {
  return refuse_meshes(error);
}

rondo_status rondo_layout_complement(rondo_layout* /*out*/, const rondo_layout* /*layout*/,
                                     int64_t /*world*/, rondo_error* error) {
  return refuse_meshes(error);
}

rondo_status rondo_layout_compose(rondo_layout* /*out*/, const rondo_layout* /*outer*/,
                                  const rondo_layout* /*inner*/, rondo_error* error) {
  return refuse_meshes(error);
}

rondo_status rondo_layout_global_ranks(const rondo_layout* /*layout*/, int64_t /*world*/,
                                       int64_t* /*out*/, uint64_t /*capacity*/,
                                       rondo_error* error) {
  return refuse_meshes(error);
}

rondo_status rondo_layout_remap(const rondo_layout* /*layout*/, const int64_t* /*table*/,
                                int64_t /*table_count*/, int64_t* /*out*/, uint64_t /*capacity*/,
                                rondo_error* error) {
  return refuse_meshes(error);
}

rondo_status rondo_mesh_create(const rondo_mesh_desc* /*desc*/, rondo_mesh** out,
                               rondo_error* error) {
  if (out != nullptr) *out = nullptr;
  return refuse_meshes(error);
}

void rondo_mesh_destroy(rondo_mesh* /*mesh*/) {}

rondo_status rondo_mesh_slice(const rondo_mesh* /*mesh*/, const char* const* /*names*/,
                              uint32_t /*count*/, rondo_mesh** out, rondo_error* error) {
  if (out != nullptr) *out = nullptr;
  return refuse_meshes(error);
}

rondo_status rondo_mesh_flatten(const rondo_mesh* /*mesh*/, const char* /*name*/, rondo_mesh** out,
                                rondo_error* error) {
  if (out != nullptr) *out = nullptr;
  return refuse_meshes(error);
}

rondo_status rondo_mesh_unflatten(const rondo_mesh* /*mesh*/, uint32_t /*dim*/,
                                  const int64_t* /*sizes*/, const char* const* /*names*/,
                                  uint32_t /*count*/, rondo_mesh** out, rondo_error* error) {
  if (out != nullptr) *out = nullptr;
  return refuse_meshes(error);
}

rondo_status rondo_mesh_root(const rondo_mesh* /*mesh*/, rondo_mesh** out, rondo_error* error) {
  if (out != nullptr) *out = nullptr;
  return refuse_meshes(error);
}

rondo_status rondo_mesh_for_rank(const rondo_mesh* /*mesh*/, int64_t /*rank*/, rondo_mesh** out,
                                 rondo_error* error) {
  if (out != nullptr) *out = nullptr;
  return refuse_meshes(error);
}

int64_t rondo_mesh_asker(const rondo_mesh* /*mesh*/) { return -1; }

int64_t rondo_mesh_size(const rondo_mesh* /*mesh*/) { return 0; }

uint32_t rondo_mesh_dim_count(const rondo_mesh* /*mesh*/) { return 0; }

int64_t rondo_mesh_dim_size(const rondo_mesh* /*mesh*/, uint32_t /*dim*/) { return 0; }

const char* rondo_mesh_dim_name(const rondo_mesh* /*mesh*/, uint32_t /*dim*/) { return nullptr; }

rondo_status rondo_mesh_find_dim(const rondo_mesh* /*mesh*/, const char* /*name*/,
                                 uint32_t* /*out_dim*/, rondo_error* error) {
  return refuse_meshes(error);
}

rondo_status rondo_mesh_layout(const rondo_mesh* /*mesh*/, rondo_layout* /*out*/,
                               rondo_error* error) {
  return refuse_meshes(error);
}

int64_t rondo_mesh_rank_at(const rondo_mesh* /*mesh*/, int64_t /*index*/) { return -1; }

rondo_status rondo_mesh_ranks(const rondo_mesh* /*mesh*/, int64_t* /*out*/, uint64_t /*capacity*/,
                              rondo_error* error) {
  return refuse_meshes(error);
}

rondo_status rondo_mesh_coordinate(const rondo_mesh* /*mesh*/, int64_t /*rank*/, int64_t* /*out*/,
                                   uint64_t /*capacity*/, rondo_error* error) {
  return refuse_meshes(error);
}

rondo_status rondo_mesh_group(const rondo_mesh* /*mesh*/, uint32_t /*dim*/, int64_t /*rank*/,
                              int64_t* /*out*/, uint64_t /*capacity*/, rondo_error* error) {
  return refuse_meshes(error);
}

int64_t rondo_mesh_group_member(const rondo_mesh* /*mesh*/, uint32_t /*dim*/, int64_t /*group*/,
                                int64_t /*member*/) {
  return -1;
}

rondo_status rondo_mesh_shard(const rondo_mesh* /*mesh*/, uint32_t /*ndim*/,
                              const int64_t* /*shape*/, const int32_t* /*placements*/,
                              const int64_t* /*coordinate*/, uint32_t /*count*/,
                              rondo_piece* /*out*/, rondo_error* error) {
  return refuse_meshes(error);
}

rondo_status rondo_shard_view(rondo_tensor* out, const rondo_tensor* /*in*/,
                              const rondo_piece* /*piece*/, rondo_error* error) {
  if (out != nullptr) *out = {};
  return refuse_meshes(error);
}

rondo_status rondo_resolve_dp_policy(const rondo_dp_policy* /*policy*/, uint32_t /*ndim*/,
                                     const int64_t* /*shape*/, int64_t /*itemsize*/,
                                     int32_t /*num_pe*/, int32_t /*num_cubes*/,
                                     int32_t /*target_sip*/, rondo_shard_spec* /*out*/,
                                     uint64_t /*capacity*/, uint64_t* /*out_count*/,
                                     rondo_error* error) {
  return refuse_meshes(error);
}

rondo_status rondo_submit_shards(rondo_orch* orch, const rondo_task* /*task*/,
                                 const rondo_sharding* /*sharding*/, rondo_task_id* out_first_id) {
  if (out_first_id != nullptr) *out_first_id = 0;
  if (orch == nullptr) return RONDO_INVALID_ARGUMENT;
  RONDO_TRY(rondo::unwrap(orch)->enter());
  rondo_error error;
  refuse_meshes(&error);
  return rondo::unwrap(orch)->refuse(error, "rondo_submit_shards");
}
