// NumPy's .npy files.
#pragma once

#include <istream>

#include "cli/dense_array.h"

namespace rondo::cli {

// Reads versions 1 to 3 into row-major order and this machine's byte order. `in` must be seekable,
// so that a truncated file is refused before anything is allocated for it.
DenseArray read_npy(std::istream& in, const std::string& name);

}  // namespace rondo::cli
