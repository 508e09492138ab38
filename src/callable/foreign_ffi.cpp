#include "callable/foreign_ffi.h"

#include "foreign.h"

namespace rondo {
namespace {

using platform::CType;

// The two lists begin alike. A complex number never goes by value.
static_assert(static_cast<int>(NumberType::kChar) == static_cast<int>(CType::kChar));
CType c_type_of(NumberType type) {
  return type == NumberType::kBool ? CType::kU8 : static_cast<CType>(type);
}

CType result_type(const Signature& signature) {
  if (signature.result == ResultKind::kVoid) return CType::kVoid;
  if (signature.result == ResultKind::kStatus) return CType::kI32;
  return c_type_of(signature.result_type);
}

}  // namespace

Status prepare_ffi(const Allocator& allocator, const Signature& signature, Array<std::byte>& out,
                   rondo_error* error) {
  CType types[kMaxForeignParameters];
  CType* next = types;
  for (const Parameter& parameter : signature.parameters())
    *next++ = parameter.passing == Passing::kValue ? c_type_of(parameter.type) : CType::kPointer;
  return platform::prepare_call(allocator, result_type(signature), {types, next}, out, error);
}

int32_t call_ffi(const Array<std::byte>& prepared, void (*function)(), void** arguments) {
  return platform::make_call(prepared, function, arguments);
}

}  // namespace rondo
