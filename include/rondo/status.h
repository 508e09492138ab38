/** @file
 * Statuses, errors, and which library is linked. */
#ifndef RONDO_STATUS_H
#define RONDO_STATUS_H

#include <rondo/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The result of a call: RONDO_OK, or the kind of failure. */
typedef int32_t rondo_status;

/** Values of rondo_status. */
enum {
  RONDO_OK = 0,                   /**< Success. */
  RONDO_INVALID_ARGUMENT = 1,     /**< Bad input; the message names it. */
  RONDO_INVALID_STATE = 2,        /**< Re-entered, inherited over fork, worker gone, no scope. */
  RONDO_NOT_FOUND = 3,            /**< A file, symbol or name does not exist. */
  RONDO_UNSUPPORTED = 4,          /**< This build or platform lacks the feature. */
  RONDO_OUT_OF_MEMORY = 5,        /**< The allocator, or the system, refused. */
  RONDO_HEAP_EXHAUSTED = 6,       /**< A ring's open scopes need more than its `ring_heap`. */
  RONDO_STALE_TENSOR = 7,         /**< The view's scope has ended, or it was freed. */
  RONDO_KERNEL_FAILED = 8,        /**< A kernel returned non-zero, or threw. */
  RONDO_ORCHESTRATION_FAILED = 9, /**< The orchestration returned non-zero, or threw. */
  RONDO_CANCELLED = 10,           /**< The run's token was triggered. */
  RONDO_TIMED_OUT = 11,           /**< The run outlasted `timeout_ms`. */
  RONDO_CHILD_LOST = 12,          /**< A child process ended. */
  RONDO_ACCESS_VIOLATION = 13,    /**< A kernel broke its declared access. */
  RONDO_IO_ERROR = 14,            /**< A file could not be read or written. */
  RONDO_PENDING = 15,             /**< From a wait or a poll: not finished yet. */
  RONDO_DEVICE_FAILED = 16        /**< A device faulted, or its driver refused a call. */
};

/** Detail of a failure. Frozen, and owned by the caller. Success resets it. */
typedef struct rondo_error {
  rondo_status status; /**< The same as the call returned. */
  int32_t user_code;   /**< What the failing kernel or orchestration returned. */
  rondo_task_id task;  /**< The task that failed or was refused, or 0. */
  char message[496];   /**< UTF-8, terminated. */
} rondo_error;

/** The constant's name, such as "RONDO_OK", as a static string. Any thread. */
RONDO_API const char* rondo_status_name(rondo_status status);

/** "onboard", "minimal" or "sim", whichever was linked, as a static string. Any thread. */
RONDO_API const char* rondo_platform_name(void);

/** The library's release, such as "0.1.0", as a static string. Any thread. */
RONDO_API const char* rondo_version(void);

#ifdef __cplusplus
}
#endif

#endif
