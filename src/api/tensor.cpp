#include "tensor/tensor.h"

#include <algorithm>

#include "base/build.h"

using namespace rondo;

namespace {

// Works on a copy, since `out` may be `in` or hold the edit's inputs.
template <class Edit>
Status derive(rondo_tensor* out, const rondo_tensor* in, Edit edit) {
  if (out == nullptr) return RONDO_INVALID_ARGUMENT;
  rondo_tensor view = in != nullptr ? *in : rondo_tensor{};
  const bool made =
      (is_plainly_valid(view) || check_tensor(view, nullptr) == RONDO_OK) && edit(view);
  *out = made ? view : rondo_tensor{};
  return made ? RONDO_OK : RONDO_INVALID_ARGUMENT;
}

}  // namespace

size_t rondo_dtype_size(uint32_t dtype) { return element_bytes(dtype); }

rondo_status rondo_tensor_wrap(rondo_tensor* out, void* data, uint32_t dtype, uint32_t ndim,
                               const int64_t* shape) {
  // Recursions wrap a view for each task, and most are small vectors or matrices.
  if (!kIsMinimal && out != nullptr && shape != nullptr && ndim - 1 < 2) {
    const bool is_matrix = ndim == 2;
    const int64_t columns = is_matrix ? shape[1] : 1;
    rondo_tensor small{};
    small.data = data;
    small.dtype = dtype;
    small.ndim = ndim;
    small.shape[0] = shape[0];
    small.strides[0] = std::max<int64_t>(columns, 1);
    small.shape[1] = is_matrix ? columns : 0;
    small.strides[1] = is_matrix ? 1 : 0;
    if (is_plainly_valid(small)) {
      *out = small;
      return RONDO_OK;
    }
  }
  rondo_tensor view;
  uint64_t bytes = 0;
  const bool valid = lay_out(view, dtype, ndim, shape, bytes, nullptr) == RONDO_OK;
  view.data = data;
  return derive(out, valid ? &view : nullptr, [](rondo_tensor&) { return true; });
}

rondo_status rondo_tensor_view(rondo_tensor* out, const rondo_tensor* in, const int64_t* offsets,
                               const int64_t* shape) {
  return derive(out, in, [&](rondo_tensor& view) { return take_box(view, offsets, shape); });
}

rondo_status rondo_tensor_slice(rondo_tensor* out, const rondo_tensor* in, uint32_t dim,
                                int64_t start, int64_t stop, int64_t step) {
  return derive(out, in,
                [&](rondo_tensor& view) { return take_slice(view, dim, start, stop, step); });
}

rondo_status rondo_tensor_transpose(rondo_tensor* out, const rondo_tensor* in, uint32_t dim_a,
                                    uint32_t dim_b) {
  return derive(out, in, [&](rondo_tensor& view) { return transpose(view, dim_a, dim_b); });
}

rondo_status rondo_tensor_reshape(rondo_tensor* out, const rondo_tensor* in, uint32_t ndim,
                                  const int64_t* shape) {
  return derive(out, in, [&](rondo_tensor& view) { return reshape(view, ndim, shape); });
}
