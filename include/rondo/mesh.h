/** @file
 * Device meshes: ranks arranged along named dims. See @ref meshes.
 *
 * A mesh never changes, except that its root remembers flattened dims. Any thread may call these,
 * and none blocks. Only those that give a new mesh allocate, so make meshes before a run and call
 * the rest from anywhere. The caller owns each new mesh, and may destroy them in any order; on
 * failure `*out` is NULL. `capacity` counts elements. */
#ifndef RONDO_MESH_H
#define RONDO_MESH_H

#include <rondo/layout.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rondo_mesh rondo_mesh; /**< Named dims over a table of ranks. */

/** A root mesh. Grows, and is copied by rondo_mesh_create. */
typedef struct rondo_mesh_desc {
  uint32_t struct_size; /**< sizeof(rondo_mesh_desc). */
  uint32_t dim_count;   /**< 1 to RONDO_MAX_MODES. */
  /** Who is asking: slices pass through this rank. If the mesh lacks it, they pass through the
   * first. */
  int64_t rank;
  int64_t rank_count;       /**< Entries of `ranks`: the product of `shape`, or 0 without them. */
  const int64_t* shape;     /**< `dim_count` sizes, each at least 1. */
  const char* const* names; /**< `dim_count` distinct names, none empty. */
  const int64_t* ranks;     /**< Distinct and not negative, last dim fastest; NULL: 0, 1, 2... */
#if UINTPTR_MAX == UINT32_MAX
  uint32_t ranks_padding; /**< Ignored. */
#endif
} rondo_mesh_desc;

/** Makes a root mesh. Without a table of ranks, its cost does not depend on its size.
 * @return RONDO_OK, RONDO_INVALID_ARGUMENT or RONDO_OUT_OF_MEMORY. */
RONDO_API rondo_status rondo_mesh_create(const rondo_mesh_desc* desc, rondo_mesh** out,
                                         rondo_error* error);

/** Gives the mesh up. NULL is ignored. */
RONDO_API void rondo_mesh_destroy(rondo_mesh* mesh);

/** Keeps the named dims, in the order given, and fixes the others at the asker's index. A root also
 * offers the dims that it remembers.
 * @return RONDO_OK; RONDO_NOT_FOUND for an unknown name; RONDO_INVALID_ARGUMENT, also for dims that
 * repeat or overlap; or RONDO_OUT_OF_MEMORY. The message lists the valid names. */
RONDO_API rondo_status rondo_mesh_slice(const rondo_mesh* mesh, const char* const* names,
                                        uint32_t count, rondo_mesh** out, rondo_error* error);

/** Merges all dims into one, the first slowest, which the root remembers. A NULL `name` joins the
 * dims' names with '_'. Repeating a flatten is fine, and so is naming a lone dim after itself.
 * @return RONDO_OK; RONDO_INVALID_ARGUMENT, also for the name of a root dim or of a different
 * flatten; or RONDO_OUT_OF_MEMORY. */
RONDO_API rondo_status rondo_mesh_flatten(const rondo_mesh* mesh, const char* name,
                                          rondo_mesh** out, rondo_error* error);

/** Splits dim number `dim` in place into `count` dims, the first slowest.
 * @return RONDO_OK; RONDO_INVALID_ARGUMENT, also for sizes with the wrong product or that
 * rondo_layout_compose refuses; or RONDO_OUT_OF_MEMORY. */
RONDO_API rondo_status rondo_mesh_unflatten(const rondo_mesh* mesh, uint32_t dim,
                                            const int64_t* sizes, const char* const* names,
                                            uint32_t count, rondo_mesh** out, rondo_error* error);

/** The mesh that this one was made from in the first place, with the same asker.
 * @return RONDO_OK, RONDO_INVALID_ARGUMENT or RONDO_OUT_OF_MEMORY. */
RONDO_API rondo_status rondo_mesh_root(const rondo_mesh* mesh, rondo_mesh** out,
                                       rondo_error* error);

/** The same dims through another rank of the root, which becomes the asker.
 * @return RONDO_OK, RONDO_NOT_FOUND, RONDO_INVALID_ARGUMENT or RONDO_OUT_OF_MEMORY. */
RONDO_API rondo_status rondo_mesh_for_rank(const rondo_mesh* mesh, int64_t rank, rondo_mesh** out,
                                           rondo_error* error);

/** The rank that is asking; -1 for NULL. */
RONDO_API int64_t rondo_mesh_asker(const rondo_mesh* mesh);

/** The number of ranks; 0 for NULL. */
RONDO_API int64_t rondo_mesh_size(const rondo_mesh* mesh);

/** The number of dims; 0 for NULL. */
RONDO_API uint32_t rondo_mesh_dim_count(const rondo_mesh* mesh);

/** The size of a dim; 0 if there is no such dim. */
RONDO_API int64_t rondo_mesh_dim_size(const rondo_mesh* mesh, uint32_t dim);

/** The name of a dim, which lasts as long as the mesh; NULL if there is no such dim. */
RONDO_API const char* rondo_mesh_dim_name(const rondo_mesh* mesh, uint32_t dim);

/** The number of the dim called `name`.
 * @return RONDO_OK, RONDO_NOT_FOUND with a list of the names, or RONDO_INVALID_ARGUMENT. */
RONDO_API rondo_status rondo_mesh_find_dim(const rondo_mesh* mesh, const char* name,
                                           uint32_t* out_dim, rondo_error* error);

/** The mesh's dims, each coalesced. Its members are distances in the root's table, not ranks.
 * @return RONDO_OK or RONDO_INVALID_ARGUMENT. */
RONDO_API rondo_status rondo_mesh_layout(const rondo_mesh* mesh, rondo_layout* out,
                                         rondo_error* error);

/** Rank number `index`, counted with the last dim fastest; -1 if there is none. */
RONDO_API int64_t rondo_mesh_rank_at(const rondo_mesh* mesh, int64_t index);

/** Writes all rondo_mesh_size() ranks in that order.
 * @return RONDO_OK or RONDO_INVALID_ARGUMENT. */
RONDO_API rondo_status rondo_mesh_ranks(const rondo_mesh* mesh, int64_t* out, uint64_t capacity,
                                        rondo_error* error);

/** Writes the index of `rank` along each dim.
 * @return RONDO_OK, RONDO_NOT_FOUND if the mesh lacks it, or RONDO_INVALID_ARGUMENT. */
RONDO_API rondo_status rondo_mesh_coordinate(const rondo_mesh* mesh, int64_t rank, int64_t* out,
                                             uint64_t capacity, rondo_error* error);

/** Writes the rondo_mesh_dim_size() ranks of the line along `dim` through `rank`, in mesh order.
 * @return as rondo_mesh_coordinate. */
RONDO_API rondo_status rondo_mesh_group(const rondo_mesh* mesh, uint32_t dim, int64_t rank,
                                        int64_t* out, uint64_t capacity, rondo_error* error);

/** The rank at index `member` of line number `group` along `dim`; -1 if there is none. There are
 * rondo_mesh_size() / rondo_mesh_dim_size() such lines, in the order of the other dims. */
RONDO_API int64_t rondo_mesh_group_member(const rondo_mesh* mesh, uint32_t dim, int64_t group,
                                          int64_t member);

#ifdef __cplusplus
}
#endif

#endif
