// Argument checks that the layout, mesh and placement functions share.
#pragma once

#include <cinttypes>

#include "api/handles.h"
#include "mesh/device_mesh.h"

namespace rondo {

inline const DeviceMesh* unwrap(const rondo_mesh* mesh) {
  return reinterpret_cast<const DeviceMesh*>(mesh);
}

inline Status check_given(const void* pointer, const char* name, rondo_error* error) {
  return pointer != nullptr ? Status{RONDO_OK} : refuse_null(name, error);
}

inline Status check_given_layout(const Layout* layout, rondo_error* error) {
  RONDO_TRY(check_given(layout, "the layout", error));
  return check_layout(*layout, error);
}

inline Status check_room(const void* out, uint64_t capacity, int64_t count, rondo_error* error) {
  RONDO_TRY(check_given(out, "out", error));
  if (capacity >= static_cast<uint64_t>(count)) return RONDO_OK;
  return fail(error, RONDO_INVALID_ARGUMENT,
              "the result has %" PRId64 " elements, and capacity is %" PRIu64, count, capacity);
}

}  // namespace rondo
