// A foreign function knows only the strides that its signature names, and must assume that the
// other dimensions are packed. The stride of a dimension of length 1 is never used to find an
// element, so array libraries put anything there; BLAS checks it all the same.
#pragma once

#include <rondo/tensor.h>

#include "callable/signature.h"

namespace rondo {

// Refuses a view whose elements the function could not find.
Status check_foreign_layout(const rondo_tensor& tensor, NamedLayout named, rondo_error* error);

// `tN.strides[dimension]`.
int64_t foreign_stride(const rondo_tensor& tensor, NamedLayout named, uint32_t dimension);

// `tN.ld` if `is_row_major`, else `tN.ld_col`.
Status foreign_leading_dimension(const rondo_tensor& tensor, bool is_row_major, int64_t& out,
                                 rondo_error* error);

}  // namespace rondo
