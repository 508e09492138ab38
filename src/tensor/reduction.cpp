#include "tensor/reduction.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>
#include <limits>

#include "tensor/tensor.h"

namespace rondo {
namespace {

// Each kind of number has its `Stored` form, the four operations, and their identities.

template <class T>
struct Real {
  using Stored = T;
  // Unsigned, and no narrower than int, so that integers wrap.
  using Wide = std::conditional_t<std::is_floating_point_v<T>, T,
                                  std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>>;
  using Limits = std::numeric_limits<T>;
  static constexpr T kIdentities[] = {
      0, 1, Limits::has_infinity ? Limits::infinity() : Limits::max(),
      Limits::has_infinity ? static_cast<T>(-Limits::infinity()) : Limits::lowest()};

  template <uint32_t kReduction>
  static T apply(T x, T y) {
    if constexpr (kReduction == RONDO_REDUCE_SUM) return static_cast<T>(Wide(x) + Wide(y));
    if constexpr (kReduction == RONDO_REDUCE_PRODUCT) return static_cast<T>(Wide(x) * Wide(y));
    // A NaN in `x` survives std::min and std::max by itself.
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(y)) return y;
    }
    return kReduction == RONDO_REDUCE_MIN ? std::min(x, y) : std::max(x, y);
  }
};

struct Boolean {
  using Stored = uint8_t;
  static constexpr uint8_t kIdentities[] = {0, 1, 1, 0};

  template <uint32_t kReduction>
  static uint8_t apply(uint8_t x, uint8_t y) {
    return static_cast<uint8_t>(kIdentities[kReduction] == 0 ? x != 0 || y != 0 : x != 0 && y != 0);
  }
};

template <class T>
struct Complex {
  struct Stored {
    T real;
    T imaginary;
  };
  static constexpr Stored kIdentities[] = {{0, 0}, {1, 0}};

  template <uint32_t kReduction>
  static Stored apply(Stored x, Stored y) {
    if constexpr (kReduction == RONDO_REDUCE_SUM)
      return {x.real + y.real, x.imaginary + y.imaginary};
    return {x.real * y.real - x.imaginary * y.imaginary,
            x.real * y.imaginary + x.imaginary * y.real};
  }
};

// A float of 16 bits. A float has over twice its precision, so rounding twice does no harm.
template <int kFractionBits>
struct Narrow {
  using Stored = uint16_t;
  static constexpr int kDroppedBits = 23 - kFractionBits;
  static constexpr uint32_t kBias = (1U << (14 - kFractionBits)) - 1;
  static constexpr uint32_t kSign = 0x8000;
  static constexpr uint32_t kSmallestNormal = 1U << kFractionBits;
  static constexpr uint32_t kInfinity = kSign - kSmallestNormal;
  static constexpr uint32_t kRebias = (127 - kBias) << 23;
  static constexpr uint32_t kFloatInfinity = 0x7F800000;
  // The numbers below kSmallestNormal are multiples of this.
  static constexpr float kHalfStep = 0x1p-24F;
  static constexpr uint16_t kIdentities[] = {0, kBias << kFractionBits, kInfinity,
                                             kSign | kInfinity};

  static float widen(uint16_t stored) {
    const uint32_t size = stored & ~kSign;
    uint32_t bits = (size << kDroppedBits) + kRebias;
    if (size >= kInfinity) bits |= kFloatInfinity;
    if (kRebias != 0 && size < kSmallestNormal)
      bits = std::bit_cast<uint32_t>(static_cast<float>(size) * kHalfStep);
    return std::bit_cast<float>(bits | (stored & kSign) << 16);
  }

  // To the nearest, and to even at a tie.
  static uint16_t narrow(float value) {
    const auto bits = std::bit_cast<uint32_t>(value);
    uint32_t size = bits & 0x7FFFFFFF;
    if (size > kFloatInfinity) return kInfinity | kSmallestNormal >> 1;
    uint32_t dropped = kDroppedBits;
    if (kRebias != 0 && size < kRebias + (1U << 23)) {
      dropped = std::min<uint32_t>(dropped + 1 + (kRebias >> 23) - (size >> 23), 31);
      size = (size & 0x7FFFFF) | 1U << 23;
    } else {
      size -= kRebias;
    }
    const uint32_t rounded = (size + (1U << (dropped - 1)) - 1 + (size >> dropped & 1)) >> dropped;
    return static_cast<uint16_t>((bits >> 16 & kSign) | std::min(rounded, kInfinity));
  }

  template <uint32_t kReduction>
  static uint16_t apply(uint16_t x, uint16_t y) {
    return narrow(Real<float>::apply<kReduction>(widen(x), widen(y)));
  }
};

template <class Kind, uint32_t kReduction>
void combine(void* result, const std::byte* a, const std::byte* b, int64_t count) {
  typename Kind::Stored x;
  typename Kind::Stored y;
  for (size_t at = 0; at != static_cast<size_t>(count) * sizeof x; at += sizeof x) {
    std::memcpy(&x, a + at, sizeof x);
    std::memcpy(&y, b + at, sizeof x);
    x = Kind::template apply<kReduction>(x, y);
    std::memcpy(static_cast<std::byte*>(result) + at, &x, sizeof x);
  }
}

struct Arithmetic {
  uint32_t dtype;
  const void* identities;
  Combine by_reduction[4];
};

// `Bits` has the same sums and products as `Kind`.
template <class Kind, class Bits = Kind>
constexpr Arithmetic arithmetic(uint32_t dtype) {
  Arithmetic made{dtype,
                  Kind::kIdentities,
                  {combine<Bits, RONDO_REDUCE_SUM>, combine<Bits, RONDO_REDUCE_PRODUCT>}};
  if constexpr (std::size(Kind::kIdentities) > RONDO_REDUCE_MAX) {
    made.by_reduction[RONDO_REDUCE_MIN] = combine<Kind, RONDO_REDUCE_MIN>;
    made.by_reduction[RONDO_REDUCE_MAX] = combine<Kind, RONDO_REDUCE_MAX>;
  }
  return made;
}

constexpr Arithmetic kArithmetics[] = {arithmetic<Real<double>>(RONDO_F64),
                                       arithmetic<Real<float>>(RONDO_F32),
                                       arithmetic<Real<int64_t>, Real<uint64_t>>(RONDO_I64),
                                       arithmetic<Real<int32_t>, Real<uint32_t>>(RONDO_I32),
                                       arithmetic<Real<int16_t>, Real<uint16_t>>(RONDO_I16),
                                       arithmetic<Real<int8_t>, Real<uint8_t>>(RONDO_I8),
                                       arithmetic<Real<uint64_t>>(RONDO_U64),
                                       arithmetic<Real<uint32_t>>(RONDO_U32),
                                       arithmetic<Real<uint16_t>>(RONDO_U16),
                                       arithmetic<Real<uint8_t>>(RONDO_U8),
                                       arithmetic<Boolean>(RONDO_BOOL),
                                       arithmetic<Complex<double>>(RONDO_C128),
                                       arithmetic<Complex<float>>(RONDO_C64),
                                       arithmetic<Narrow<10>>(RONDO_F16),
                                       arithmetic<Narrow<7>>(RONDO_BF16)};

const Arithmetic* arithmetic_of(uint32_t dtype) {
  return std::ranges::find(kArithmetics, dtype, &Arithmetic::dtype);
}

}  // namespace

Status check_reduction(uint32_t dtype, uint32_t reduction, rondo_error* error) {
  const Arithmetic* found = arithmetic_of(dtype);
  const bool is_number = found != std::end(kArithmetics);
  if (is_number && found->by_reduction[reduction] != nullptr) return RONDO_OK;
  return fail(
      error, RONDO_UNSUPPORTED, "dtype 0x%x cannot be reduced: %s", dtype,
      is_number ? "complex numbers have no minimum or maximum" : "tensor.h does not name it");
}

Combine combine_of(uint32_t dtype, uint32_t reduction) {
  return arithmetic_of(dtype)->by_reduction[reduction];
}

void fill_with_identity(const rondo_tensor& packed, uint32_t reduction) {
  const auto bytes = static_cast<size_t>(packed_bytes(packed));
  if (bytes == 0) return;
  auto* const data = static_cast<std::byte*>(packed.data);
  size_t filled = element_bytes(packed.dtype);
  const auto* identities = static_cast<const std::byte*>(arithmetic_of(packed.dtype)->identities);
  std::memcpy(data, identities + reduction * filled, filled);
  // The source stays in the nearest cache.
  constexpr size_t kLongestCopy = 4096;
  while (filled < bytes) {
    const size_t more = std::min({filled, bytes - filled, kLongestCopy});
    std::memcpy(data + filled, data, more);
    filled += more;
  }
}

void fold_into(const rondo_tensor& view, const rondo_tensor& packed, uint32_t reduction) {
  const Combine step = combine_of(view.dtype, reduction);
  for_each_run(view, packed, [&](std::byte* to, const std::byte* from, int64_t count) {
    step(to, to, from, count);
  });
}

}  // namespace rondo
