// What Rondo reads from a plugin's file itself, without the loader.
#pragma once

#include "base/status.h"
#include "windows/system.h"

namespace rondo::platform {

// That it is a whole DLL for this kind of processor. `out` gets its headers.
Status check_plugin_file(const wchar_t* path, IMAGE_NT_HEADERS& out, rondo_error* error);

Status hash_plugin_file(const wchar_t* path, uint64_t* out, rondo_error* error);

}  // namespace rondo::platform
