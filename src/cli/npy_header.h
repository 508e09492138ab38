// The header of a .npy file: a Python dictionary literal.
#pragma once

#include <string_view>

#include "cli/dense_array.h"

namespace rondo::cli {

struct NpyHeader {
  const Dtype* dtype = nullptr;
  bool foreign_byte_order = false;
  bool fortran_order = false;
  Shape shape;
};

// `name` is the file's, for messages.
NpyHeader parse_npy_header(std::string_view text, const std::string& name);

}  // namespace rondo::cli
