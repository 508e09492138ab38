// A signature in the terms of the port's foreign.h.
#pragma once

#include <cstddef>

#include "base/array.h"
#include "callable/signature.h"

namespace rondo {

// Works out how to call a function of this signature.
Status prepare_ffi(const Allocator& allocator, const Signature& signature, Array<std::byte>& out,
                   rondo_error* error);

// `arguments` holds the address of each value. Returns the result if that is `status`; otherwise
// what it returns has no meaning.
int32_t call_ffi(const Array<std::byte>& prepared, void (*function)(), void** arguments);

}  // namespace rondo
