/** @file
 * Binding an orchestration and its kernels to a worker. */
#ifndef RONDO_CALLABLE_H
#define RONDO_CALLABLE_H

#include <rondo/kernel.h>
#include <rondo/orch.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Values of rondo_kernel_desc.core_kind. Onboard, every core serves every kind. */
enum {
  RONDO_CORE_ANY = 0,    /**< Any core. */
  RONDO_CORE_MATRIX = 1, /**< A matrix core. */
  RONDO_CORE_VECTOR = 2  /**< A vector core. */
};

/** Bits of rondo_kernel_desc.flags. */
enum {
  /** Call `stream_fn` in every replay, and keep its work out of device graphs: for one that takes
   * temporary memory, or enqueues different work for the same call. */
  RONDO_KERNEL_NO_CAPTURE = 1,
  /** Run its tasks only on core 0, the thread that runs the orchestration, whatever `core_kind`
   * says: for code that must stay on one thread. A task that is ready runs in the next call on
   * `orch` that returns a status, at the latest. Not with `stream_fn` or `child`. */
  RONDO_KERNEL_ON_CALLER = 2,
  /** Its scalars are the bytes of a struct whose padding may hold anything. So
   * RONDO_CALLABLE_VERIFY_GRAPH compares only the first byte of each, which padding cannot be. */
  RONDO_KERNEL_PADDED_SCALARS = 4
};

struct rondo_callable_desc;

/** A kernel. Grows; an array's stride is its first `struct_size`. At most one of `fn`,
 * `foreign_fn` (with `signature`) and `child` is set. `stream_fn` stands alone or beside one of the
 * first two, and each task then goes where it should end sooner. */
typedef struct rondo_kernel_desc {
  uint32_t struct_size;     /**< sizeof(rondo_kernel_desc). */
  uint32_t core_kind;       /**< Such as RONDO_CORE_ANY. */
  const char* name;         /**< For messages, or NULL. */
  rondo_kernel_fn fn;       /**< A kernel written for Rondo. */
  void (*foreign_fn)(void); /**< Any C function, called through libffi. */
  const char* signature;    /**< Such as "void(i32 t0.shape[0], f64 s0, f64* t0, i32 1)". */
  /** On a host or pod: runs on the next level down. Its `release` runs with its parent's. */
  const struct rondo_callable_desc* child;
  void* user_data;        /**< Must live until the callable's `release`. */
  uint64_t scratch_bytes; /**< Size of rondo_kernel_call.scratch. */
  /** On sim, the modelled time of one block, or NULL. It is asked before the kernel runs, and may
   * read `call` but not the tensors' data. Onboard never calls it. */
  uint64_t (*cost_ns)(const rondo_kernel_call* call);
#if UINTPTR_MAX == UINT32_MAX
  uint32_t cost_padding; /**< Ignored. */
#endif
  /** The kernel for a device. It runs on the host, only enqueues work on `call->stream`, and
   * returns; the task ends when that work does. Its views point into the device, and may have other
   * strides than were submitted. On sim the stream is NULL, and it is called when the modelled
   * device runs it, so it may compute directly. See @ref devices. */
  rondo_kernel_fn stream_fn;
  uint32_t flags; /**< Such as RONDO_KERNEL_NO_CAPTURE. */
#if UINTPTR_MAX != UINT32_MAX
  uint32_t reserved; /**< 0. */
#endif
} rondo_kernel_desc;

/** Bits of rondo_callable_desc.flags. */
enum {
  /** A promise that the orchestration's calls depend only on its scalars and its tensors' geometry,
   * and that it leaves every load and store of its tasks' memory to tasks. A run may then be
   * recorded and replayed. A replay does not call the orchestration, so a store of its own, such as
   * zeroing an output, would be lost. */
  RONDO_CALLABLE_STATIC_GRAPH = 1,
  /** With the above: before each replay, call the orchestration without running its tasks, and
   * check the promise. A store of its own that changes memory, or a call that differs from the
   * recording, is RONDO_ORCHESTRATION_FAILED. */
  RONDO_CALLABLE_VERIFY_GRAPH = 2,
  /** A promise that whatever a run writes, or reads and another may write, is among its arguments
   * or is its own rondo_alloc memory. Such runs are ordered only where their arguments conflict, in
   * the order of their calls, so the orchestration may be running on several threads at once. One
   * may be started from a kernel. A run of any other callable still has the worker to itself. See
   * @ref overlapping. */
  RONDO_CALLABLE_CONCURRENT = 4,
  /** A promise that nothing that the orchestration submits comes from `run_data`, though it calls
   * rondo_orch_run_data. It lets such a static graph replay whatever `run_data` is. */
  RONDO_CALLABLE_PRIVATE_RUN_DATA = 8
};

/** An orchestration and its kernels. Grows, and is copied by rondo_bind_callable. */
typedef struct rondo_callable_desc {
  uint32_t struct_size;                 /**< sizeof(rondo_callable_desc). */
  uint32_t flags;                       /**< Such as RONDO_CALLABLE_STATIC_GRAPH. */
  const char* name;                     /**< For messages, or the name to find in `library`. */
  rondo_orchestration_fn orchestration; /**< Submits the tasks. */
  const rondo_kernel_desc* kernels;     /**< `kernel_count` entries. */
  uint32_t kernel_count;                /**< Entries of `kernels`. */
  uint32_t reserved;                    /**< 0. */
  void* user_data;                      /**< Passed to `orchestration` and `release`. */
  void (*release)(void* user_data);     /**< Runs once: at unbind, or when binding fails. */
  const char* library;           /**< In place of the above: the plugin that defines `name`. */
  uint64_t replay_cache_bytes;   /**< Bound on the recordings kept; 0: 512 MiB. */
  uint32_t replay_cache_entries; /**< Bound on their number; 0: 16. */
  uint32_t reserved2;            /**< 0. */
} rondo_callable_desc;

/** Makes a callable, which the caller owns. Any thread; waits for runs only on a pod.
 * @return RONDO_OK, RONDO_INVALID_ARGUMENT, RONDO_INVALID_STATE, RONDO_NOT_FOUND,
 * RONDO_UNSUPPORTED or RONDO_OUT_OF_MEMORY. */
RONDO_API rondo_status rondo_bind_callable(rondo_worker* worker, const rondo_callable_desc* desc,
                                           rondo_callable** out, rondo_error* error);

/** Gives the callable up. Any thread, before or after the worker is destroyed; during a run, it
 * takes effect at its end. NULL is ignored. */
RONDO_API void rondo_unbind_callable(rondo_callable* callable);

#ifdef __cplusplus
}
#endif

#endif
