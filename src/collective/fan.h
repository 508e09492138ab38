// The kernel of collectives in shared memory: it reduces some views, in order, and stores the
// result in each of some others. All have one shape. A target may be one of the sources, and the
// task's blocks share the elements out.
#pragma once

#include <rondo/kernel.h>

namespace rondo {

// Its scalars.
enum FanScalar : uint32_t { kFanFunction, kFanSourceCount, kFanReduction, kFanScalarCount };

int32_t fan(const rondo_kernel_call* call);

}  // namespace rondo
