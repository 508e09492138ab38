// Checking a result against an expected array.
#pragma once

#include "cli/dense_array.h"

namespace rondo::cli {

// An element matches if |actual - expected| <= absolute + relative * |expected|. NaN matches NaN,
// and an infinity only itself.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

// Describes the first mismatch, with its index, and counts the rest. The shapes are equal, and the
// dtypes need not be.
std::optional<std::string> find_mismatch(const DenseArray& actual, const DenseArray& expected,
                                         Tolerance tolerance);

}  // namespace rondo::cli
