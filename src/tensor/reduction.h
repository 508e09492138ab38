// The arithmetic of reductions, for collectives and for RONDO_INTO_SUM and its kin.
//
// Integers wrap, and a minimum or maximum with a NaN is NaN. Booleans add as "or" and multiply as
// "and". Half-precision numbers are rounded after each step. No view need be aligned.
#pragma once

#include <rondo/collective.h>

#include <cstddef>

#include "base/status.h"

namespace rondo {

// The RONDO_REDUCE_* value of an access that reduces.
constexpr uint32_t reduction_of(uint32_t access) { return access / RONDO_INTO_SUM - 1; }

// Refuses a dtype that is not a number, and the minimum or maximum of complex ones. The functions
// below are only for the others.
Status check_reduction(uint32_t dtype, uint32_t reduction, rondo_error* error);

// Reduces `count` elements of `a` with those of `b`. `result` may be `a`.
using Combine = void (*)(void* result, const std::byte* a, const std::byte* b, int64_t count);
Combine combine_of(uint32_t dtype, uint32_t reduction);

// `packed` is row-major, with no gaps.
void fill_with_identity(const rondo_tensor& packed, uint32_t reduction);
// Reduces each element of `packed` into that of `view`, in row-major order.
void fold_into(const rondo_tensor& view, const rondo_tensor& packed, uint32_t reduction);

}  // namespace rondo
