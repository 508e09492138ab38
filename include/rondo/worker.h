/** @file
 * Workers, their cores, and memory that lasts across runs.
 *
 * Any thread may call these. In a forked child, an inherited worker answers RONDO_INVALID_STATE and
 * can be destroyed. */
#ifndef RONDO_WORKER_H
#define RONDO_WORKER_H

#include <rondo/call_config.h>
#include <rondo/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Values of rondo_worker_options.level: what the worker's executors are. */
enum {
  RONDO_LEVEL_CHIP = 0, /**< Cores. */
  RONDO_LEVEL_HOST = 1, /**< Chip workers, one process each. */
  RONDO_LEVEL_POD = 2   /**< Host workers, one MPI rank each. */
};

/** Bits of rondo_worker_options.flags. */
enum {
  RONDO_WORKER_FORK = 1, /**< A host's children are forked at the first run, not spawned. */
  RONDO_WORKER_PIN = 2,  /**< Pin the worker's own threads, where the system allows it. */
  /** Send every task through the scheduler, however cheap its kernel has been. */
  RONDO_WORKER_NO_INLINE = 4
};

/** A source of memory. Frozen. It is called from whichever threads call into the worker, and must
 * last until the worker and its callables and runs have all been given up. */
typedef struct rondo_allocator {
  /** Returns memory, which need not be zeroed, or NULL. */
  void* (*allocate)(void* context, size_t bytes, size_t alignment);
  /** Takes back a block, with the size that was asked for. */
  void (*deallocate)(void* context, void* memory, size_t bytes);
  void* context; /**< Passed to both. */
} rondo_allocator;

/** Settings of a worker. Grows. */
typedef struct rondo_worker_options {
  uint32_t struct_size; /**< sizeof(rondo_worker_options). */
  uint32_t level;       /**< Such as RONDO_LEVEL_CHIP. */
  /** Per chip, the calling thread included, at most 4096. 0: the variable RONDO_CORES, or else what
   * the process may use. */
  uint32_t core_count;
  /** A host's chips, or those of each host in a pod; 0: one for each shared cache. */
  uint32_t child_count;
  uint32_t flags;                   /**< Such as RONDO_WORKER_PIN. */
  uint32_t reserved;                /**< 0. */
  const char* platform_options;     /**< A JSON object for the linked platform, or NULL. */
  const rondo_allocator* allocator; /**< The source of all the worker's memory, or NULL. */
  uint32_t cube_count; /**< Split the cores evenly into this many cubes; 0: by shared cache. */
  /** A pod's MPI communicator, as MPI_Comm_c2f gives it; 0: MPI_COMM_WORLD. */
  int32_t communicator;
  /** A chip's accelerators; 0: none, and no driver is loaded. Above a chip, each host deals its
   * accelerators out evenly to its children, so the count is a multiple of theirs. */
  uint32_t device_count;
  uint32_t reserved2;      /**< 0. */
  const uint32_t* devices; /**< Their ordinals, or NULL for 0, 1, ... */
#if UINTPTR_MAX == UINT32_MAX
  uint32_t reserved3; /**< 0. */
#endif
  /** The most memory that Rondo takes on each device for copies of views; 0: nine tenths of what
   * is free when the worker is made. It is taken only as runs need it. */
  uint64_t device_cache_bytes;
  /** The stack of each thread that the worker starts, at least 64 KiB. 0: as much as the main
   * thread may have, up to 1 GiB (16 MiB on 32-bit targets). Core 0 is the caller's own thread. */
  uint64_t stack_bytes;
  /** For each of `core_count` cores, the processor that it is pinned to; or NULL. The caller moves
   * to the first for the length of a run. Only a chip takes it, and sim ignores it. */
  const uint32_t* processors;
  /** Called on each thread that the worker starts in this process to run kernels: first with
   * `starting` 1, and last with 0. It must not call the worker. Or NULL. See @ref threads. */
  void (*on_thread)(void* context, uint32_t core, int32_t starting);
  void* thread_context; /**< Passed to `on_thread`, until the worker has been destroyed. */
#if UINTPTR_MAX == UINT32_MAX
  uint32_t reserved4; /**< 0. */
#endif
  /** The most runs of concurrent callables that are in progress at once, at most 1024; more wait.
   * Each has rings of its own, which are reserved when they are first needed. 0: 16. A run that is
   * started from inside another does not count. See @ref overlapping. */
  uint32_t run_count;
  uint32_t reserved5; /**< 0. */
} rondo_worker_options;

/** Makes a worker, which the caller owns, and starts its threads and children. Every rank of a pod
 * calls it, and all get the same status. See @ref hosts and @ref pods.
 * @return RONDO_OK, RONDO_INVALID_ARGUMENT (also for a malformed PTO2_RING_* variable),
 * RONDO_UNSUPPORTED or RONDO_OUT_OF_MEMORY; above a chip, also RONDO_NOT_FOUND, RONDO_CHILD_LOST or
 * RONDO_INVALID_STATE; with devices, also what rondo_device_describe does, and
 * RONDO_INVALID_ARGUMENT for an ordinal past the last. */
RONDO_API rondo_status rondo_worker_create(const rondo_worker_options* options, rondo_worker** out,
                                           rondo_error* error);

/** Waits for runs in progress or queued, joins every thread, and frees what rondo_malloc gave. NULL
 * is ignored.
 * @return RONDO_OK, or RONDO_INVALID_STATE from inside one of those runs and for a wait that might
 * never end (see @ref concepts); the worker then goes on. */
RONDO_API rondo_status rondo_worker_destroy(rondo_worker* worker);

/** Blocks until the runs that were started before this call have ended, or `patience_ns` has
 * passed; 0 polls, and UINT64_MAX never gives up. On a chip of one core it carries them out,
 * however long that takes. Their statuses stay with their handles.
 * @return RONDO_OK, RONDO_PENDING, RONDO_INVALID_ARGUMENT, or RONDO_INVALID_STATE from inside one
 * of the worker's runs and for a wait that might never end (see @ref concepts). */
RONDO_API rondo_status rondo_worker_wait(rondo_worker* worker, uint64_t patience_ns,
                                         rondo_error* error);

/** Gives back the memory of the rings that no run is using, without waiting for runs. The next run
 * that needs them reserves them anew. Recordings and rondo_malloc blocks are kept. On a host or pod
 * it trims this process alone.
 * @return RONDO_OK, RONDO_INVALID_ARGUMENT or RONDO_INVALID_STATE. */
RONDO_API rondo_status rondo_worker_trim(rondo_worker* worker, rondo_error* error);

/** A host's chips or a pod's ranks; 0 for a chip, and for NULL. */
RONDO_API uint32_t rondo_worker_child_count(const rondo_worker* worker);

/** A chip's accelerators; 0 for a host or pod, whose chips have them, and for NULL. */
RONDO_API uint32_t rondo_worker_device_count(const rondo_worker* worker);

/** This process's rank in a pod; 0 for any other worker, and for NULL. Only rank 0 binds, runs and
 * allocates. */
RONDO_API uint32_t rondo_worker_rank(const rondo_worker* worker);

/** On a pod's other ranks, runs what rank 0 sends until that destroys its worker. Destroying the
 * worker there does the same first. One thread may call it.
 * @return RONDO_OK, RONDO_INVALID_ARGUMENT, or RONDO_INVALID_STATE on rank 0. */
RONDO_API rondo_status rondo_worker_serve(rondo_worker* worker, rondo_error* error);

/** The number of cores, the caller's (core 0) included; 0 for NULL. */
RONDO_API uint32_t rondo_worker_core_count(const rondo_worker* worker);

/** The number of cubes; 0 for NULL. */
RONDO_API uint32_t rondo_worker_cube_count(const rondo_worker* worker);

/** The cores of a cube, which are consecutive. Either output may be NULL.
 * @return RONDO_OK or RONDO_INVALID_ARGUMENT. */
RONDO_API rondo_status rondo_worker_cube_cores(const rondo_worker* worker, uint32_t cube,
                                               uint32_t* first_core, uint32_t* core_count);

/** The ring sizes that a run under `config` would get. Does not block or allocate.
 * @return RONDO_OK, or RONDO_INVALID_ARGUMENT as the run would. */
RONDO_API rondo_status rondo_worker_resolve_rings(const rondo_worker* worker,
                                                  const rondo_call_config* config,
                                                  rondo_runtime_env* out, rondo_error* error);

/** Uninitialised row-major memory that lasts until rondo_free or the worker's end. Does not wait
 * for runs. On a chip, space n > 0 is the memory of device n - 1. Above a chip it is resident in
 * child n - 1: only that child's tasks, collectives and rondo_copy may touch it, and it turns stale
 * if the child is lost.
 * @return RONDO_OK, RONDO_INVALID_ARGUMENT, RONDO_INVALID_STATE or RONDO_OUT_OF_MEMORY. */
RONDO_API rondo_status rondo_malloc(rondo_worker* worker, uint32_t space, uint32_t dtype,
                                    uint32_t ndim, const int64_t* shape, rondo_tensor* out,
                                    rondo_error* error);

/** Copies between views of one shape and dtype, which may be strided and may overlap. It is over
 * on return. An orchestration's copy first does as rondo_wait on both views, so its run is not
 * recorded; a kernel's waits for nothing; any other waits for the runs started before it.
 * @return as rondo_malloc, RONDO_STALE_TENSOR, RONDO_CHILD_LOST or RONDO_DEVICE_FAILED; the run's
 * failure, in an orchestration; RONDO_INVALID_STATE for a pod's resident tensor from inside a run,
 * and for a wait that might never end (see @ref concepts). */
RONDO_API rondo_status rondo_copy(rondo_worker* worker, const rondo_tensor* to,
                                  const rondo_tensor* from, rondo_error* error);

/** Frees the rondo_malloc block that `tensor` views, once the runs started before have ended. All
 * views of it are then stale. From an `on_done`, or where that wait might never end (see
 * @ref concepts), it returns, and the block is freed when those runs have ended; in the minimal
 * library, once no run is left. No later run may use it.
 * @return RONDO_OK, RONDO_INVALID_ARGUMENT, RONDO_STALE_TENSOR, or RONDO_INVALID_STATE from inside
 * a run. */
RONDO_API rondo_status rondo_free(rondo_worker* worker, const rondo_tensor* tensor,
                                  rondo_error* error);

#ifdef __cplusplus
}
#endif

#endif
