#include "cli/dense_array.h"

#include "base/checked.h"
#include "cli/failure.h"

namespace rondo::cli {

std::string format_shape(const Shape& shape) {
  std::string text;
  for (const int64_t extent : shape) text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return "[" + text + "]";
}

std::optional<size_t> byte_count(const Dtype& dtype, const Shape& shape) {
  auto bytes = static_cast<ptrdiff_t>(dtype.bytes());
  bool empty = false;
  for (const int64_t extent : shape) {
    empty = empty || extent == 0;
    if (extent != 0 && !checked_multiply(bytes, extent, &bytes)) return std::nullopt;
  }
  return empty ? 0 : static_cast<size_t>(bytes);
}

DenseArray::DenseArray(const Dtype& dtype, Shape shape, const std::string& name)
    : dtype_(&dtype), shape_(std::move(shape)) {
  if (const auto bytes = byte_count(dtype, shape_)) {
    byte_count_ = *bytes;
    const auto rounded = static_cast<size_t>(align_up(byte_count_ + 1, RONDO_HEAP_ALIGN));
    memory_.reset(static_cast<char*>(allocate_aligned(rounded)));
  }
  if (memory_ == nullptr) {
    throw Failure(kRunFailed, name + ": out of memory for " + dtype.name + format_shape(shape_));
  }
}

}  // namespace rondo::cli
