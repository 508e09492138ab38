#include "stream.h"

#include <stdlib.h>
#include <string.h>

static int16_t samples[FRAME], filtered[FRAME / DECIMATION];

void sample_block(int16_t* block) {
  static uint32_t noise = 1;
  for (int i = 0; i < BLOCK; ++i) {
    noise = noise * 1664525 + 1013904223;
    block[i] = (int16_t)(9000 + 200 * abs(i - BLOCK / 2) + (int)(noise >> 21));
  }
}

/* The same filter, a sample at a time. */
static int frame_is_right(void) {
  static int32_t scaled_offset, centred[TAPS - 1 + FRAME];
  int right = 1;
  for (int i = 0; i < FRAME; ++i) {
    int32_t* now = &centred[TAPS - 1 + i];
    *now = samples[i] - scaled_offset / (1 << OFFSET_SHIFT);
    scaled_offset += *now;
    int32_t sum = 0;
    for (int tap = 0; tap < TAPS; ++tap) sum += low_pass_taps[tap] * now[-tap];
    if (i % DECIMATION == 0) right &= filtered[i / DECIMATION] == sum / TAP_SUM;
  }
  memcpy(centred, centred + FRAME, (TAPS - 1) * sizeof *centred);
  return right;
}

rondo_status filter_frame(rondo_callable* callable, int* is_right, rondo_error* error) {
  static int32_t converter, offset_state, tap_state[TAPS];
  rondo_tensor views[ARGUMENT_COUNT];
  rondo_tensor_wrap(&views[SAMPLES], samples, RONDO_I16, 1, (int64_t[]){FRAME});
  rondo_tensor_wrap(&views[FILTERED], filtered, RONDO_I16, 1, (int64_t[]){FRAME / DECIMATION});
  rondo_tensor_wrap(&views[CONVERTER], &converter, RONDO_I32, 1, (int64_t[]){1});
  rondo_tensor_wrap(&views[OFFSET_STATE], &offset_state, RONDO_I32, 1, (int64_t[]){1});
  rondo_tensor_wrap(&views[TAP_STATE], tap_state, RONDO_I32, 1, (int64_t[]){TAPS});
  const rondo_arg uses[] = {{&views[SAMPLES], RONDO_OUT, 0},
                            {&views[FILTERED], RONDO_OUT, 0},
                            {&views[CONVERTER], RONDO_INOUT, 0},
                            {&views[OFFSET_STATE], RONDO_INOUT, 0},
                            {&views[TAP_STATE], RONDO_INOUT, 0}};
  const rondo_args args = {uses, NULL, ARGUMENT_COUNT, 0};
  const rondo_status status = rondo_run_prepared(callable, &args, NULL, NULL, error);
  *is_right = status == RONDO_OK && frame_is_right();
  return status;
}
