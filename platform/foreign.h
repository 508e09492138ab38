// The contract for the part "foreign": calling a C function whose type is known only at run time.
// libraries/foreign_call.cpp does so with libffi on any system. Any thread.
#pragma once

#include <cstddef>
#include <span>

#include "base/array.h"
#include "base/status.h"

namespace rondo::platform {

enum class CType : uint8_t {
  kI8,
  kI16,
  kI32,
  kI64,
  kU8,
  kU16,
  kU32,
  kU64,
  kF32,
  kF64,
  kChar,
  kPointer,
  kVoid
};

// Works out how to call a function of this type.
Status prepare_call(const Allocator& allocator, CType result, std::span<const CType> parameters,
                    Array<std::byte>& out, rondo_error* error);

// `arguments` holds the address of each value. What it returns has a meaning only if the function's
// result is kI32.
int32_t make_call(const Array<std::byte>& prepared, void (*function)(), void** arguments);

}  // namespace rondo::platform
