/** @file
 * Running a callable.
 *
 * Any thread may call these. Runs on one worker take turns, in the order of their calls, except
 * that those of concurrent callables overlap (see @ref overlapping). Only such a run may be started
 * from that worker's own kernel or orchestration: any other is RONDO_INVALID_STATE there, as is one
 * on a worker that is gone. NULL `args` means none. */
#ifndef RONDO_RUN_H
#define RONDO_RUN_H

#include <rondo/call_config.h>
#include <rondo/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Sizes the rings for `config` now, so that the first run is already warm. Blocks for its turn.
 * @return RONDO_OK, RONDO_INVALID_ARGUMENT, RONDO_INVALID_STATE or RONDO_OUT_OF_MEMORY. */
RONDO_API rondo_status rondo_prewarm(rondo_callable* callable, const rondo_call_config* config,
                                     rondo_error* error);

/** Runs the orchestration on the calling thread, and returns when no task can touch memory again.
 * After a failure the outputs are unspecified, and the worker is as good as new.
 * @return RONDO_OK, or the first refusal, failure, cancellation or timeout. */
RONDO_API rondo_status rondo_run_prepared(rondo_callable* callable, const rondo_args* args,
                                          const rondo_call_config* config, rondo_run_stats* stats,
                                          rondo_error* error);

/** The same without blocking: the worker's own thread runs the orchestration. On a chip of one
 * core, the run proceeds inside the next call that waits for it. The caller owns `*out`, and keeps
 * the tensors' memory alive until the run has ended.
 * @return RONDO_OK, RONDO_INVALID_ARGUMENT, RONDO_INVALID_STATE or RONDO_OUT_OF_MEMORY. */
RONDO_API rondo_status rondo_run_start(rondo_callable* callable, const rondo_args* args,
                                       const rondo_call_config* config, rondo_run** out,
                                       rondo_error* error);

/** Blocks until the run ends or `patience_ns` has passed; 0 polls, and UINT64_MAX never gives up.
 * On a chip of one core it carries the run out, however long that takes. It may be repeated.
 * @return RONDO_PENDING, the run's status, or RONDO_INVALID_STATE if it waits for the caller, or
 * seems to (see @ref concepts). From inside a run, only one that it has started can be waited for.
 */
RONDO_API rondo_status rondo_run_wait(rondo_run* run, uint64_t patience_ns, rondo_run_stats* stats,
                                      rondo_error* error);

/** Waits for the run to end, and gives the handle up, before or after the worker is destroyed.
 * Where the run waits for the caller, it lets the run go on. NULL is ignored. */
RONDO_API void rondo_run_release(rondo_run* run);

#ifdef __cplusplus
}
#endif

#endif
