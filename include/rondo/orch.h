/** @file
 * What an orchestration may call.
 *
 * `orch` is used by one thread at a time, and only until the orchestration returns. A kernel must
 * not use it, and gets its own from rondo_kernel_orch. Any call on it may run kernels on that
 * thread. The first refused call fails the run, and later ones return the same status, so only code
 * that touches data itself must check. */
#ifndef RONDO_ORCH_H
#define RONDO_ORCH_H

#include <rondo/call_config.h>
#include <rondo/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Sequential code that submits tasks. Non-zero fails the run with RONDO_ORCHESTRATION_FAILED, and
 * so does a C++ exception. Scopes left open end when it returns. */
typedef int32_t (*rondo_orchestration_fn)(rondo_orch* orch, const rondo_args* args,
                                          void* user_data);

/** Fails the run with a copy of `message`, unless `code` is 0, and returns `code`. */
RONDO_API int32_t rondo_orch_fail(rondo_orch* orch, int32_t code, const char* message);

/** The call config's `run_data`. */
RONDO_API void* rondo_orch_run_data(const rondo_orch* orch);

/** In a child's orchestration, its index in the group that it was submitted with; else 0. A static
 * graph may depend on it. */
RONDO_API uint32_t rondo_orch_rank(const rondo_orch* orch);

/** The size of that group; 1 outside one, and 0 for NULL. A static graph may depend on it. */
RONDO_API uint32_t rondo_orch_member_count(const rondo_orch* orch);

/** The children of the worker that runs the orchestration; 0 on a chip, and for NULL. */
RONDO_API uint32_t rondo_orch_child_count(const rondo_orch* orch);

/** Bits of rondo_task.flags. */
enum {
  /** All blocks hold a core at once. Refused if there are more blocks than cores that could run
   * them. */
  RONDO_TASK_SYNC_START = 1
};

/** A kernel with its arguments. Grows, and is copied by the call that takes it. */
typedef struct rondo_task {
  uint32_t struct_size;       /**< sizeof(rondo_task). */
  uint32_t kernel;            /**< Index into the callable's kernels. */
  rondo_args args;            /**< The views decide the inferred edges. */
  const rondo_task_id* after; /**< Explicit edges, on top of the inferred ones; 0 is skipped. */
  uint32_t after_count;       /**< Entries of `after`. */
  uint32_t block_count;       /**< SPMD width; 0 means 1. */
  uint32_t flags;             /**< RONDO_TASK_SYNC_START, or 0. */
  int32_t priority;           /**< Among ready tasks, higher starts first. */
  /** Where it may run: children; on a chip cubes, or devices if the kernel has only a `stream_fn`.
   */
  const uint32_t* targets;
  uint32_t target_count;           /**< Entries of `targets`; 0 means all children. */
  uint32_t reserved;               /**< 0. */
  const rondo_call_config* config; /**< For a child callable. */
} rondo_task;

/** Adds a task after all earlier ones that it conflicts with. Blocks, running tasks, while a ring
 * is full.
 * @return RONDO_OK, RONDO_INVALID_ARGUMENT, RONDO_STALE_TENSOR, or the run's failure. */
RONDO_API rondo_status rondo_submit(rondo_orch* orch, const rondo_task* task,
                                    rondo_task_id* out_id);

/** Flags of rondo_submit_group. */
enum {
  RONDO_GROUP_SAME_CUBE = 1 /**< All members run in one cube. */
};

/** Adds one graph node whose members start together on distinct executors, with no edges between
 * them. Each block of each member takes a core, and the group has its members' highest priority.
 * Blocks and fails as rondo_submit does; a group that no set of cores could run is refused. */
RONDO_API rondo_status rondo_submit_group(rondo_orch* orch, const rondo_task* const* members,
                                          uint32_t count, uint32_t flags, rondo_task_id* out_id);

/** Flags of rondo_scope_begin. */
enum {
  /** No inference among the scope's own tasks, only `after`. Against all other tasks, those of its
   * nested scopes included, it still holds. */
  RONDO_SCOPE_MANUAL = 1
};

/** Opens a scope, one level deeper. Does not block.
 * @return RONDO_OK, RONDO_INVALID_ARGUMENT (also past RONDO_MAX_SCOPE_DEPTH), or the run's
 * failure. */
RONDO_API rondo_status rondo_scope_begin(rondo_orch* orch, uint32_t flags);

/** Ends the innermost scope, without waiting for its tasks.
 * @return RONDO_OK, RONDO_INVALID_STATE if none is open, or the run's failure. */
RONDO_API rondo_status rondo_scope_end(rondo_orch* orch);

/** Uninitialised row-major memory from the current ring's heap. It lives until its scope has ended
 * and the last task that was given any view of it has finished. May block, running tasks, while
 * ended scopes drain.
 * @return RONDO_OK, RONDO_INVALID_ARGUMENT, RONDO_HEAP_EXHAUSTED, or the run's failure. */
RONDO_API rondo_status rondo_alloc(rondo_orch* orch, uint32_t dtype, uint32_t ndim,
                                   const int64_t* shape, rondo_tensor* out);

/** Ends the life of a rondo_alloc block before its scope does, without waiting for its tasks. Its
 * bytes stop counting against `ring_heap`, and all views of it are stale. `tensor` is any view of
 * the block, which may belong to any open scope; an empty view releases nothing.
 * @return RONDO_OK, RONDO_INVALID_ARGUMENT if rondo_alloc did not make the view's memory,
 * RONDO_STALE_TENSOR, RONDO_OUT_OF_MEMORY, or the run's failure. */
RONDO_API rondo_status rondo_release(rondo_orch* orch, const rondo_tensor* tensor);

/** Blocks, running tasks, until the orchestration itself may read (IN) or write (OUT, INOUT) the
 * view.
 * @return RONDO_OK, RONDO_INVALID_ARGUMENT, RONDO_STALE_TENSOR, or the run's failure. */
RONDO_API rondo_status rondo_wait(rondo_orch* orch, const rondo_tensor* tensor, uint32_t access);

#ifdef __cplusplus
}
#endif

#endif
