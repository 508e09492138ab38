// The port contract for the part "loader": loading plugins. Any thread may call.
#pragma once

#include <cstdint>

#include "base/status.h"

namespace rondo::platform {

// Each call is one hold on the library. `path` is UTF-8. A name without a folder is looked for in
// the current directory, then on the loader's path. What is returned is the build that lies at the
// path now, and later changes to the file do not reach it.
Status open_library(const char* path, void** out, rondo_error* error);
void close_library(void* library);
void* find_symbol(void* library, const char* name);  // Null if there is none.

// A number that tells builds apart, and is the same in every process: extend_hash() of the build id
// of the loaded file that holds `symbol`, or of that file if it has none.
Status hash_build(const void* symbol, uint64_t* out, rondo_error* error);

}  // namespace rondo::platform
