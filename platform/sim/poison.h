// A filling for memory that ought to be overwritten. As floats or doubles it is NaNs that no
// arithmetic makes, and it varies with the address and a salt, so that a copy of it is not it.
#pragma once

#include "sim/byte_set.h"

namespace rondo::sim {

void poison(Stretch stretch, uint64_t salt);

// The address of the first element that still holds the poison, or 0. Elements of one or two bytes
// could match by chance, so for them it takes eight bytes in a row, or a whole view of four or
// more.
uintptr_t find_poison(const rondo_tensor& view, uint64_t salt);

}  // namespace rondo::sim
