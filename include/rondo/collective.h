/** @file
 * Collectives: tasks that combine or exchange the tensors of several members. See @ref collectives.
 */
#ifndef RONDO_COLLECTIVE_H
#define RONDO_COLLECTIVE_H

#include <rondo/mesh.h>
#include <rondo/orch.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The most members in one group of a collective. */
#define RONDO_MAX_COLLECTIVE_MEMBERS 128

/** Values of rondo_collective.kind. Tensors are cut and joined along `tensor_dim`. */
enum {
  RONDO_ALL_REDUCE = 1,     /**< Each output is the reduction of the inputs. */
  RONDO_ALL_GATHER = 2,     /**< Each output is the inputs, joined. */
  RONDO_REDUCE_SCATTER = 3, /**< The outputs, joined, are the reduction of the inputs. */
  RONDO_BROADCAST = 4,      /**< Each output is the input of `root`; other inputs are ignored. */
  RONDO_ALL_TO_ALL = 5      /**< Output j is piece j of each input, joined. */
};

/** Values of rondo_collective.reduction, for any dtype that tensor.h names. Complex numbers have
 * no minimum or maximum. Booleans add as "or", and multiply as "and". */
enum {
  RONDO_REDUCE_SUM = 0,     /**< Integers wrap. */
  RONDO_REDUCE_PRODUCT = 1, /**< Integers wrap. */
  RONDO_REDUCE_MIN = 2,     /**< With a NaN, the result is NaN. */
  RONDO_REDUCE_MAX = 3      /**< With a NaN, the result is NaN. */
};

/** One collective in each group of a mesh's dim. Grows, and is read before the call returns. */
typedef struct rondo_collective {
  uint32_t struct_size; /**< sizeof(rondo_collective). */
  uint32_t kind;        /**< Such as RONDO_ALL_REDUCE. */
  /** Whose ranks are children. NULL: all members are one group, and member i is on child i. A
   * member with resident tensors is on their child, which must agree with the mesh. */
  const rondo_mesh* mesh;
  const char* mesh_dim; /**< The dim to group along; NULL: the whole mesh is one group. */
  /** One for each member, in the order of rondo_mesh_ranks. An output may be its member's input, or
   * for a gather or scatter have it in its own place; it may overlap nothing else in its group. */
  const rondo_tensor* inputs;
  const rondo_tensor* outputs; /**< Likewise. */
  /** For RONDO_ALL_TO_ALL: each member's lengths of pieces, as many as its group has members. NULL
   * cuts as rondo_mesh_shard does. */
  const int64_t* splits;
#if UINTPTR_MAX == UINT32_MAX
  uint32_t splits_padding; /**< Ignored. */
#endif
  uint32_t
      member_count;    /**< Entries of `inputs` and `outputs`: the size of `mesh`, if it is set. */
  uint32_t tensor_dim; /**< The tensors' dim to cut and join along. */
  uint32_t reduction;  /**< Such as RONDO_REDUCE_SUM. */
  uint32_t root;       /**< For RONDO_BROADCAST: an index within each group. */
  int32_t priority;    /**< Of its tasks. */
  uint32_t flags;      /**< 0. */
} rondo_collective;

/** Adds the collective as one or more tasks, which their tensors order like any others, even in
 * a manual scope. Reductions go in member order. Blocks and fails as rondo_submit does; a dtype
 * that cannot be reduced is RONDO_UNSUPPORTED. */
RONDO_API rondo_status rondo_submit_collective(rondo_orch* orch,
                                               const rondo_collective* collective);

#ifdef __cplusplus
}
#endif

#endif
