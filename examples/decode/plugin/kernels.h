/* The kernels, with their tensors in order. */
#ifndef DECODE_KERNELS_H
#define DECODE_KERNELS_H

#include <rondo/rondo.h>

enum {
  EMBED,           /* table, tokens -> out */
  NORMALISE,       /* gain, in -> out. Scalar: epsilon. */
  PROJECT_QKV,     /* weights, in -> out */
  ATTEND,          /* rotations, page table, pages, qkv -> out. Scalar: tokens before these. */
  PROJECT_MIX,     /* weights, in, out += */
  PROJECT_GATE_UP, /* weights, in -> out */
  PROJECT_DOWN,    /* weights, in, out += */
  PROJECT_LOGITS,  /* weights, in -> out */
  KERNEL_COUNT
};

extern const rondo_kernel_desc kernels[KERNEL_COUNT];

#endif
