// Stands in for api/layout_json.cpp.
#include "api/mesh_absent.h"

rondo_status rondo_layout_to_json(const rondo_layout* /*layout*/, char* /*buffer*/,
                                  size_t /*capacity_bytes*/, rondo_error* error) {
  return rondo::refuse_meshes(error);
}

rondo_status rondo_layout_from_json(rondo_layout* /*out*/, const char* /*text*/,
                                    size_t /*text_bytes*/, rondo_error* error) {
  return rondo::refuse_meshes(error);
}
