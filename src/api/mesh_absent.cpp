// Stands in for api/mesh.cpp.
#include "api/mesh_absent.h"

rondo_status rondo_mesh_create(const rondo_mesh_desc* /*desc*/, rondo_mesh** out,
                               rondo_error* error) {
  if (out != nullptr) *out = nullptr;
  return rondo::refuse_meshes(error);
}

void rondo_mesh_destroy(rondo_mesh* /*mesh*/) {}

rondo_status rondo_mesh_slice(const rondo_mesh* /*mesh*/, const char* const* /*names*/,
                              uint32_t /*count*/, rondo_mesh** out, rondo_error* error) {
  if (out != nullptr) *out = nullptr;
  return rondo::refuse_meshes(error);
}

rondo_status rondo_mesh_flatten(const rondo_mesh* /*mesh*/, const char* /*name*/, rondo_mesh** out,
                                rondo_error* error) {
  if (out != nullptr) *out = nullptr;
  return rondo::refuse_meshes(error);
}

rondo_status rondo_mesh_unflatten(const rondo_mesh* /*mesh*/, uint32_t /*dim*/,
                                  const int64_t* /*sizes*/, const char* const* /*names*/,
                                  uint32_t /*count*/, rondo_mesh** out, rondo_error* error) {
  if (out != nullptr) *out = nullptr;
  return rondo::refuse_meshes(error);
}

rondo_status rondo_mesh_root(const rondo_mesh* /*mesh*/, rondo_mesh** out, rondo_error* error) {
  if (out != nullptr) *out = nullptr;
  return rondo::refuse_meshes(error);
}

rondo_status rondo_mesh_for_rank(const rondo_mesh* /*mesh*/, int64_t /*rank*/, rondo_mesh** out,
                                 rondo_error* error) {
  if (out != nullptr) *out = nullptr;
  return rondo::refuse_meshes(error);
}

int64_t rondo_mesh_asker(const rondo_mesh* /*mesh*/) { return -1; }

int64_t rondo_mesh_size(const rondo_mesh* /*mesh*/) { return 0; }

uint32_t rondo_mesh_dim_count(const rondo_mesh* /*mesh*/) { return 0; }

int64_t rondo_mesh_dim_size(const rondo_mesh* /*mesh*/, uint32_t /*dim*/) { return 0; }

const char* rondo_mesh_dim_name(const rondo_mesh* /*mesh*/, uint32_t /*dim*/) { return nullptr; }

rondo_status rondo_mesh_find_dim(const rondo_mesh* /*mesh*/, const char* /*name*/,
                                 uint32_t* /*out_dim*/, rondo_error* error) {
  return rondo::refuse_meshes(error);
}

rondo_status rondo_mesh_layout(const rondo_mesh* /*mesh*/, rondo_layout* /*out*/,
                               rondo_error* error) {
  return rondo::refuse_meshes(error);
}

int64_t rondo_mesh_rank_at(const rondo_mesh* /*mesh*/, int64_t /*index*/) { return -1; }

rondo_status rondo_mesh_ranks(const rondo_mesh* /*mesh*/, int64_t* /*out*/, uint64_t /*capacity*/,
                              rondo_error* error) {
  return rondo::refuse_meshes(error);
}

rondo_status rondo_mesh_coordinate(const rondo_mesh* /*mesh*/, int64_t /*rank*/, int64_t* /*out*/,
                                   uint64_t /*capacity*/, rondo_error* error) {
  return rondo::refuse_meshes(error);
}

rondo_status rondo_mesh_group(const rondo_mesh* /*mesh*/, uint32_t /*dim*/, int64_t /*rank*/,
                              int64_t* /*out*/, uint64_t /*capacity*/, rondo_error* error) {
  return rondo::refuse_meshes(error);
}

int64_t rondo_mesh_group_member(const rondo_mesh* /*mesh*/, uint32_t /*dim*/, int64_t /*group*/,
                                int64_t /*member*/) {
  return -1;
}
