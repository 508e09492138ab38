/** @file
 * Limits and opaque handles that the other headers share.
 *
 * A struct marked "grows" starts with `struct_size`, which the caller sets to its `sizeof`. It
 * grows only at the end, and reads zero as the default. One marked "frozen" never changes. Unknown
 * flag bits, non-zero reserved fields and non-zero bytes past the known end are refused. Error,
 * config, options, stats and id pointers may be NULL. */
#ifndef RONDO_TYPES_H
#define RONDO_TYPES_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef RONDO_API
#if defined(_WIN32) && defined(RONDO_BUILDING_DLL)
#define RONDO_API __declspec(dllexport)
#elif defined(_WIN32) && defined(RONDO_DLL)
#define RONDO_API __declspec(dllimport)
#else
/** Marks the functions that the library exports. On Windows, a program that links a DLL may define
 * RONDO_DLL, which saves a jump in each call. */
#define RONDO_API
#endif
#endif

#define RONDO_ABI_VERSION 1 /**< Rises only if a released program would stop working. */
#define RONDO_RING_COUNT 4  /**< Scope depth d uses ring min(d, 3). */
#define RONDO_MAX_DIMS 6    /**< Dimensions of one view. */
#define RONDO_HEAP_ALIGN 64 /**< Alignment of rondo_alloc, rondo_malloc and scratch memory. */

/* A build for bare metal lowers these three, and passes its values on to whatever links it. */
#ifndef RONDO_MAX_TENSORS
#define RONDO_MAX_TENSORS 256 /**< Tensors in one rondo_args. */
#endif
#ifndef RONDO_MAX_SCALARS
#define RONDO_MAX_SCALARS 256 /**< Scalars in one rondo_args. */
#endif
#ifndef RONDO_MAX_SCOPE_DEPTH
#define RONDO_MAX_SCOPE_DEPTH 64 /**< Scopes open at once. */
#endif

typedef struct rondo_worker rondo_worker;             /**< Cores, and the rings that feed them. */
typedef struct rondo_callable rondo_callable;         /**< An orchestration and its kernels. */
typedef struct rondo_run rondo_run;                   /**< A run started without blocking. */
typedef struct rondo_orch rondo_orch;                 /**< What an orchestration submits to. */
typedef struct rondo_completion rondo_completion;     /**< The open end of a deferred task. */
typedef struct rondo_cancel_token rondo_cancel_token; /**< A switch that cancels runs. */

/** 1, 2, 3... in a run's submission order, replayed or not; 0 names no task. */
typedef uint64_t rondo_task_id;

#ifdef __cplusplus
}
#endif

#endif
