/** @file
 * Settling a worker's memory ahead of time. See @ref minimal. */
#ifndef RONDO_SIZING_H
#define RONDO_SIZING_H

#include <rondo/callable.h>
#include <rondo/worker.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The library does not define this; a program may, once. Its non-zero entries then replace the
 * platform's default ring sizes, below the PTO2_RING_* variables and the call config. An entry that
 * is out of range fails rondo_worker_create. */
#if defined(_WIN32)
__declspec(dllexport)
#elif defined(__GNUC__)
__attribute__((visibility("default")))
#endif
    extern const rondo_runtime_env rondo_default_ring_sizes;

/** The bytes that a chip worker asks of its allocator, in all, to be created with `options`, to
 * bind `desc` (unless NULL), and to run it any number of times under `config`. Each request counts
 * as a multiple of RONDO_HEAP_ALIGN, so an arena so aligned that never frees is exactly filled.
 * Recordings, rondo_malloc, rondo_run_start and a rondo_copy between overlapping views take more.
 * So does the first run that nests, reduces, polls, overlaps another or calls rondo_release.
 *
 * It rehearses those steps in address space of its own, and so starts and joins the worker's
 * threads. It calls neither `options->allocator` nor any function of `desc`. Any thread.
 * @return RONDO_OK, or what those steps would, with `*out_bytes` 0; RONDO_UNSUPPORTED for a host or
 * pod. */
RONDO_API rondo_status rondo_worker_bytes_needed(const rondo_worker_options* options,
                                                 const rondo_callable_desc* desc,
                                                 const rondo_call_config* config,
                                                 uint64_t* out_bytes, rondo_error* error);

#ifdef __cplusplus
}
#endif

#endif
