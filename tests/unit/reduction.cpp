#include "tensor/reduction.h"

#include <cmath>

#include "support/catch.h"

namespace rondo {
namespace {

struct Format {
  uint32_t dtype;
  int fraction_bits;

  [[nodiscard]] uint32_t infinity() const { return 0x8000 - (1U << fraction_bits); }

  // Infinity is taken for the number after the largest, which is where rounding puts it.
  [[nodiscard]] double size_of(uint32_t bits) const {
    const int exponent = static_cast<int>(bits >> fraction_bits);
    const uint32_t fraction = bits & ((1U << fraction_bits) - 1);
    const int bias = (1 << (14 - fraction_bits)) - 1;
    return std::ldexp(exponent == 0 ? fraction : fraction + (1U << fraction_bits),
                      std::max(exponent, 1) - bias - fraction_bits);
  }

  [[nodiscard]] uint32_t nearest(double size) const {
    uint32_t below = 0;
    for (uint32_t step = 0x4000; step != 0; step /= 2) {
      if (below + step < infinity() && size_of(below + step) <= size) below += step;
    }
    const double middle = (size_of(below) + size_of(below + 1)) / 2;
    return size < middle || (size == middle && below % 2 == 0) ? below : below + 1;
  }
};

uint16_t combined(uint32_t dtype, uint32_t reduction, uint32_t a, uint32_t b) {
  const uint16_t operands[] = {static_cast<uint16_t>(a), static_cast<uint16_t>(b)};
  const auto* bytes = reinterpret_cast<const std::byte*>(operands);
  uint16_t result = 0;
  combine_of(dtype, reduction)(&result, bytes, bytes + 2, 1);
  return result;
}

TEST_CASE("floats of 16 bits are reduced to the nearest value", "[reduction]") {
  for (const Format format : {Format{RONDO_F16, 10}, Format{RONDO_BF16, 7}}) {
    uint32_t wrong = 0;
    for (uint32_t a = 0; a < format.infinity(); a += 3) {
      const uint32_t b = a * 7919 % format.infinity();
      const double x = format.size_of(a);
      const double y = format.size_of(b);
      wrong += combined(format.dtype, RONDO_REDUCE_SUM, a, b) != format.nearest(x + y);
      wrong += combined(format.dtype, RONDO_REDUCE_PRODUCT, a, b | 0x8000) !=
               (format.nearest(x * y) | 0x8000);
      wrong += combined(format.dtype, RONDO_REDUCE_MAX, a, b) != std::max(a, b);
    }
    CHECK(wrong == 0);
    CHECK(combined(format.dtype, RONDO_REDUCE_SUM, format.infinity(), 1) == format.infinity());
    CHECK(combined(format.dtype, RONDO_REDUCE_MIN, 1, format.infinity() + 1) > format.infinity());
  }
}

}  // namespace
}  // namespace rondo
