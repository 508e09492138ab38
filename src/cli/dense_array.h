// A row-major array in the program's own memory.
#pragma once

#include <cstdlib>
#include <memory>
#include <optional>
#include <vector>

#include "cli/dtype.h"
#include "cli/system.h"

namespace rondo::cli {

using Shape = std::vector<int64_t>;

// Such as "[2, 3]".
std::string format_shape(const Shape& shape);

// Nothing if the product of the non-zero extents is past what memory could hold.
std::optional<size_t> byte_count(const Dtype& dtype, const Shape& shape);

class DenseArray {
 public:
  // Uninitialised. `name` is for the message, if it cannot be allocated.
  DenseArray(const Dtype& dtype, Shape shape, const std::string& name);

  [[nodiscard]] const Dtype& dtype() const { return *dtype_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] size_t size() const { return byte_count_ / dtype_->bytes(); }
  [[nodiscard]] std::span<char> bytes() const { return {memory_.get(), byte_count_}; }
  [[nodiscard]] char* element(size_t position) const {
    return memory_.get() + position * dtype_->bytes();
  }

 private:
  const Dtype* dtype_;
  Shape shape_;
  size_t byte_count_ = 0;
  std::unique_ptr<char, decltype(&free_aligned)> memory_{nullptr, free_aligned};
};

}  // namespace rondo::cli
