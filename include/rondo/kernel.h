/** @file
 * What a kernel is given, and what it may call.
 *
 * A function that takes a `call` is for the kernel that was given it, until that kernel returns. */
#ifndef RONDO_KERNEL_H
#define RONDO_KERNEL_H

#include <rondo/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/** One block of a task. Grows. The runtime owns it, and all it points to, until the kernel
 * returns. */
typedef struct rondo_kernel_call {
  uint32_t struct_size; /**< The runtime's sizeof(rondo_kernel_call). */
  uint32_t core; /**< Below the worker's core count; no two running kernels share one. It is 0 in a
                    `stream_fn`, whose calls never overlap. */
  rondo_args args;             /**< The task's arguments. */
  uint32_t block_index;        /**< Below `block_count`. */
  uint32_t block_count;        /**< The task's SPMD width. */
  void* user_data;             /**< The kernel desc's. */
  void* run_data;              /**< The call config's. */
  const uint64_t* run_scalars; /**< The call config's. */
  void* scratch;               /**< The kernel desc's `scratch_bytes`, private to this core. */
  rondo_task_id task;          /**< The task's id; in a nested task, its first ancestor's. */
  uint32_t run_scalar_count;   /**< The call config's. */
  uint32_t cube;               /**< The cube that `core` belongs to. */
  uint32_t member_index;       /**< Position in the group; 0 outside one. */
  uint32_t member_count;       /**< Size of the group; 1 outside one. */
  void* stream;                /**< A CUstream in a `stream_fn`; else NULL. */
  uint32_t device;             /**< In a `stream_fn`, its device's index in the worker; else 0. */
#if UINTPTR_MAX != UINT32_MAX
  uint32_t reserved; /**< 0. */
#endif
} rondo_kernel_call;

/** A kernel. Non-zero fails the run with RONDO_KERNEL_FAILED, and so does a C++ exception. */
typedef int32_t (*rondo_kernel_fn)(const rondo_kernel_call* call);

/** Copies `message` as the failure's text, and returns `code`:
 * `return rondo_kernel_fail(call, 3, "singular");` */
RONDO_API int32_t rondo_kernel_fail(const rondo_kernel_call* call, int32_t code,
                                    const char* message);

/** 1 once the run has failed, timed out or been cancelled: long kernels poll it. */
RONDO_API int32_t rondo_kernel_cancelled(const rondo_kernel_call* call);

/** Blocks until every block of a sync-start task or group has arrived here or returned. Once
 * one of them has called rondo_kernel_orch, it may run other kernels on this thread meanwhile.
 * @return RONDO_OK; RONDO_CANCELLED if one of them has failed; RONDO_INVALID_STATE in any other
 * kind of task. */
RONDO_API rondo_status rondo_kernel_barrier(const rondo_kernel_call* call);

/** An orchestration handle for this block, for its thread, until the kernel returns. Every call of
 * orch.h works on it. Its tasks are ordered among themselves as usual, and the result is as if each
 * ran where it was submitted. They may touch only what the kernel may, and what the handle
 * allocates. The task stays open, holding no core, until all of them have finished.
 *
 * Any call on the handle may run other kernels on this thread. One that fails returns only when the
 * handle's tasks have ended. See @ref nested.
 * @return RONDO_OK, RONDO_INVALID_ARGUMENT, RONDO_OUT_OF_MEMORY, which fails the run, or
 * RONDO_INVALID_STATE in a `stream_fn`. */
RONDO_API rondo_status rondo_kernel_orch(const rondo_kernel_call* call, rondo_orch** out);

/** Blocks, running nested tasks, until all that this block has submitted have finished, even if the
 * run has failed. It returns at once if there are none.
 * @return RONDO_OK, RONDO_INVALID_ARGUMENT, or the run's failure. */
RONDO_API rondo_status rondo_kernel_wait(const rondo_kernel_call* call);

/** Keeps the task open past the kernel's return, holding no core, until rondo_complete is called
 * once, from any thread, before or after that return. The run waits for it even when failing.
 *
 * But nobody may have been given the completion, or its thread may be stuck. So the run gives it up
 * two seconds after a timeout, a cancel, or the failure of this very call of the kernel (half a
 * second, if it threw), unless rondo_completion_cancelled has been called on it. It stays safe to
 * complete at any later time, but the task's views do not stay valid.
 * @return RONDO_OK, RONDO_INVALID_ARGUMENT, RONDO_OUT_OF_MEMORY, or RONDO_INVALID_STATE if this
 * block has deferred or is a `stream_fn`. */
RONDO_API rondo_status rondo_kernel_defer(const rondo_kernel_call* call, rondo_completion** out);

/** Tests work that a kernel has begun: RONDO_PENDING while it goes on, RONDO_OK once it is over.
 * Any other value fails the run with RONDO_KERNEL_FAILED, as its `user_code`. */
typedef rondo_status (*rondo_poll_fn)(void* context);

/** As rondo_kernel_defer, for work whose end must be asked for, as with MPI_Test. Once the kernel
 * has returned, cores call `test` when they are idle, and now and then between tasks, until it
 * returns other than RONDO_PENDING. It must not block or call the worker. A worker's tests never
 * overlap each other, and that of a RONDO_KERNEL_ON_CALLER kernel is called on the kernel's thread.
 *
 * Once the run has failed, timed out or been cancelled, the tests go on for two seconds, and then
 * the run gives the work up. No test is called once the run has ended.
 * @return as rondo_kernel_defer. */
RONDO_API rondo_status rondo_kernel_poll(const rondo_kernel_call* call, rondo_poll_fn test,
                                         void* context);

/** 1 once the run has failed, timed out or been cancelled. Any thread, until rondo_complete. After
 * a 0, the run is sure to wait for the completion. */
RONDO_API int32_t rondo_completion_cancelled(const rondo_completion* completion);

/** Ends the deferral and consumes `completion`; non-zero fails the run. Any thread. */
RONDO_API void rondo_complete(rondo_completion* completion, int32_t user_code);

#ifdef __cplusplus
}
#endif

#endif
