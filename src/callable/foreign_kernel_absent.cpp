// Stands in for callable/foreign_kernel.cpp. No foreign kernel ever binds, so none is launched.
#include "callable/foreign_kernel.h"

namespace rondo {

Status ForeignKernel::prepare(const Allocator& /*allocator*/, const rondo_kernel_desc& /*desc*/,
                              rondo_error* error) {
  return fail(error, RONDO_UNSUPPORTED, "foreign_fn is set, but this build has no libffi");
}

int32_t ForeignKernel::trampoline(const rondo_kernel_call* /*call*/) { return RONDO_UNSUPPORTED; }

}  // namespace rondo
