// The answer of the stand-ins for layouts, meshes and placement.
#pragma once

#include <rondo/placement.h>

#include "base/status.h"

namespace rondo {

inline Status refuse_meshes(rondo_error* error) {
  return fail(error, RONDO_UNSUPPORTED, "this build has no layouts or meshes");
}

}  // namespace rondo
