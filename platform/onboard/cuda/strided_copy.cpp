#include "onboard/cuda/strided_copy.h"

#include <cstring>

namespace rondo::platform::cuda {
namespace {

void pack_side(StridedCopy& copy, uint64_t StridedCopy::Dim::*stride) {
  uint64_t bytes = copy.width;
  for (uint32_t dim = 0; dim < copy.dim_count; ++dim) {
    copy.dims[dim].*stride = bytes;
    bytes *= copy.dims[dim].count;
  }
}

void merge_dims(StridedCopy& copy) {
  const uint32_t given = copy.dim_count;
  copy.dim_count = 0;
  for (uint32_t index = 0; index < given; ++index) {
    const StridedCopy::Dim dim = copy.dims[index];
    if (dim.count == 1) continue;
    const bool is_first = copy.dim_count == 0;
    const auto inner =
        is_first ? StridedCopy::Dim{copy.width, 1, 1} : copy.dims[copy.dim_count - 1];
    if (dim.to_stride == inner.count * inner.to_stride &&
        dim.from_stride == inner.count * inner.from_stride) {
      (is_first ? copy.width : copy.dims[copy.dim_count - 1].count) *= dim.count;
    } else {
      copy.dims[copy.dim_count++] = dim;
    }
  }
}

}  // namespace

StridedCopy StridedCopy::between(const rondo_tensor& to, const rondo_tensor& from) {
  StridedCopy copy{
      static_cast<std::byte*>(to.data), static_cast<std::byte*>(from.data), 1, to.ndim, {}};
  for (uint32_t dim = 0; dim < to.ndim; ++dim) {
    copy.dims[to.ndim - 1 - dim] = {static_cast<uint64_t>(to.shape[dim]),
                                    static_cast<uint64_t>(to.strides[dim]),
                                    static_cast<uint64_t>(from.strides[dim])};
  }
  merge_dims(copy);
  return copy;
}

uint64_t StridedCopy::bytes() const {
  uint64_t total = width;
  for (uint32_t dim = 0; dim < dim_count; ++dim) total *= dims[dim].count;
  return total;
}

StridedCopy StridedCopy::into_buffer(std::byte* buffer) const {
  StridedCopy copy = *this;
  copy.to = buffer;
  pack_side(copy, &Dim::to_stride);
  merge_dims(copy);
  return copy;
}

StridedCopy StridedCopy::out_of_buffer(std::byte* buffer) const {
  StridedCopy copy = *this;
  copy.from = buffer;
  pack_side(copy, &Dim::from_stride);
  merge_dims(copy);
  return copy;
}

void StridedCopy::run_on_host() const {
  (void)each_row([this](std::byte* row_to, const std::byte* row_from) {
    std::memcpy(row_to, row_from, static_cast<size_t>(width));
    return 0;
  });
}

StridedCopy::Dim StridedCopy::take(uint32_t dim) {
  const Dim taken = dims[dim];
  std::copy(dims + dim + 1, dims + dim_count, dims + dim);
  --dim_count;
  return taken;
}

}  // namespace rondo::platform::cuda
