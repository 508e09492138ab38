#ifndef SAMPLE_KERNELS_H
#define SAMPLE_KERNELS_H

#include <rondo/rondo.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Doubles a row of int32_t, and fails on a negative one. */
int32_t double_row(const rondo_kernel_call* call);

#ifdef __cplusplus
}
#endif

#endif
