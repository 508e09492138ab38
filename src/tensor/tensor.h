// Checking views, and making one view from another.
#pragma once

#include <rondo/tensor.h>

#include <cstddef>
#include <cstring>

#include "base/function_ref.h"
#include "base/status.h"

namespace rondo {

static_assert(sizeof(rondo_tensor) == 128);

// Views reach no further than this, so that sums of two extents never overflow.
constexpr int64_t kMaxExtentBytes = int64_t{1} << 60;

// Bytes in an element, or 0 for an invalid dtype.
constexpr uint32_t element_bytes(uint32_t dtype) {
  const uint32_t bits = ((dtype >> 8) & 0xFF) * (dtype >> 16);
  return (dtype & 0xE0) == 0 && bits % 8 == 0 ? bits / 8 : 0;
}

// Whether it is made of the first four bits, and so neither commutes nor reduces.
constexpr bool is_plain_access(uint32_t access) {
  return access - 1 < (RONDO_INOUT | RONDO_NO_DEP);
}

constexpr bool reduces(uint32_t access) { return access >= RONDO_INTO_SUM; }

constexpr bool is_valid_access(uint32_t access) {
  return is_plain_access(access) || access == RONDO_COMMUTE ||
         (reduces(access) && access <= RONDO_INTO_MAX && access % RONDO_INTO_SUM == 0);
}

constexpr bool reads(uint32_t access) { return (access & RONDO_INOUT) != RONDO_OUT; }
constexpr bool writes(uint32_t access) { return (access & RONDO_INOUT) != RONDO_IN; }

inline uintptr_t address_of(const rondo_tensor& tensor) {
  return reinterpret_cast<uintptr_t>(tensor.data);
}

// True for most valid views in space 0, and for no invalid one: numbers this small cannot overflow.
inline bool is_plainly_valid(const rondo_tensor& tensor) {
  constexpr uint64_t kSmall = uint64_t{1} << (sizeof(void*) == 8 ? 26 : 12);
  constexpr uint32_t kOneLane = 0x10000, kWholeBytes = 0x7800, kCode = 0x1F;
  if (tensor.ndim - 1 > 1) return false;
  const uint32_t last = tensor.ndim - 1;
  const auto sizes = static_cast<uint64_t>(tensor.shape[0] | tensor.shape[last] |
                                           tensor.strides[0] | tensor.strides[last]);
  const uint32_t odd_bits = ((tensor.dtype ^ kOneLane) & ~(kWholeBytes | kCode)) | tensor.space |
                            (tensor.flags & ~uint32_t{RONDO_TENSOR_READ_ONLY});
  return sizes < kSmall && odd_bits == 0 && (tensor.dtype & kWholeBytes) != 0 &&
         static_cast<intptr_t>(address_of(tensor)) > 0;
}

// Checks dtype, shape, strides, data and flags; the space and origin are the worker's to judge.
Status check_tensor(const rondo_tensor& tensor, rondo_error* error);

// A row-major view with no data yet, and the bytes that it needs.
Status lay_out(rondo_tensor& out, uint32_t dtype, uint32_t ndim, const int64_t* shape,
               uint64_t& bytes, rondo_error* error);

// Whether two views have the same dtype, shape, strides, space and flags.
inline bool same_geometry(const rondo_tensor& a, const rondo_tensor& b) {
  // Each pair of neighbours is compared as one word.
  if (std::memcmp(&a.dtype, &b.dtype, sizeof(uint64_t)) != 0 ||
      std::memcmp(&a.space, &b.space, sizeof(uint64_t)) != 0) {
    return false;
  }
  for (uint32_t d = 0; d < a.ndim; ++d) {
    if (a.shape[d] != b.shape[d] || a.strides[d] != b.strides[d]) return false;
  }
  return true;
}

inline bool is_empty(const rondo_tensor& tensor) {
  for (uint32_t d = 0; d < tensor.ndim; ++d) {
    if (tensor.shape[d] == 0) return true;
  }
  return false;
}

// A row-major view of the same shape and dtype, in this process, with no data yet.
inline rondo_tensor packed_like(const rondo_tensor& view) {
  rondo_tensor packed{};
  packed.dtype = view.dtype;
  packed.ndim = view.ndim;
  int64_t stride = 1;
  for (uint32_t d = view.ndim; d-- > 0;) {
    packed.shape[d] = view.shape[d];
    packed.strides[d] = stride;
    if (view.shape[d] != 0) stride *= view.shape[d];
  }
  return packed;
}

// Of all its elements together. It saturates.
uint64_t packed_bytes(const rondo_tensor& view);

// Each edits a valid view in place, or returns false. The C surface gives their meanings.
[[nodiscard]] bool take_box(rondo_tensor& tensor, const int64_t* offsets, const int64_t* shape);
[[nodiscard]] bool take_slice(rondo_tensor& tensor, uint32_t dim, int64_t start, int64_t stop,
                              int64_t step);
[[nodiscard]] bool transpose(rondo_tensor& tensor, uint32_t dim_a, uint32_t dim_b);
[[nodiscard]] bool reshape(rondo_tensor& tensor, uint32_t ndim, const int64_t* shape);

// Visits two valid views of one shape and dtype together, in row-major order, as many elements at a
// time as are consecutive in both.
void for_each_run(const rondo_tensor& to, const rondo_tensor& from,
                  FunctionRef<void(std::byte* to, const std::byte* from, int64_t count)> visit);

// Copies between valid views of one shape and dtype that share no byte.
void copy_elements(const rondo_tensor& to, const rondo_tensor& from);

}  // namespace rondo
