// The control bits of the floating-point unit. <cfenv> does not reach flush-to-zero, and is slow.
// The flags of past exceptions share these registers on some processors, and are left alone.
#include <cfenv>

#include "platform.h"

namespace rondo::platform {

#if defined(__x86_64__) || (defined(__i386__) && defined(__SSE__))

// MXCSR, and above it the x87 control word, which rules `long double`.
constexpr uint32_t kMxcsrControlBits = 0xFFC0;

FloatMode float_mode() {
  uint16_t x87 = 0;
  asm volatile("fnstcw %0" : "=m"(x87));
  return (__builtin_ia32_stmxcsr() & kMxcsrControlBits) | uint32_t{x87} << 16;
}

void set_float_mode(FloatMode mode) {
  if (mode == float_mode()) return;
  __builtin_ia32_ldmxcsr((__builtin_ia32_stmxcsr() & ~kMxcsrControlBits) |
                         (mode & kMxcsrControlBits));
  const auto x87 = static_cast<uint16_t>(mode >> 16);
  // The x87 would trap at once on an old exception that the new word unmasks.
  uint16_t raised = 0;
  asm volatile("fnstsw %0" : "=m"(raised));
  if ((raised & ~x87 & FE_ALL_EXCEPT) != 0) asm volatile("fnclex");
  asm volatile("fldcw %0" : : "m"(x87));
}

#elif defined(__aarch64__)

FloatMode float_mode() {
  uint64_t fpcr = 0;
  asm volatile("mrs %0, fpcr" : "=r"(fpcr));
  return static_cast<FloatMode>(fpcr);
}

void set_float_mode(FloatMode mode) {
  if (mode != float_mode()) asm volatile("msr fpcr, %0" : : "r"(uint64_t{mode}));
}

#elif defined(__arm__) && defined(__ARM_FP)

namespace {

// Half-precision format, default NaN, flush-to-zero, rounding, and the traps.
constexpr uint32_t kFpscrControlBits = 0x07C89F00;

uint32_t read_fpscr() {
  uint32_t fpscr = 0;
  asm volatile("vmrs %0, fpscr" : "=r"(fpscr));
  return fpscr;
}

}  // namespace

FloatMode float_mode() { return read_fpscr() & kFpscrControlBits; }

void set_float_mode(FloatMode mode) {
  const uint32_t fpscr = read_fpscr();
  if ((fpscr & kFpscrControlBits) != mode)
    asm volatile("vmsr fpscr, %0" : : "r"((fpscr & ~kFpscrControlBits) | mode));
}

#else

FloatMode float_mode() { return static_cast<FloatMode>(std::fegetround()); }

void set_float_mode(FloatMode mode) { std::fesetround(static_cast<int>(mode)); }

#endif

}  // namespace rondo::platform
