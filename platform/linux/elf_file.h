// What Rondo reads from a plugin's file itself, without the loader.
#pragma once

#include <link.h>

#include <cstdint>

#include "base/status.h"

namespace rondo::platform {

using Segment = ElfW(Phdr);

// That it is a whole shared object for this kind of processor.
Status check_plugin_file(const char* path, rondo_error* error);

// GCC marks inline variables, and the static ones of inline functions, as unique. The loader binds
// those to the first definition that it ever saw, so a rebuilt plugin would get its old values. The
// standard library's are the same in every build, and pass.
Status check_no_unique_variables(const char* path, rondo_error* error);

Status hash_plugin_file(const char* path, uint64_t* out, rondo_error* error);

}  // namespace rondo::platform
