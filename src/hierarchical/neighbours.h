// Finding the files that are installed with the library: the children's program, and librondo_mpi.
#pragma once

#include <climits>

#include "base/status.h"

namespace rondo {

// Looks for `relative` under RONDO_LIBRARY_DIR if that is set. Otherwise it tries the library's own
// folder, which in a static link is the program's, and then the one it was configured to go to.
Status find_neighbour(const char* relative, char (&path)[PATH_MAX], rondo_error* error);

}  // namespace rondo
