// All that Rondo asks of the dynamic loader. A library without one links another definition of
// these functions.
#pragma once

#include <cstdint>

#include "base/status.h"

namespace rondo {

// A name without a slash is looked for in the current directory, then on the loader's path.
Status open_library(const char* path, void** out, rondo_error* error);
void close_library(void* library);
void* find_symbol(void* library, const char* name);  // Null if there is none.

// A hash of the build id of the loaded file that holds `symbol`, or of that file if it has none.
Status hash_build(const void* symbol, uint64_t* out, rondo_error* error);

}  // namespace rondo
