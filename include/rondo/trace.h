/** @file
 * Diagnostics: what a run can write, where its spans go, and spans of the caller's own. The formats
 * are in @ref diagnostics.
 *
 * Any thread may call these. In the minimal library, those with a status are RONDO_UNSUPPORTED. */
#ifndef RONDO_TRACE_H
#define RONDO_TRACE_H

#include <rondo/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Bits of rondo_call_config.diagnostics. */
enum {
  RONDO_DIAGNOSTIC_SPANS = 1,    /**< A line in the log for each stage of the run. */
  RONDO_DIAGNOSTIC_SWIMLANE = 2, /**< A timeline with a lane for each core. */
  RONDO_DIAGNOSTIC_DEPS = 4,     /**< All tasks and edges. */
  RONDO_DIAGNOSTIC_SCOPES = 8,   /**< Ring use and time blocked, by scope and ring. */
  RONDO_DIAGNOSTIC_ARGS = 16     /**< The arguments of the tasks in `dump_tasks`. */
};

/** Takes one span. `line` lasts for the call, and has `length` bytes, the last a newline, and then
 * a terminator. Calls never overlap, and come on the threads that run or emit. It must not run a
 * callable. */
typedef void (*rondo_log_fn)(const char* line, size_t length, void* user_data);

/** Sends the whole process's spans to `log`, or to stderr again if that is NULL. Blocks while the
 * former callback is in a call, and then runs its `release`. This `release`, unless NULL, runs once
 * in turn: when the callback is replaced, or at once if this call fails.
 * @return RONDO_OK, or RONDO_INVALID_STATE from inside the callback. */
RONDO_API rondo_status rondo_log_set_callback(rondo_log_fn log, void* user_data,
                                              void (*release)(void* user_data));

/** A `key=value` at the end of a span's line. Frozen. */
typedef struct rondo_span_attribute {
  const char* key;   /**< Not empty, and none of the line's own, such as "ts" or "clk". */
  const char* value; /**< Any text. */
} rondo_span_attribute;

/** A span of the caller's. It is logged as `ext.<producer>.<name>`. Grows. */
typedef struct rondo_span {
  uint32_t struct_size;                   /**< sizeof(rondo_span). */
  uint32_t depth;                         /**< How many of the caller's spans it lies within. */
  uint64_t start_ns;                      /**< From rondo_span_now_ns. */
  uint64_t duration_ns;                   /**< Its length. */
  const char* producer;                   /**< Not empty. A dot in it is percent-encoded. */
  const char* name;                       /**< Not empty; it may have dots. */
  const rondo_span_attribute* attributes; /**< `attribute_count` entries. */
  uint32_t attribute_count;               /**< Entries of `attributes`. */
  uint32_t reserved;                      /**< 0. */
} rondo_span;

/** The monotonic clock that spans are timed by. Does not block. */
RONDO_API uint64_t rondo_span_now_ns(void);

/** Logs the span now, whatever diagnostics are on, and keeps nothing of it. Blocks as the log does.
 * @return RONDO_OK; RONDO_INVALID_ARGUMENT, also if the line would pass 4096 bytes;
 * RONDO_INVALID_STATE from inside the log callback; or RONDO_IO_ERROR. */
RONDO_API rondo_status rondo_span_emit(const rondo_span* span, rondo_error* error);

/** The name of the span that the key "host", "device", "orch" or "sched" stands for, as a static
 * string. NULL for any other key, and in the minimal library. */
RONDO_API const char* rondo_span_name(const char* key);

#ifdef __cplusplus
}
#endif

#endif
