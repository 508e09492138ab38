// The element types that scenes and .npy files can hold.
#pragma once

#include <rondo/tensor.h>

#include <complex>
#include <span>
#include <string>

#include "base/npy_format.h"

namespace rondo::cli {

// Holds any element. A long double keeps 64-bit integers exact on x86 and on 64-bit Arm.
using Number = std::complex<long double>;

struct Dtype {
  const char* name;
  const char* numpy_name;
  uint32_t code;  // Such as RONDO_F32.
  Number (*load)(const char* element);

  [[nodiscard]] size_t bytes() const { return (code >> 8U & 0xFFU) / 8; }
  [[nodiscard]] char numpy_kind() const { return npy_type(code).front(); }
  [[nodiscard]] bool is_complex() const { return numpy_kind() == 'c'; }
  [[nodiscard]] bool is_integer() const {
    return numpy_kind() == 'i' || numpy_kind() == 'u' || numpy_kind() == 'b';
  }

  // With enough digits to tell it from its neighbours.
  [[nodiscard]] std::string format(const char* element) const;
};

std::span<const Dtype> all_dtypes();

}  // namespace rondo::cli
