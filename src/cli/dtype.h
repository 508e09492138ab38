// The element types that scenes and .npy files can hold.
#pragma once

#include <rondo/tensor.h>

#include <complex>
#include <span>
#include <string>

namespace rondo::cli {

// Holds any element. A long double keeps 64-bit integers exact on x86 and on 64-bit Arm.
using Number = std::complex<long double>;

struct Dtype {
  const char* name;
  const char* numpy_name;
  char numpy_kind;  // As in "<f4"; 0 if NumPy has no such type.
  uint32_t code;    // Such as RONDO_F32.
  Number (*load)(const char* element);

  [[nodiscard]] size_t bytes() const { return (code >> 8U & 0xFFU) / 8; }
  [[nodiscard]] bool is_integer() const {
    return numpy_kind == 'i' || numpy_kind == 'u' || numpy_kind == 'b';
  }

  // With enough digits to tell it from its neighbours.
  [[nodiscard]] std::string format(const char* element) const;
};

std::span<const Dtype> all_dtypes();

}  // namespace rondo::cli
