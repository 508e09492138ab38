// The part of libffi.so.8 that the core calls. See libraries.h.
#pragma once

#include <dlfcn.h>

#include "libraries.h"

// Only their addresses are used.
struct ffi_type {};
struct ffi_cif {
  alignas(16) char room[128];
};

using ffi_sarg = long;

enum ffi_status { FFI_OK = 0, FFI_BAD_ABI = 2 };

// Elsewhere it is a number that libffi refuses.
#if defined(__x86_64__)
enum ffi_abi { FFI_DEFAULT_ABI = 2 };
#elif defined(__aarch64__)
enum ffi_abi { FFI_DEFAULT_ABI = 1 };
#else
enum ffi_abi { FFI_DEFAULT_ABI = -1 };
#endif

inline void* libffi_symbol(const char* name) {
  void* library = embedded_open_libffi();
  return library == nullptr ? nullptr : dlsym(library, name);
}

inline ffi_type& libffi_type(const char* name) {
  static ffi_type absent;
  void* type = libffi_symbol(name);
  return type == nullptr ? absent : *static_cast<ffi_type*>(type);
}

#define ffi_type_void libffi_type("ffi_type_void")
#define ffi_type_pointer libffi_type("ffi_type_pointer")
#define ffi_type_float libffi_type("ffi_type_float")
#define ffi_type_double libffi_type("ffi_type_double")
#define ffi_type_sint8 libffi_type("ffi_type_sint8")
#define ffi_type_sint16 libffi_type("ffi_type_sint16")
#define ffi_type_sint32 libffi_type("ffi_type_sint32")
#define ffi_type_sint64 libffi_type("ffi_type_sint64")
#define ffi_type_uint8 libffi_type("ffi_type_uint8")
#define ffi_type_uint16 libffi_type("ffi_type_uint16")
#define ffi_type_uint32 libffi_type("ffi_type_uint32")
#define ffi_type_uint64 libffi_type("ffi_type_uint64")
#define ffi_type_schar ffi_type_sint8
#define ffi_type_uchar ffi_type_uint8
#define ffi_type_sint ffi_type_sint32

inline ffi_status ffi_prep_cif(ffi_cif* cif, ffi_abi abi, unsigned count, ffi_type* result,
                               ffi_type** parameters) {
  const auto prepare = reinterpret_cast<decltype(&ffi_prep_cif)>(libffi_symbol(__func__));
  return prepare == nullptr ? FFI_BAD_ABI : prepare(cif, abi, count, result, parameters);
}

// It follows an ffi_prep_cif that succeeded.
inline void ffi_call(ffi_cif* cif, void (*function)(), void* result, void** arguments) {
  static const auto call = reinterpret_cast<decltype(&ffi_call)>(libffi_symbol(__func__));
  call(cif, function, result, arguments);
}
