/** @file
 * Layouts: sizes and strides that stand for a list of ranks. See @ref meshes.
 *
 * These functions own nothing, never block or allocate, and may be called from any thread. `out`
 * may be an input, and is left as it was on failure. Unless it says otherwise, each returns
 * RONDO_OK or RONDO_INVALID_ARGUMENT, also when a number would overflow or when `capacity`, which
 * counts elements, is too small. */
#ifndef RONDO_LAYOUT_H
#define RONDO_LAYOUT_H

#include <rondo/status.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RONDO_MAX_MODES 64 /**< Modes of one layout; also dims of one layout or mesh. */

/** Modes, each a size and a stride, grouped into dims. Its members are the sums of index times
 * stride, listed with the last mode changing fastest. Frozen, and plain data. A zeroed layout has
 * the one member 0. */
typedef struct rondo_layout {
  uint32_t dim_count;                 /**< Entries of `dim_modes`. */
  uint32_t mode_count;                /**< Entries of `sizes` and `strides`. */
  uint8_t dim_modes[RONDO_MAX_MODES]; /**< How many modes each dim takes, in order; may be 0. */
  int64_t sizes[RONDO_MAX_MODES];     /**< At least 1. */
  int64_t strides[RONDO_MAX_MODES];   /**< At least 0. */
} rondo_layout;

/** A layout of `mode_count` modes. If `dim_modes` is NULL, each is a dim of its own, and
 * `dim_count` is ignored. */
RONDO_API rondo_status rondo_layout_make(rondo_layout* out, uint32_t mode_count,
                                         const int64_t* sizes, const int64_t* strides,
                                         uint32_t dim_count, const uint8_t* dim_modes,
                                         rondo_error* error);

/** The number of members, or 0 if the layout is not valid. */
RONDO_API int64_t rondo_layout_size(const rondo_layout* layout);

/** 1 if both are valid, and have the same members in the same order dim by dim; else 0. */
RONDO_API int32_t rondo_layout_equal(const rondo_layout* a, const rondo_layout* b);

/** The same for equal layouts, in every process; 0 if the layout is not valid. */
RONDO_API uint64_t rondo_layout_hash(const rondo_layout* layout);

/** Writes the rondo_layout_size() members. */
RONDO_API rondo_status rondo_layout_ranks(const rondo_layout* layout, int64_t* out,
                                          uint64_t capacity, rondo_error* error);

/** Sets `*out` to 1 if, in order of stride, each mode starts at or past the size times stride of
 * the one before, so that no member repeats; else to 0. */
RONDO_API rondo_status rondo_layout_check_non_overlap(const rondo_layout* layout, int32_t* out,
                                                      rondo_error* error);

/** The shortest layout with the same list of members. Each of its modes is a dim. */
RONDO_API rondo_status rondo_layout_coalesce(rondo_layout* out, const rondo_layout* layout,
                                             rondo_error* error);

/** The ascending offsets at which copies of `layout` cover 0 to `world` - 1 exactly once. Refused
 * unless, in order of stride, each mode's size times stride divides the next stride, and the last
 * divides `world`. */
RONDO_API rondo_status rondo_layout_complement(rondo_layout* out, const rondo_layout* layout,
                                               int64_t world, rondo_error* error);

/** For each member i of `inner`, member number i of `outer`; it has the dims of `inner`. Refused if
 * `inner` points past the end of `outer`, or its modes do not divide evenly into those of `outer`.
 */
RONDO_API rondo_status rondo_layout_compose(rondo_layout* out, const rondo_layout* outer,
                                            const rondo_layout* inner, rondo_error* error);

/** Writes `world` ranks: the members shifted by each offset of the complement in turn. Refused as
 * rondo_layout_complement is. */
RONDO_API rondo_status rondo_layout_global_ranks(const rondo_layout* layout, int64_t world,
                                                 int64_t* out, uint64_t capacity,
                                                 rondo_error* error);

/** The same with `table_count` as the world, and `table[i]` in place of each rank i. Here `out`
 * must not overlap `table`. */
RONDO_API rondo_status rondo_layout_remap(const rondo_layout* layout, const int64_t* table,
                                          int64_t table_count, int64_t* out, uint64_t capacity,
                                          rondo_error* error);

/** Bytes that hold the JSON of any layout, with its terminator. */
#define RONDO_LAYOUT_JSON_BYTES 4096

/** Writes terminated text such as `{"version": 1, "sizes": [[2, 2], 3], "strides": [[12, 1], 4]}`.
 * Plugins cannot call it. */
RONDO_API rondo_status rondo_layout_to_json(const rondo_layout* layout, char* buffer,
                                            size_t capacity_bytes, rondo_error* error);

/** Reads `text_bytes` of such text, in UTF-8 or UTF-16. It allocates while it does, so it can also
 * return RONDO_OUT_OF_MEMORY. Plugins cannot call it. */
RONDO_API rondo_status rondo_layout_from_json(rondo_layout* out, const char* text,
                                              size_t text_bytes, rondo_error* error);

#ifdef __cplusplus
}
#endif

#endif
