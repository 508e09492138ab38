#include "callable/foreign_layout.h"

#include <algorithm>
#include <cinttypes>

#include "base/checked.h"
#include "tensor/tensor.h"

namespace rondo {
namespace {

constexpr uint32_t kNoDimension = RONDO_MAX_DIMS;

// The layout that the function takes a view to have.
class AssumedLayout {
 public:
  AssumedLayout(const rondo_tensor& tensor, NamedLayout named) : tensor_(tensor) {
    known_ = named.strides | (named.row_stride && tensor.ndim > 1 ? 1U << (tensor.ndim - 2) : 0);
    // Naming the last stride and not the first means columns, unless the function walks `size`
    // elements by that stride.
    is_row_major_ = known_ == 0 || knows(0) || !knows(tensor.ndim - 1) || named.size;
    if (named.column_stride) {
      known_ |= 1U << 1;
      is_row_major_ = false;
    }
  }

  [[nodiscard]] bool knows(uint32_t dimension) const { return (known_ >> dimension & 1) != 0; }

  // Goes from the fastest dimension on, with the stride that each would have if it were packed,
  // until `stops` says so. Returns that dimension, or kNoDimension.
  template <class Predicate>
  uint32_t find(Predicate stops) const {
    int64_t packed = 1;
    for (uint32_t turn = 0; turn < tensor_.ndim; ++turn) {
      const uint32_t d = is_row_major_ ? tensor_.ndim - 1 - turn : turn;
      if (stops(d, packed)) return d;
      // An empty view's strides may be anything, and so may overflow.
      if (tensor_.shape[d] != 1)
        (void)checked_multiply(tensor_.strides[d], tensor_.shape[d], &packed);
    }
    return kNoDimension;
  }

 private:
  const rondo_tensor& tensor_;
  uint32_t known_;
  bool is_row_major_;
};

}  // namespace

Status check_foreign_layout(const rondo_tensor& tensor, NamedLayout named, rondo_error* error) {
  if (tensor.ndim == 0) return RONDO_OK;
  const AssumedLayout layout(tensor, named);
  const uint32_t gap = layout.find([&](uint32_t d, int64_t packed) {
    return tensor.strides[d] != packed && tensor.shape[d] != 1 && !layout.knows(d);
  });
  if (gap == kNoDimension || is_empty(tensor)) return RONDO_OK;
  return fail(error, RONDO_INVALID_ARGUMENT,
              "the view is not contiguous: strides[%u] is %" PRId64
              ", and the signature does not pass it; name that stride, or give a contiguous view",
              gap, tensor.strides[gap]);
}

int64_t foreign_stride(const rondo_tensor& tensor, NamedLayout named, uint32_t dimension) {
  if (is_empty(tensor))
    return std::max<int64_t>(*std::max_element(tensor.shape, tensor.shape + tensor.ndim), 1);
  int64_t stride = tensor.strides[dimension];
  // A function that is given every stride of a matrix assumes nothing of them.
  if (tensor.shape[dimension] > 1 || (tensor.ndim > 1 && named.strides + 1U == 1U << tensor.ndim))
    return stride;
  AssumedLayout(tensor, named).find([&](uint32_t d, int64_t packed) {
    stride = packed;
    return d == dimension;
  });
  return stride;
}

// A line is a row or a column, whichever is contiguous.
Status foreign_leading_dimension(const rondo_tensor& tensor, bool is_row_major, int64_t& out,
                                 rondo_error* error) {
  const char* line = is_row_major ? "row" : "column";
  const char* name = is_row_major ? "ld" : "ld_col";
  if (tensor.ndim < 2)
    return fail(error, RONDO_INVALID_ARGUMENT, "a tensor of ndim %u has no %ss", tensor.ndim, line);
  const uint32_t across = is_row_major ? tensor.ndim - 2 : 1;
  const uint32_t along = is_row_major ? tensor.ndim - 1 : 0;
  const int64_t length = std::max<int64_t>(tensor.shape[along], 1);
  const int64_t step = tensor.strides[along];
  out = tensor.shape[across] > 1 ? tensor.strides[across] : length;
  if (out >= length && (step == 1 || length == 1)) return RONDO_OK;
  if (is_empty(tensor)) {
    out = length;
    return RONDO_OK;
  }
  if (step != 1 && length != 1) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "the %s stride is %" PRId64
                ", and %s needs 1; ld is for row-major views, and ld_col for column-major ones",
                is_row_major ? "last" : "first", step, name);
  }
  return fail(error, RONDO_INVALID_ARGUMENT,
              "the %s stride is %" PRId64 ", and %s needs at least a %s's %" PRId64
              " elements; strides[%u] passes any stride",
              line, out, name, line, length, across);
}

}  // namespace rondo
