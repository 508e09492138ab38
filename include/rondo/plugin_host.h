/** @file
 * Plugins as their host sees them: the function table, identities, and what a file holds.
 *
 * To run a plugin's callable, give its path as rondo_callable_desc.library. To write one, see
 * plugin.h. */
#ifndef RONDO_PLUGIN_HOST_H
#define RONDO_PLUGIN_HOST_H

#include <rondo/callable.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rondo_api rondo_api;       /**< The function table, which api.h defines. */
typedef struct rondo_plugin rondo_plugin; /**< A plugin, loaded to be looked at. */

/** The type of `rondo_plugin_v1`, which a plugin exports. It is called once a bind, from the
 * binding thread, and `*out` must last until that bind returns.
 * @return RONDO_OK, RONDO_NOT_FOUND for an unknown name, or RONDO_UNSUPPORTED if `api` is too
 * old. */
typedef rondo_status (*rondo_plugin_fn)(const rondo_api* api, const char* name,
                                        const rondo_callable_desc** out);

/** The library's static function table, or NULL if `abi_version` is newer than the library. Any
 * thread. */
RONDO_API const rondo_api* rondo_get_api(uint32_t abi_version);

/** A number that is the same in every process and on every platform: a hash of the callable's name
 * and, if it came from a plugin, of that plugin's build id. 0 only for NULL. Any thread. */
RONDO_API uint64_t rondo_callable_identity(const rondo_callable* callable);

/** Loads a plugin, found as rondo_callable_desc.library is, and so runs its initialisers. The
 * caller owns `*out`. `flags` is 0. Any thread; blocks on the file system.
 * @return RONDO_OK, RONDO_INVALID_ARGUMENT, RONDO_NOT_FOUND, RONDO_UNSUPPORTED, RONDO_IO_ERROR or
 * RONDO_OUT_OF_MEMORY. */
RONDO_API rondo_status rondo_plugin_open(const char* path, uint32_t flags, rondo_plugin** out,
                                         rondo_error* error);

/** Gives the plugin up; callables bound from its file keep it loaded. Any thread. NULL is
 * ignored. */
RONDO_API void rondo_plugin_close(rondo_plugin* plugin);

/** How many callables RONDO_PLUGIN_CALLABLES listed; 0 for NULL, and for a plugin whose
 * `rondo_plugin_v1` was written by hand. Any thread. */
RONDO_API uint32_t rondo_plugin_callable_count(const rondo_plugin* plugin);

/** Copies a callable's desc to `out`, whose `struct_size` the caller has set, and the identity that
 * it would be bound with to `identity`. The pointers in `out` last until rondo_plugin_close. Any
 * thread.
 * @return RONDO_OK or RONDO_INVALID_ARGUMENT. */
RONDO_API rondo_status rondo_plugin_callable(const rondo_plugin* plugin, uint32_t index,
                                             rondo_callable_desc* out, uint64_t* identity,
                                             rondo_error* error);

/** The same for one of that callable's kernels, whichever release the plugin was built for. */
RONDO_API rondo_status rondo_plugin_kernel(const rondo_plugin* plugin, uint32_t callable_index,
                                           uint32_t kernel_index, rondo_kernel_desc* out,
                                           rondo_error* error);

#ifdef __cplusplus
}
#endif

#endif
