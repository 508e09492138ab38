/* Vectors as wide as the instruction set that this file is compiled for. */
#ifndef DECODE_VECTOR_H
#define DECODE_VECTOR_H

#include <stdint.h>
#include <string.h>

#ifdef __AVX2__
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif

/* Inlining turns sizes into constants, which keeps arrays of vectors in registers. */
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 8")

typedef float floats __attribute__((vector_size(4 * LANES)));
typedef uint32_t words __attribute__((vector_size(4 * LANES)));
typedef float four_floats __attribute__((vector_size(16)));

INLINE floats load(const void* from) {
  floats v;
  memcpy(&v, from, sizeof v);
  return v;
}

INLINE void store(float* to, floats v) { memcpy(to, &v, sizeof v); }

INLINE float sum_lanes(floats v) {
  four_floats part[LANES / 4];
  memcpy(part, &v, sizeof v);
  for (int i = 1; i < LANES / 4; ++i) part[0] += part[i];
  return (part[0][0] + part[0][2]) + (part[0][1] + part[0][3]);
}

INLINE floats replace_where(words mask, floats v, float replacement) {
  return (floats)((mask & (words)(replacement - (floats){0})) | (~mask & (words)v));
}

/* e^x = 2^n e^r with |r| <= ln(2) / 2, to a relative error of about 2e-7. x is clamped so that the
 * result stays far from the subnormals, which are slow. */
INLINE floats exponential(floats x) {
  const float limit = 60;
  const float rounder = 0x1.8p23F; /* Adding it leaves the nearest integer in the low bits. */
  x = replace_where((words)(x < -limit), x, -limit);
  x = replace_where((words)(x > limit), x, limit);
  const floats shifted = x * 1.44269504F + rounder;
  const floats n = shifted - rounder;
  const floats r = x - n * 0.693359375F + n * 2.12194440e-4F; /* ln(2) in two parts. */
  floats series = r * (1.0F / 720) + 1.0F / 120;
  series = ((series * r + 1.0F / 24) * r + 1.0F / 6) * r + 0.5F;
  series = (series * r + 1) * r + 1;
  return series * (floats)(((words)shifted + 127) << 23);
}

#endif
