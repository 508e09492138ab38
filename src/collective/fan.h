// The kernel of collectives in shared memory: it reduces some views, in order, and stores the
// result in each of some others. All have one shape. A target may be one of the sources, and the
// task's blocks share the elements out.
#pragma once

#include <rondo/kernel.h>

#include <cstddef>

namespace rondo {

// Its scalars.
enum FanScalar : uint32_t { kFanFunction, kFanSourceCount, kFanReduction, kFanScalarCount };

int32_t fan(const rondo_kernel_call* call);
bool can_reduce(uint32_t dtype);

// Reduces `count` elements of `a` with those of `b`. `result` may be `a`.
using Combine = void (*)(void* result, const std::byte* a, const std::byte* b, int64_t count);
Combine combine_of(uint32_t dtype, uint32_t reduction);  // Given can_reduce(dtype).

}  // namespace rondo
