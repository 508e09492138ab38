#include "callable/foreign_ffi.h"

#include <ffi.h>

namespace rondo {
namespace {

struct Prepared {
  ffi_cif cif;
  ffi_type* parameters[kMaxForeignParameters];
};

ffi_type* number_type(NumberType type) {
  if (type == NumberType::kBool) type = NumberType::kU8;
  ffi_type* const types[] = {&ffi_type_sint8,
                             &ffi_type_sint16,
                             &ffi_type_sint32,
                             &ffi_type_sint64,
                             &ffi_type_uint8,
                             &ffi_type_uint16,
                             &ffi_type_uint32,
                             &ffi_type_uint64,
                             &ffi_type_float,
                             &ffi_type_double,
                             CHAR_MIN < 0 ? &ffi_type_schar : &ffi_type_uchar};
  return types[static_cast<size_t>(type)];
}

ffi_type* result_type(const Signature& signature) {
  if (signature.result == ResultKind::kVoid) return &ffi_type_void;
  if (signature.result == ResultKind::kStatus) return &ffi_type_sint;
  return number_type(signature.result_type);
}

}  // namespace

Status prepare_ffi(const Allocator& allocator, const Signature& signature, Array<std::byte>& out,
                   rondo_error* error) {
  if (!out.reserve(allocator, sizeof(Prepared))) {
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for a foreign kernel");
  }
  auto* prepared = new (out.data()) Prepared{};
  ffi_type** next = prepared->parameters;
  for (const Parameter& parameter : signature.parameters()) {
    *next++ =
        parameter.passing == Passing::kValue ? number_type(parameter.type) : &ffi_type_pointer;
  }
  if (ffi_prep_cif(&prepared->cif, FFI_DEFAULT_ABI, signature.parameter_count,
                   result_type(signature), prepared->parameters) != FFI_OK) {
    return fail(error, RONDO_UNSUPPORTED, "libffi cannot call this signature on this target");
  }
  return RONDO_OK;
}

int32_t call_ffi(const Array<std::byte>& prepared, void (*function)(), void** arguments) {
  union {
    Number widest;
    ffi_sarg status;  // libffi widens a small integer to a whole register.
  } result{};
  ffi_call(&reinterpret_cast<Prepared*>(prepared.data())->cif, function, &result, arguments);
  return static_cast<int32_t>(result.status);
}

}  // namespace rondo
