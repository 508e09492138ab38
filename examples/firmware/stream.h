/* A made-up signal, and the check of what the pipeline makes of it. */
#ifndef FIRMWARE_STREAM_H
#define FIRMWARE_STREAM_H

#include "pipeline.h"

/* In place of a converter: the next BLOCK samples of a triangle wave with an offset and noise. */
void sample_block(int16_t* block);

/* Runs the pipeline on one more frame. `is_right` says whether a plain loop gives the same. */
rondo_status filter_frame(rondo_callable* callable, int* is_right, rondo_error* error);

enum { FRAME = 16 * BLOCK };

#endif
