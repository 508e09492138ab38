/** @file
 * Splitting tensors over a mesh or over cubes, and running a kernel on the pieces. See @ref meshes.
 *
 * None of these allocates. All but rondo_submit_shards may be called from any thread, and never
 * block. */
#ifndef RONDO_PLACEMENT_H
#define RONDO_PLACEMENT_H

#include <rondo/mesh.h>
#include <rondo/orch.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A box of a tensor. Frozen. Along a dim where it is empty, `origin` is the tensor's length. */
typedef struct rondo_piece {
  uint32_t ndim;                  /**< The tensor's. */
  uint32_t reserved;              /**< 0. */
  int64_t origin[RONDO_MAX_DIMS]; /**< The index of its first element in the tensor. */
  int64_t extent[RONDO_MAX_DIMS]; /**< Its shape. */
} rondo_piece;

/** A placement is the tensor dim that a mesh dim splits, or this. */
enum {
  RONDO_PLACE_REPLICATE = -1 /**< Every index of the mesh dim gets the same piece. */
};

/** The piece of a tensor of `shape` at `coordinate`, or at the asker's if that is NULL. Both
 * `placements` and `coordinate` have `count` entries, one for each mesh dim. Mesh dims apply from
 * the left, each cutting blocks of ceil(length / size), so the last pieces may be short or empty.
 * @return RONDO_OK, RONDO_INVALID_ARGUMENT, or RONDO_NOT_FOUND for an asker outside the mesh. */
RONDO_API rondo_status rondo_mesh_shard(const rondo_mesh* mesh, uint32_t ndim, const int64_t* shape,
                                        const int32_t* placements, const int64_t* coordinate,
                                        uint32_t count, rondo_piece* out, rondo_error* error);

/** The view of `piece` in the whole tensor `in`; `out` may be `in`.
 * @return RONDO_OK, or RONDO_INVALID_ARGUMENT with `out` zeroed. */
RONDO_API rondo_status rondo_shard_view(rondo_tensor* out, const rondo_tensor* in,
                                        const rondo_piece* piece, rondo_error* error);

/** Values of rondo_dp_policy.cube and rondo_dp_policy.pe. */
enum {
  RONDO_DP_REPLICATE = 0,  /**< Each gets all of it. */
  RONDO_DP_ROW_WISE = 1,   /**< Split the first dim. */
  RONDO_DP_COLUMN_WISE = 2 /**< Split the last dim. */
};

/** How a tensor is split over cubes, and then over each cube's PEs (cores). Grows; an array's
 * stride is its first `struct_size`. */
typedef struct rondo_dp_policy {
  uint32_t struct_size; /**< sizeof(rondo_dp_policy). */
  uint32_t cube;        /**< Such as RONDO_DP_ROW_WISE. */
  uint32_t pe;          /**< The same, for the piece that a cube got. */
  int32_t num_cubes;    /**< 0: as the call says. */
  int32_t num_pes;      /**< For each cube; 0: as the call says. */
  int32_t cube_start;   /**< The id of the first cube; not negative. */
} rondo_dp_policy;

/** The share of one PE. Frozen. */
typedef struct rondo_shard_spec {
  uint32_t sip;          /**< The chip. */
  uint32_t cube;         /**< From the policy's `cube_start` on. */
  uint32_t pe;           /**< Within the cube. */
  uint32_t reserved;     /**< 0. */
  uint64_t offset_bytes; /**< Its place if distinct pieces are packed in order; replicas share. */
  uint64_t nbytes;       /**< The size of the piece. */
  rondo_piece piece;     /**< For rondo_shard_view. */
} rondo_shard_spec;

/** Writes a spec for each cube and PE, cube-major, for a tensor of `shape` whose elements have
 * `itemsize` bytes. The policy's counts override `num_pe` and `num_cubes`. `*out_count`, unless
 * NULL, gets the number of specs, whether or not they fit. To learn only that, pass a NULL `out`
 * and a `capacity` of 0.
 * @return RONDO_OK or RONDO_INVALID_ARGUMENT. */
RONDO_API rondo_status rondo_resolve_dp_policy(const rondo_dp_policy* policy, uint32_t ndim,
                                               const int64_t* shape, int64_t itemsize,
                                               int32_t num_pe, int32_t num_cubes,
                                               int32_t target_sip, rondo_shard_spec* out,
                                               uint64_t capacity, uint64_t* out_count,
                                               rondo_error* error);

/** Bits of rondo_sharding.flags. */
enum {
  RONDO_SHARDS_PASS_INDEX = 1 /**< Each task gets its shard's number as one more scalar. */
};

/** How the tensors of a task are split. Grows. Exactly one of `mesh` and `policies` is set. */
typedef struct rondo_sharding {
  uint32_t struct_size; /**< sizeof(rondo_sharding). */
  uint32_t flags;       /**< RONDO_SHARDS_PASS_INDEX, or 0. */
  /** How many tensors `placements` or `policies` describes: all of the task's, or 1 to split them
   * all alike. */
  uint32_t tensor_count;
  uint32_t reserved;         /**< 0. */
  const rondo_mesh* mesh;    /**< Its ranks are children: cubes on a chip, chips on a host. */
  const int32_t* placements; /**< With `mesh`: for each tensor in turn, one for each mesh dim. */
  /** One for each tensor, all with the same counts and `cube_start`. A `num_cubes` of 0 means every
   * child from `cube_start` on, and a `num_pes` of 0 means 1. */
  const rondo_dp_policy* policies;
#if UINTPTR_MAX == UINT32_MAX
  uint32_t policies_padding; /**< Ignored. */
#endif
} rondo_sharding;

/** Submits `task` once for each shard, empty ones too, with the shard's views in place of the
 * whole tensors and the shard's child as its only target; `task` itself names no targets. The tasks
 * follow mesh order, and their ids run on from `*out_first_id`. A child that the worker lacks is
 * refused before any is submitted. It is called, blocks and fails as rondo_submit does. */
RONDO_API rondo_status rondo_submit_shards(rondo_orch* orch, const rondo_task* task,
                                           const rondo_sharding* sharding,
                                           rondo_task_id* out_first_id);

#ifdef __cplusplus
}
#endif

#endif
