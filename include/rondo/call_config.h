/** @file
 * What one run is given, and what it reports. */
#ifndef RONDO_CALL_CONFIG_H
#define RONDO_CALL_CONFIG_H

#include <rondo/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Ring sizes; entry r is for scope depth r. Frozen. An entry of 0 falls through to
 * PTO2_RING_TASK_WINDOW, PTO2_RING_HEAP or PTO2_RING_DEP_POOL (one value or four, read when the
 * worker is created), then to rondo_default_ring_sizes, then to the linked platform's default. */
typedef struct rondo_runtime_env {
  uint64_t ring_task_window[RONDO_RING_COUNT]; /**< Tasks: a power of two, 4 to 2^26. */
  uint64_t ring_heap[RONDO_RING_COUNT];        /**< Bytes: at least 1024. */
  uint64_t ring_dep_pool[RONDO_RING_COUNT];    /**< Edges: 4 to INT32_MAX. */
} rondo_runtime_env;

/** Settings of one run. Grows. */
typedef struct rondo_call_config {
  uint32_t struct_size;          /**< sizeof(rondo_call_config). */
  uint32_t diagnostics;          /**< Bits such as RONDO_DIAGNOSTIC_SPANS. */
  rondo_runtime_env runtime_env; /**< Ring sizes. */
  uint64_t timeout_ms;           /**< Queueing included; 0: none. */
  const char* output_prefix;     /**< The folder that diagnostics go under, or NULL. */
  rondo_cancel_token* cancel;    /**< Or NULL. */
  void* run_data;                /**< Handed to this run's orchestration and kernels. */
  /** Values that only kernels see (a token's position, a step size), so that replay survives a
   * change. */
  const uint64_t* run_scalars;
  uint32_t run_scalar_count; /**< At most RONDO_MAX_SCALARS. */
  uint32_t reserved;         /**< 0. */
  /** The tasks of RONDO_DIAGNOSTIC_ARGS, such as "1-10,42,gemm"; NULL: all. */
  const char* dump_tasks;
#if UINTPTR_MAX == UINT32_MAX
  uint32_t reserved2; /**< 0. */
#endif
  /** A CUstream. The run's device work follows what it held at the call. NULL is the default
   * stream of each of the worker's devices. */
  void* stream;
#if UINTPTR_MAX == UINT32_MAX
  uint32_t reserved3; /**< 0. */
#endif
  /** Added to the priority of each of the run's tasks, so that they start before or after those of
   * the runs that it overlaps. The sum saturates. */
  int32_t priority;
  uint32_t reserved4; /**< 0. */
  /** Called once with `run_data` and the run's status when the run has ended, on the thread that
   * carried it out, and before any wait for it returns; or NULL. It is called if rondo_run_start
   * gave RONDO_OK, or if rondo_run_prepared did not refuse its arguments or its caller. It may
   * start runs and release handles, but must not wait for the worker. */
  void (*on_done)(void* run_data, rondo_status how);
#if UINTPTR_MAX == UINT32_MAX
  uint32_t reserved5; /**< 0. */
#endif
  void* done_data; /**< If not NULL, `on_done` is given this in place of `run_data`. */
#if UINTPTR_MAX == UINT32_MAX
  uint32_t reserved6; /**< 0. */
#endif
} rondo_call_config;

/** Values of rondo_run_stats.replay_miss: why the orchestration ran. */
enum {
  RONDO_MISS_NONE = 0,       /**< It did not: the run was replayed, or never began. */
  RONDO_MISS_NOT_STATIC = 1, /**< The callable lacks RONDO_CALLABLE_STATIC_GRAPH. */
  RONDO_MISS_NEW_KEY = 2,    /**< No recording has these scalars and this geometry. */
  RONDO_MISS_ALIASING = 3,   /**< The arguments lie anew among each other or captured memory. */
  RONDO_MISS_FREED = 4,      /**< The recording used memory that rondo_free has taken back. */
  RONDO_MISS_HEAP = 5,       /**< The recording does not fit this run's `ring_heap`. */
  RONDO_MISS_WAITED = 6,     /**< The orchestration calls rondo_wait, so it is not recorded. */
  RONDO_MISS_TOO_LARGE = 7,  /**< The graph outgrows `replay_cache_bytes`, or the allocator. */
  RONDO_MISS_VERIFYING = 8,  /**< The callable has RONDO_CALLABLE_VERIFY_GRAPH. */
  RONDO_MISS_FILLED = 9,     /**< The orchestration itself stores in rondo_alloc memory. */
  RONDO_MISS_PLACEMENT = 10, /**< The buffers that it used on a device have been given up. */
  RONDO_MISS_RUN_DATA = 11   /**< Views may have come from `run_data`, so it is not recorded. */
};

/** What a run did. Grows, and is filled on failure too. */
typedef struct rondo_run_stats {
  uint32_t struct_size;       /**< Set by the caller to sizeof(rondo_run_stats). */
  uint32_t replayed;          /**< 1 if a recorded graph ran in place of the orchestration. */
  uint64_t task_count;        /**< Tasks accepted; a group counts once. */
  uint64_t host_wall_ns;      /**< From the call to its end, queueing included. */
  uint64_t device_wall_ns;    /**< From the run's turn to its last task; modelled time on sim. */
  rondo_runtime_env resolved; /**< The ring sizes in force. */
  rondo_runtime_env peak;     /**< The most that each ring held at once. */
  uint32_t replay_miss;       /**< Such as RONDO_MISS_NEW_KEY. */
  uint32_t recorded;          /**< 1 if this run left a recording. */
  /** On sim, by core kind (such as RONDO_CORE_MATRIX): the share of `device_wall_ns` that those
   * cores spent in kernels, from 0 to 1. RONDO_CORE_ANY is the whole chip. Zeros onboard. */
  double utilisation[3];
  uint64_t bytes_to_devices;    /**< Copied from this process to devices. */
  uint64_t bytes_from_devices;  /**< Copied from devices to this process. */
  uint64_t device_task_count;   /**< Those of `task_count` that ran on a device. */
  uint64_t device_launch_count; /**< Launches of a `stream_fn`, or of a whole graph of them. */
} rondo_run_stats;

#ifdef __cplusplus
}
#endif

#endif
