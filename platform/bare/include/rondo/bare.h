/** @file
 * What firmware gives the bare-metal library. See @ref bare. */
#ifndef RONDO_BARE_H
#define RONDO_BARE_H

#include <rondo/rondo.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RONDO_MAX_PROCESSORS 32 /**< Processors of one board. */

/** The machine under the library. Frozen. Any processor may call its functions, several at once. */
typedef struct rondo_board {
  /** The memory of every worker that has no allocator of its own, and of cancel tokens. What comes
   * before its first multiple of RONDO_HEAP_ALIGN is not used. */
  void* arena;
  size_t arena_bytes; /**< Its size. */
  /** A clock that never goes back, and is the same on all processors. */
  uint64_t (*now_ns)(void);
  /** Sleeps until `wake` is called or the clock reaches `deadline_ns`, which is UINT64_MAX for
   * never. It must return at once if `wake` has been called since this processor last returned from
   * it. It may return early, so a function that does nothing is right too. */
  void (*wait)(uint64_t deadline_ns);
  /** Ends the `wait` of every processor. rondo_complete calls it, so it runs in interrupt handlers
   * too. */
  void (*wake)(void);
  /** The number of the processor that calls, from 0. It may be NULL if there is only one. */
  uint32_t (*processor)(void);
  /** 0 counts as 1. Each processor but number 0 must call rondo_bare_become_core. */
  uint32_t processor_count;
} rondo_board;

/** The firmware defines this, once. If it is not valid, rondo_worker_create says why. */
extern const rondo_board rondo_bare_board;

/** Lends the calling processor to workers, as a core of one after another, and sleeps in between.
 * It may be called before or after they are made, once the program's static data is in place.
 * @return only to refuse: RONDO_INVALID_ARGUMENT if the board is not valid, and
 * RONDO_INVALID_STATE on processor 0 or one that is not below `processor_count`. */
RONDO_API rondo_status rondo_bare_become_core(rondo_error* error);

#ifdef __cplusplus
}
#endif

#endif
