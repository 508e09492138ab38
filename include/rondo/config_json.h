/** @file
 * A call config to and from JSON. The format is in @ref config_files.
 *
 * Any thread may call these, in any process locale, and they never wait for a run. */
#ifndef RONDO_CONFIG_JSON_H
#define RONDO_CONFIG_JSON_H

#include <rondo/call_config.h>
#include <rondo/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Reads `text_bytes` of UTF-8 or UTF-16 as a config, which the caller owns, may edit, and gives to
 * rondo_call_config_destroy. `name`, such as the file's path, starts each message, followed by line
 * and column; it may be NULL. On failure `*out` is NULL.
 * @return RONDO_OK, RONDO_INVALID_ARGUMENT or RONDO_OUT_OF_MEMORY. */
RONDO_API rondo_status rondo_call_config_from_json(const char* text, size_t text_bytes,
                                                   const char* name, rondo_call_config** out,
                                                   rondo_error* error);

/** Frees a config from rondo_call_config_from_json, with the text and `run_scalars` that
 * it was read with. NULL is ignored. */
RONDO_API void rondo_call_config_destroy(rondo_call_config* config);

/** Writes `config`, less `cancel` and `run_data`, to `buffer` as terminated UTF-8. `*out_length`,
 * unless NULL, gets the length without the terminator, whether or not it fits. To learn only that,
 * pass a NULL `buffer` and a `capacity_bytes` of 0.
 * @return RONDO_OK, or RONDO_INVALID_ARGUMENT, also for a buffer that is too small; the buffer then
 * holds an empty string. */
RONDO_API rondo_status rondo_call_config_to_json(const rondo_call_config* config, char* buffer,
                                                 size_t capacity_bytes, size_t* out_length,
                                                 rondo_error* error);

#ifdef __cplusplus
}
#endif

#endif
