/* A filter pipeline in fixed point: acquire, remove the offset, low-pass, and keep every fourth
 * sample. */
#ifndef FIRMWARE_PIPELINE_H
#define FIRMWARE_PIPELINE_H

#include <rondo/rondo.h>

enum { BLOCK = 64, TAPS = 7, DECIMATION = 4, OFFSET_SHIFT = 6, TAP_SUM = 64 };

extern const int32_t low_pass_taps[TAPS];

/* The arguments of a run, all of one dimension. Both states start as zeros, and carry the stream
 * from one run to the next. */
enum {
  SAMPLES,      /* OUT, i16: a multiple of BLOCK. */
  FILTERED,     /* OUT, i16: one for each DECIMATION samples. */
  CONVERTER,    /* INOUT, i32: 1. It stands for the device, so that transfers take turns. */
  OFFSET_STATE, /* INOUT, i32: 1. */
  TAP_STATE,    /* INOUT, i32: TAPS. */
  ARGUMENT_COUNT
};

extern const rondo_callable_desc pipeline;

/* The program defines this kernel, which fills its first view with BLOCK samples. */
int32_t acquire(const rondo_kernel_call* call);

enum { MOST_CORES = 4 };
extern uint32_t filter_tasks_by_core[MOST_CORES];

#endif
