// Stands in for api/layout.cpp.
#include "api/mesh_absent.h"

rondo_status rondo_layout_make(rondo_layout* /*out*/, uint32_t /*mode_count*/,
                               const int64_t* /*sizes*/, const int64_t* /*strides*/,
                               uint32_t /*dim_count*/, const uint8_t* /*dim_modes*/,
                               rondo_error* error) {
  return rondo::refuse_meshes(error);
}

int64_t rondo_layout_size(const rondo_layout* /*layout*/) { return 0; }

int32_t rondo_layout_equal(const rondo_layout* /*a*/, const rondo_layout* /*b*/) { return 0; }

uint64_t rondo_layout_hash(const rondo_layout* /*layout*/) { return 0; }

rondo_status rondo_layout_ranks(const rondo_layout* /*layout*/, int64_t* /*out*/,
                                uint64_t /*capacity*/, rondo_error* error) {
  return rondo::refuse_meshes(error);
}

rondo_status rondo_layout_check_non_overlap(const rondo_layout* /*layout*/, int32_t* /*out*/,
                                            rondo_error* error) {
  return rondo::refuse_meshes(error);
}

rondo_status rondo_layout_coalesce(rondo_layout* /*out*/, const rondo_layout* /*layout*/,
                                   rondo_error* error) {
  return rondo::refuse_meshes(error);
}

rondo_status rondo_layout_complement(rondo_layout* /*out*/, const rondo_layout* /*layout*/,
                                     int64_t /*world*/, rondo_error* error) {
  return rondo::refuse_meshes(error);
}

rondo_status rondo_layout_compose(rondo_layout* /*out*/, const rondo_layout* /*outer*/,
                                  const rondo_layout* /*inner*/, rondo_error* error) {
  return rondo::refuse_meshes(error);
}

rondo_status rondo_layout_global_ranks(const rondo_layout* /*layout*/, int64_t /*world*/,
                                       int64_t* /*out*/, uint64_t /*capacity*/,
                                       rondo_error* error) {
  return rondo::refuse_meshes(error);
}

rondo_status rondo_layout_remap(const rondo_layout* /*layout*/, const int64_t* /*table*/,
                                int64_t /*table_count*/, int64_t* /*out*/, uint64_t /*capacity*/,
                                rondo_error* error) {
  return rondo::refuse_meshes(error);
}
