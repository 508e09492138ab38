// Stands in for child/children_factory.cpp, and so for all that it would bring in.
#include "child/children_factory.h"

namespace rondo {

Status make_children(uint32_t /*level*/, const Allocator& /*allocator*/, Scheduler& /*scheduler*/,
                     BlockTable& /*blocks*/, Children*& /*out*/, rondo_error* error) {
  return fail(error, RONDO_UNSUPPORTED,
              "level asks for a host or pod, and this build has only chips");
}

}  // namespace rondo
