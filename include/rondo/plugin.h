/** @file
 * Writing a plugin: a shared object of callables that does not link the runtime.
 *
 * Include this in at least one source file of the plugin, and list the callables once:
 *
 *     RONDO_PLUGIN_CALLABLES(&attention, &softmax);
 *
 * It gives the shared object its own hidden definition of every function of the C surface, which
 * calls the runtime that bound it. They cannot be called before the first bind, so not from the
 * plugin's initialisers. Except on Windows, it needs GCC or Clang. */
#ifndef RONDO_PLUGIN_H
#define RONDO_PLUGIN_H

#include <assert.h>
#include <rondo/api.h>
#include <string.h>

#ifndef RONDO_PLUGIN
#if defined(__PIC__) && !defined(__PIE__) && !defined(_WIN32)
#define RONDO_PLUGIN 1
#else
/** 1 to build a plugin, 0 to link the same source with the runtime. Rondo's CMake targets define
 * it. Otherwise it is 1 exactly under `-fPIC`, and never on Windows. */
#define RONDO_PLUGIN 0
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

/** @cond */
#ifdef _WIN32
#define RONDO_PLUGIN_PUBLIC __declspec(dllexport)
#define RONDO_PLUGIN_PRIVATE
#else
/* Weak, so that any number of source files may hold a definition. */
#define RONDO_PLUGIN_PUBLIC __attribute__((weak, visibility("default")))
#define RONDO_PLUGIN_PRIVATE __attribute__((weak, visibility("hidden")))
#endif

RONDO_PLUGIN_PUBLIC const rondo_callable_desc* rondo_plugin_list_v1(uint32_t index);

#if RONDO_PLUGIN
/* NOLINTBEGIN(misc-definitions-in-headers, bugprone-macro-parentheses, modernize-use-nullptr) */
extern rondo_plugin_link rondo_plugin_own_link;
RONDO_PLUGIN_PUBLIC rondo_plugin_link* rondo_plugin_link_v1(void);

static inline const rondo_api* rondo_plugin_api(void) {
  assert(rondo_plugin_own_link.api && "not bound yet; to link this in, use -DRONDO_PLUGIN=0");
  return rondo_plugin_own_link.api;
}

/* For a host that calls rondo_plugin_v1 itself; the runtime has filled the link by then. */
static inline rondo_status rondo_plugin_adopt(const rondo_api* api) {
  if (api->abi_version < RONDO_ABI_VERSION || api->struct_size < sizeof(rondo_api)) {
    return RONDO_UNSUPPORTED;
  }
  if (rondo_plugin_own_link.api == api) return RONDO_OK;
  if (rondo_plugin_own_link.users != 0) return RONDO_INVALID_STATE;
  rondo_plugin_own_link.api = api;
  return RONDO_OK;
}

#define RONDO_PLUGIN_FORWARD(result, name, parameters, arguments) \
  RONDO_PLUGIN_PRIVATE result rondo_##name parameters {           \
    return (rondo_plugin_api()->name)arguments;                   \
  }
#define RONDO_PLUGIN_FORWARD_VOID(name, parameters, arguments) \
  RONDO_PLUGIN_PRIVATE void rondo_##name parameters { (rondo_plugin_api()->name) arguments; }
#define RONDO_PLUGIN_DEFINITIONS                                                                  \
  RONDO_PLUGIN_PRIVATE rondo_plugin_link rondo_plugin_own_link = {RONDO_ABI_VERSION,              \
                                                                  sizeof(rondo_api), 0, 0, NULL}; \
  rondo_plugin_link* rondo_plugin_link_v1(void) { return &rondo_plugin_own_link; }                \
  RONDO_API_FUNCTIONS(RONDO_PLUGIN_FORWARD, RONDO_PLUGIN_FORWARD_VOID)

#ifdef _WIN32
/* Windows has no weak functions, so RONDO_PLUGIN_FUNCTIONS defines them in one file. */
#define RONDO_PLUGIN_ENTRY RONDO_PLUGIN_PUBLIC
#else
RONDO_PLUGIN_DEFINITIONS
/* Not weak: a second list in one plugin is a mistake, which the linker then reports. */
#define RONDO_PLUGIN_ENTRY __attribute__((visibility("default")))
#endif
/* NOLINTEND(misc-definitions-in-headers, bugprone-macro-parentheses, modernize-use-nullptr) */
#else
static inline rondo_status rondo_plugin_adopt(const rondo_api* api) {
  (void)api;
  return RONDO_OK;
}

#define RONDO_PLUGIN_ENTRY RONDO_PLUGIN_PUBLIC
#endif

static inline rondo_status rondo_plugin_search(const rondo_callable_desc* (*list)(uint32_t),
                                               const rondo_api* api, const char* name,
                                               const rondo_callable_desc** out) {
  uint32_t index = 0;
  if (!api || !name || !out) return RONDO_INVALID_ARGUMENT;
  while ((*out = list(index++))) {
    if ((*out)->name && strcmp((*out)->name, name) == 0) return rondo_plugin_adopt(api);
  }
  return RONDO_NOT_FOUND;
}
/** @endcond */

#if RONDO_PLUGIN && defined(_WIN32)
#define RONDO_PLUGIN_FUNCTIONS RONDO_PLUGIN_DEFINITIONS struct rondo_plugin_takes_a_semicolon
#else
/** For a plugin whose entry point is written by hand, to be used once, outside any namespace. On
 * Windows it defines the functions of the C surface; elsewhere this header does. */
#define RONDO_PLUGIN_FUNCTIONS struct rondo_plugin_takes_a_semicolon
#endif

/** The plugin's entry point, a rondo_plugin_fn. Define it with RONDO_PLUGIN_CALLABLES, or by hand
 * to make descs on demand. */
RONDO_PLUGIN_ENTRY rondo_status rondo_plugin_v1(const rondo_api* api, const char* name,
                                                const rondo_callable_desc** out);

/** Defines the entry point, and the list that rondo_plugin_callable reads. Use it once a plugin,
 * outside any namespace. The arguments point to named descs that last as long as the plugin; they
 * are evaluated at each look-up, so they may be calls. */
#define RONDO_PLUGIN_CALLABLES(...)                                                        \
  static const rondo_callable_desc* rondo_plugin_own_list(uint32_t rondo_index) {          \
    const rondo_callable_desc* const rondo_all[] = {__VA_ARGS__};                          \
    return rondo_index < sizeof rondo_all / sizeof(void*) ? rondo_all[rondo_index] : NULL; \
  }                                                                                        \
  const rondo_callable_desc* rondo_plugin_list_v1(uint32_t index) {                        \
    return rondo_plugin_own_list(index);                                                   \
  }                                                                                        \
  rondo_status rondo_plugin_v1(const rondo_api* api, const char* name,                     \
                               const rondo_callable_desc** out) {                          \
    return rondo_plugin_search(rondo_plugin_own_list, api, name, out);                     \
  }                                                                                        \
  RONDO_PLUGIN_FUNCTIONS

#ifdef __cplusplus
}
#endif

#endif
