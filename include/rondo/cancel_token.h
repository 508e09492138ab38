/** @file
 * Cancelling runs from another thread or a signal handler. */
#ifndef RONDO_CANCEL_TOKEN_H
#define RONDO_CANCEL_TOKEN_H

#include <rondo/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Makes a token, which the caller owns. Once triggered it stays so, and cancels the runs that
 * name it: queued, running or yet to come. Any thread.
 * @return RONDO_OK, RONDO_INVALID_ARGUMENT or RONDO_OUT_OF_MEMORY. */
RONDO_API rondo_status rondo_cancel_token_create(rondo_cancel_token** out);

/** Triggers the token without blocking. Any thread, and safe in a signal handler. A second
 * trigger lets a host kill a stuck child that holds resident tensors; see @ref hosts. */
RONDO_API void rondo_cancel_token_trigger(rondo_cancel_token* token);

/** Gives the token up; runs that name it keep it until they end. Any thread. NULL is ignored. */
RONDO_API void rondo_cancel_token_destroy(rondo_cancel_token* token);

#ifdef __cplusplus
}
#endif

#endif
