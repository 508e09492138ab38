/* A filter pipeline in fixed point: remove the offset, low-pass, and keep every fourth sample. */
#ifndef FIRMWARE_PIPELINE_H
#define FIRMWARE_PIPELINE_H

#include <rondo/rondo.h>

enum { BLOCK = 64, TAPS = 7, DECIMATION = 4, OFFSET_SHIFT = 6, TAP_SUM = 64 };

extern const int32_t low_pass_taps[TAPS];

/* The arguments of a run, all of one dimension. Both states start as zeros, and carry the stream
 * from one run to the next. */
enum {
  SAMPLES,      /* IN, i16: a multiple of BLOCK. */
  FILTERED,     /* OUT, i16: one for each DECIMATION samples. */
  OFFSET_STATE, /* INOUT, i32: 1. */
  TAP_STATE,    /* INOUT, i32: TAPS. */
  ARGUMENT_COUNT
};

extern const rondo_callable_desc pipeline;

#endif
