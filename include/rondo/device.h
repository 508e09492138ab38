/** @file
 * The accelerators of this machine. See @ref devices. */
#ifndef RONDO_DEVICE_H
#define RONDO_DEVICE_H

#include <rondo/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/** An accelerator. Grows. */
typedef struct rondo_device_info {
  uint32_t struct_size;          /**< Set by the caller to sizeof(rondo_device_info). */
  uint32_t multiprocessor_count; /**< 0 on sim. */
  uint64_t memory_bytes;         /**< All that it has, free or not. */
  char name[256];                /**< UTF-8, terminated. */
} rondo_device_info;

/** Describes the accelerator with this ordinal; ordinals count from 0. It loads the driver, which
 * then stays. Any thread.
 * @return RONDO_OK; RONDO_NOT_FOUND if there is no driver or no such device; RONDO_UNSUPPORTED if
 * the driver is too old or this build has no devices; RONDO_DEVICE_FAILED or
 * RONDO_INVALID_ARGUMENT. */
RONDO_API rondo_status rondo_device_describe(uint32_t ordinal, rondo_device_info* out,
                                             rondo_error* error);

#ifdef __cplusplus
}
#endif

#endif
