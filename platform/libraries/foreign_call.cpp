// All that Rondo asks of libffi.
#include <ffi.h>

#include <climits>

#include "foreign.h"

namespace rondo::platform {
namespace {

ffi_type* ffi_type_of(CType type) {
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
                             CHAR_MIN < 0 ? &ffi_type_schar : &ffi_type_uchar,
                             &ffi_type_pointer,
                             &ffi_type_void};
  return types[static_cast<size_t>(type)];
}

}  // namespace

// `out` holds an ffi_cif, and then the list of types that it points to.
Status prepare_call(const Allocator& allocator, CType result, std::span<const CType> parameters,
                    Array<std::byte>& out, rondo_error* error) {
  if (!out.reserve(allocator, sizeof(ffi_cif) + parameters.size() * sizeof(void*)))
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for a foreign kernel");
  auto* cif = new (out.data()) ffi_cif{};
  auto** types = reinterpret_cast<ffi_type**>(cif + 1);
  std::ranges::transform(parameters, types, ffi_type_of);
  if (ffi_prep_cif(cif, FFI_DEFAULT_ABI, static_cast<unsigned>(parameters.size()),
                   ffi_type_of(result), types) != FFI_OK)
    return fail(error, RONDO_UNSUPPORTED, "libffi cannot call this signature on this target");
  return RONDO_OK;
}

int32_t make_call(const Array<std::byte>& prepared, void (*function)(), void** arguments) {
  union {
    uint64_t widest;
    ffi_sarg status;  // libffi widens a small integer to a whole register.
  } result{};
  ffi_call(reinterpret_cast<ffi_cif*>(prepared.data()), function, &result, arguments);
  return static_cast<int32_t>(result.status);
}

}  // namespace rondo::platform
