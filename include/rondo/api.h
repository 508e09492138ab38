/** @file
 * The whole C surface as one table, for code that does not link the runtime. */
#ifndef RONDO_API_H
#define RONDO_API_H

#include <rondo/rondo.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Every function, in the table's order: F(result, name, parameters, arguments), or V(name,
 * parameters, arguments) if it returns nothing. A new function goes at the end, and no row ever
 * moves or changes. */
/* clang-format off */
#define RONDO_API_FUNCTIONS(F, V) \
  F(const char*, status_name, (rondo_status status), (status)) \
  F(const char*, platform_name, (void), ()) \
  F(const char*, version, (void), ()) \
  F(size_t, dtype_size, (uint32_t dtype), (dtype)) \
  F(rondo_status, tensor_wrap, (rondo_tensor* out, void* data, uint32_t dtype, uint32_t ndim, \
    const int64_t* shape), (out, data, dtype, ndim, shape)) \
  F(rondo_status, tensor_view, (rondo_tensor* out, const rondo_tensor* in, const int64_t* offsets, \
    const int64_t* shape), (out, in, offsets, shape)) \
  F(rondo_status, tensor_slice, (rondo_tensor* out, const rondo_tensor* in, uint32_t dim, \
    int64_t start, int64_t stop, int64_t step), (out, in, dim, start, stop, step)) \
  F(rondo_status, tensor_transpose, (rondo_tensor* out, const rondo_tensor* in, uint32_t dim_a, \
    uint32_t dim_b), (out, in, dim_a, dim_b)) \
  F(rondo_status, tensor_reshape, (rondo_tensor* out, const rondo_tensor* in, uint32_t ndim, \
    const int64_t* shape), (out, in, ndim, shape)) \
  F(int32_t, kernel_fail, (const rondo_kernel_call* call, int32_t code, const char* message), \
    (call, code, message)) \
  F(int32_t, kernel_cancelled, (const rondo_kernel_call* call), (call)) \
  F(rondo_status, kernel_barrier, (const rondo_kernel_call* call), (call)) \
  F(rondo_status, kernel_defer, (const rondo_kernel_call* call, rondo_completion** out), \
    (call, out)) \
  F(int32_t, completion_cancelled, (const rondo_completion* completion), (completion)) \
  V(complete, (rondo_completion* completion, int32_t user_code), (completion, user_code)) \
  F(int32_t, orch_fail, (rondo_orch* orch, int32_t code, const char* message), \
    (orch, code, message)) \
  F(void*, orch_run_data, (const rondo_orch* orch), (orch)) \
  F(rondo_status, submit, (rondo_orch* orch, const rondo_task* task, rondo_task_id* out_id), \
    (orch, task, out_id)) \
  F(rondo_status, submit_group, (rondo_orch* orch, const rondo_task* const* members, \
    uint32_t count, uint32_t flags, rondo_task_id* out_id), (orch, members, count, flags, out_id)) \
  F(rondo_status, scope_begin, (rondo_orch* orch, uint32_t flags), (orch, flags)) \
  F(rondo_status, scope_end, (rondo_orch* orch), (orch)) \
  F(rondo_status, alloc, (rondo_orch* orch, uint32_t dtype, uint32_t ndim, const int64_t* shape, \
    rondo_tensor* out), (orch, dtype, ndim, shape, out)) \
  F(rondo_status, wait, (rondo_orch* orch, const rondo_tensor* tensor, uint32_t access), \
    (orch, tensor, access)) \
  F(rondo_status, cancel_token_create, (rondo_cancel_token** out), (out)) \
  V(cancel_token_trigger, (rondo_cancel_token* token), (token)) \
  V(cancel_token_destroy, (rondo_cancel_token* token), (token)) \
  F(rondo_status, worker_create, (const rondo_worker_options* options, rondo_worker** out, \
    rondo_error* error), (options, out, error)) \
  F(rondo_status, worker_destroy, (rondo_worker* worker), (worker)) \
  F(uint32_t, worker_core_count, (const rondo_worker* worker), (worker)) \
  F(uint32_t, worker_cube_count, (const rondo_worker* worker), (worker)) \
  F(rondo_status, worker_cube_cores, (const rondo_worker* worker, uint32_t cube, \
    uint32_t* first_core, uint32_t* core_count), (worker, cube, first_core, core_count)) \
  F(rondo_status, worker_resolve_rings, (const rondo_worker* worker, \
    const rondo_call_config* config, rondo_runtime_env* out, rondo_error* error), \
    (worker, config, out, error)) \
  F(rondo_status, malloc, (rondo_worker* worker, uint32_t space, uint32_t dtype, uint32_t ndim, \
    const int64_t* shape, rondo_tensor* out, rondo_error* error), \
    (worker, space, dtype, ndim, shape, out, error)) \
  F(rondo_status, copy, (rondo_worker* worker, const rondo_tensor* to, const rondo_tensor* from, \
    rondo_error* error), (worker, to, from, error)) \
  F(rondo_status, free, (rondo_worker* worker, const rondo_tensor* tensor, rondo_error* error), \
    (worker, tensor, error)) \
  F(rondo_status, bind_callable, (rondo_worker* worker, const rondo_callable_desc* desc, \
    rondo_callable** out, rondo_error* error), (worker, desc, out, error)) \
  V(unbind_callable, (rondo_callable* callable), (callable)) \
  F(rondo_status, prewarm, (rondo_callable* callable, const rondo_call_config* config, \
    rondo_error* error), (callable, config, error)) \
  F(rondo_status, run_prepared, (rondo_callable* callable, const rondo_args* args, \
    const rondo_call_config* config, rondo_run_stats* stats, rondo_error* error), \
    (callable, args, config, stats, error)) \
  F(rondo_status, run_start, (rondo_callable* callable, const rondo_args* args, \
    const rondo_call_config* config, rondo_run** out, rondo_error* error), \
    (callable, args, config, out, error)) \
  F(rondo_status, run_wait, (rondo_run* run, uint64_t patience_ns, rondo_run_stats* stats, \
    rondo_error* error), (run, patience_ns, stats, error)) \
  V(run_release, (rondo_run* run), (run)) \
  F(const rondo_api*, get_api, (uint32_t abi_version), (abi_version)) \
  F(uint64_t, callable_identity, (const rondo_callable* callable), (callable)) \
  F(rondo_status, plugin_open, (const char* path, uint32_t flags, rondo_plugin** out, \
    rondo_error* error), (path, flags, out, error)) \
  V(plugin_close, (rondo_plugin* plugin), (plugin)) \
  F(uint32_t, plugin_callable_count, (const rondo_plugin* plugin), (plugin)) \
  F(rondo_status, plugin_callable, (const rondo_plugin* plugin, uint32_t index, \
    rondo_callable_desc* out, uint64_t* identity, rondo_error* error), \
    (plugin, index, out, identity, error)) \
  F(rondo_status, plugin_kernel, (const rondo_plugin* plugin, uint32_t callable_index, \
    uint32_t kernel_index, rondo_kernel_desc* out, rondo_error* error), \
    (plugin, callable_index, kernel_index, out, error)) \
  F(rondo_status, worker_bytes_needed, (const rondo_worker_options* options, \
    const rondo_callable_desc* desc, const rondo_call_config* config, uint64_t* out_bytes, \
    rondo_error* error), (options, desc, config, out_bytes, error)) \
  F(rondo_status, layout_make, (rondo_layout* out, uint32_t mode_count, const int64_t* sizes, \
    const int64_t* strides, uint32_t dim_count, const uint8_t* dim_modes, rondo_error* error), \
    (out, mode_count, sizes, strides, dim_count, dim_modes, error)) \
  F(int64_t, layout_size, (const rondo_layout* layout), (layout)) \
  F(int32_t, layout_equal, (const rondo_layout* a, const rondo_layout* b), (a, b)) \
  F(uint64_t, layout_hash, (const rondo_layout* layout), (layout)) \
  F(rondo_status, layout_ranks, (const rondo_layout* layout, int64_t* out, uint64_t capacity, \
    rondo_error* error), (layout, out, capacity, error)) \
  F(rondo_status, layout_check_non_overlap, (const rondo_layout* layout, int32_t* out, \
    rondo_error* error), (layout, out, error)) \
  F(rondo_status, layout_coalesce, (rondo_layout* out, const rondo_layout* layout, \
    rondo_error* error), (out, layout, error)) \
  F(rondo_status, layout_complement, (rondo_layout* out, const rondo_layout* layout, \
    int64_t world, rondo_error* error), (out, layout, world, error)) \
  F(rondo_status, layout_compose, (rondo_layout* out, const rondo_layout* outer, \
    const rondo_layout* inner, rondo_error* error), (out, outer, inner, error)) \
  F(rondo_status, layout_global_ranks, (const rondo_layout* layout, int64_t world, int64_t* out, \
    uint64_t capacity, rondo_error* error), (layout, world, out, capacity, error)) \
  F(rondo_status, layout_remap, (const rondo_layout* layout, const int64_t* table, \
    int64_t table_count, int64_t* out, uint64_t capacity, rondo_error* error), \
    (layout, table, table_count, out, capacity, error)) \
  F(rondo_status, mesh_create, (const rondo_mesh_desc* desc, rondo_mesh** out, \
    rondo_error* error), (desc, out, error)) \
  V(mesh_destroy, (rondo_mesh* mesh), (mesh)) \
  F(rondo_status, mesh_slice, (const rondo_mesh* mesh, const char* const* names, uint32_t count, \
    rondo_mesh** out, rondo_error* error), (mesh, names, count, out, error)) \
  F(rondo_status, mesh_flatten, (const rondo_mesh* mesh, const char* name, rondo_mesh** out, \
    rondo_error* error), (mesh, name, out, error)) \
  F(rondo_status, mesh_unflatten, (const rondo_mesh* mesh, uint32_t dim, const int64_t* sizes, \
    const char* const* names, uint32_t count, rondo_mesh** out, rondo_error* error), \
    (mesh, dim, sizes, names, count, out, error)) \
  F(rondo_status, mesh_root, (const rondo_mesh* mesh, rondo_mesh** out, rondo_error* error), \
    (mesh, out, error)) \
  F(rondo_status, mesh_for_rank, (const rondo_mesh* mesh, int64_t rank, rondo_mesh** out, \
    rondo_error* error), (mesh, rank, out, error)) \
  F(int64_t, mesh_asker, (const rondo_mesh* mesh), (mesh)) \
  F(int64_t, mesh_size, (const rondo_mesh* mesh), (mesh)) \
  F(uint32_t, mesh_dim_count, (const rondo_mesh* mesh), (mesh)) \
  F(int64_t, mesh_dim_size, (const rondo_mesh* mesh, uint32_t dim), (mesh, dim)) \
  F(const char*, mesh_dim_name, (const rondo_mesh* mesh, uint32_t dim), (mesh, dim)) \
  F(rondo_status, mesh_find_dim, (const rondo_mesh* mesh, const char* name, uint32_t* out_dim, \
    rondo_error* error), (mesh, name, out_dim, error)) \
  F(rondo_status, mesh_layout, (const rondo_mesh* mesh, rondo_layout* out, rondo_error* error), \
    (mesh, out, error)) \
  F(int64_t, mesh_rank_at, (const rondo_mesh* mesh, int64_t index), (mesh, index)) \
  F(rondo_status, mesh_ranks, (const rondo_mesh* mesh, int64_t* out, uint64_t capacity, \
    rondo_error* error), (mesh, out, capacity, error)) \
  F(rondo_status, mesh_coordinate, (const rondo_mesh* mesh, int64_t rank, int64_t* out, \
    uint64_t capacity, rondo_error* error), (mesh, rank, out, capacity, error)) \
  F(rondo_status, mesh_group, (const rondo_mesh* mesh, uint32_t dim, int64_t rank, int64_t* out, \
    uint64_t capacity, rondo_error* error), (mesh, dim, rank, out, capacity, error)) \
  F(int64_t, mesh_group_member, (const rondo_mesh* mesh, uint32_t dim, int64_t group, \
    int64_t member), (mesh, dim, group, member)) \
  F(rondo_status, mesh_shard, (const rondo_mesh* mesh, uint32_t ndim, const int64_t* shape, \
    const int32_t* placements, const int64_t* coordinate, uint32_t count, rondo_piece* out, \
    rondo_error* error), (mesh, ndim, shape, placements, coordinate, count, out, error)) \
  F(rondo_status, shard_view, (rondo_tensor* out, const rondo_tensor* in, \
    const rondo_piece* piece, rondo_error* error), (out, in, piece, error)) \
  F(rondo_status, resolve_dp_policy, (const rondo_dp_policy* policy, uint32_t ndim, \
    const int64_t* shape, int64_t itemsize, int32_t num_pe, int32_t num_cubes, int32_t target_sip, \
    rondo_shard_spec* out, uint64_t capacity, uint64_t* out_count, rondo_error* error), (policy, \
    ndim, shape, itemsize, num_pe, num_cubes, target_sip, out, capacity, out_count, error)) \
  F(rondo_status, submit_shards, (rondo_orch* orch, const rondo_task* task, \
    const rondo_sharding* sharding, rondo_task_id* out_first_id), \
    (orch, task, sharding, out_first_id)) \
  F(rondo_status, log_set_callback, (rondo_log_fn log, void* user_data, \
    void (*release)(void* user_data)), (log, user_data, release)) \
  F(uint64_t, span_now_ns, (void), ()) \
  F(rondo_status, span_emit, (const rondo_span* span, rondo_error* error), (span, error)) \
  F(const char*, span_name, (const char* key), (key)) \
  F(uint32_t, worker_child_count, (const rondo_worker* worker), (worker)) \
  F(uint32_t, worker_rank, (const rondo_worker* worker), (worker)) \
  F(rondo_status, worker_serve, (rondo_worker* worker, rondo_error* error), (worker, error)) \
  F(uint32_t, orch_rank, (const rondo_orch* orch), (orch)) \
  F(uint32_t, orch_member_count, (const rondo_orch* orch), (orch)) \
  F(uint32_t, orch_child_count, (const rondo_orch* orch), (orch)) \
  F(rondo_status, submit_collective, (rondo_orch* orch, const rondo_collective* collective), \
    (orch, collective)) \
  F(uint32_t, worker_device_count, (const rondo_worker* worker), (worker)) \
  F(rondo_status, device_describe, (uint32_t ordinal, rondo_device_info* out, rondo_error* error), \
    (ordinal, out, error)) \
  F(rondo_status, kernel_poll, (const rondo_kernel_call* call, rondo_poll_fn test, void* context), \
    (call, test, context)) \
  F(rondo_status, worker_wait, (rondo_worker* worker, uint64_t patience_ns, rondo_error* error), \
    (worker, patience_ns, error)) \
  F(rondo_status, worker_trim, (rondo_worker* worker, rondo_error* error), (worker, error)) \
  F(rondo_status, release, (rondo_orch* orch, const rondo_tensor* tensor), (orch, tensor)) \
  F(rondo_status, kernel_orch, (const rondo_kernel_call* call, rondo_orch** out), (call, out)) \
  F(rondo_status, kernel_wait, (const rondo_kernel_call* call), (call)) \
  /* The end of the table. */
/* clang-format on */

/** The functions of one runtime library: `api->submit` is rondo_submit. Grows. */
struct rondo_api {
  uint32_t struct_size; /**< The library's sizeof(rondo_api); members past it do not exist. */
  uint32_t abi_version; /**< The library's RONDO_ABI_VERSION. */
/** @cond */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of a declaration. */
#define RONDO_API_MEMBER(result, name, parameters, arguments) result(*name) parameters;
#define RONDO_API_VOID_MEMBER(name, parameters, arguments) void(*name) parameters;
  /* NOLINTEND(bugprone-macro-parentheses) */
  RONDO_API_FUNCTIONS(RONDO_API_MEMBER, RONDO_API_VOID_MEMBER)
#undef RONDO_API_MEMBER
#undef RONDO_API_VOID_MEMBER
  /** @endcond */
};

/** Where a plugin keeps its table: plugin.h defines one, and the runtime fills it. Frozen. */
typedef struct rondo_plugin_link {
  uint32_t abi_version; /**< The plugin's RONDO_ABI_VERSION. */
  uint32_t api_size;    /**< The plugin's sizeof(rondo_api). */
  uint32_t lock;        /**< 1 while a runtime reads or writes the two fields below. */
  uint32_t users;       /**< Callables that are bound through `api`. */
  const rondo_api* api; /**< The runtime that the plugin's calls reach. */
} rondo_plugin_link;

#ifdef __cplusplus
}
#endif

#endif
