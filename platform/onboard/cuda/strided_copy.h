// The shape of a copy between two strided views of bytes, and ways to take it apart.
#pragma once

#include <rondo/tensor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace rondo::platform::cuda {

struct StridedCopy {
  struct Dim {
    uint64_t count, to_stride, from_stride;
  };

  // Of views as copy_on_stream() takes them. Dims that continue each other become one.
  static StridedCopy between(const rondo_tensor& to, const rondo_tensor& from);

  [[nodiscard]] uint64_t bytes() const;
  // The same bytes, to or from a buffer that holds them with no gaps.
  [[nodiscard]] StridedCopy into_buffer(std::byte* buffer) const;
  [[nodiscard]] StridedCopy out_of_buffer(std::byte* buffer) const;
  void run_on_host() const;

  Dim take(uint32_t dim);  // Removes it.

  // Calls `visit(to, from)` for each row, until it returns other than 0.
  template <class Visit>
  [[nodiscard]] int each_row(Visit visit) const {
    uint64_t index[RONDO_MAX_DIMS] = {};
    for (uint64_t to_offset = 0, from_offset = 0;;) {
      if (const int result = visit(to + to_offset, from + from_offset)) return result;
      uint32_t dim = 0;
      for (; dim < dim_count && ++index[dim] == dims[dim].count; ++dim) {
        to_offset -= (dims[dim].count - 1) * dims[dim].to_stride;
        from_offset -= (dims[dim].count - 1) * dims[dim].from_stride;
        index[dim] = 0;
      }
      if (dim == dim_count) return 0;
      to_offset += dims[dim].to_stride;
      from_offset += dims[dim].from_stride;
    }
  }

  // The same for pieces of at most `limit` bytes, which together are this copy.
  template <class Visit>
  [[nodiscard]] int each_piece(uint64_t limit, const Visit& visit) const {
    if (bytes() <= limit) return visit(*this);
    const Dim outer = dim_count == 0 ? Dim{width, 1, 1} : dims[dim_count - 1];
    const uint64_t step = std::max<uint64_t>(limit / (bytes() / outer.count), 1);
    for (uint64_t first = 0; first < outer.count; first += step) {
      StridedCopy piece = *this;
      piece.to += first * outer.to_stride;
      piece.from += first * outer.from_stride;
      const uint64_t count = std::min(step, outer.count - first);
      (dim_count == 0 ? piece.width : piece.dims[dim_count - 1].count) = count;
      if (dim_count != 0 && count == 1) --piece.dim_count;
      if (const int result = piece.each_piece(limit, visit)) return result;
    }
    return 0;
  }

  std::byte* to;
  std::byte* from;
  uint64_t width;  // Of a row, which has no gaps on either side.
  uint32_t dim_count;
  Dim dims[RONDO_MAX_DIMS];  // The innermost first.
};

}  // namespace rondo::platform::cuda
