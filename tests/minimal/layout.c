/* What a released program has compiled in. The columns are for 32-bit ARM and for 64-bit targets.
 * A struct that grows gets new rows and a new size; no offset ever changes. */
#include <rondo/api.h>

#if UINTPTR_MAX == UINT32_MAX
#define EXPECT(actual, narrow, wide) _Static_assert((actual) == (narrow), #actual)
#else
#define EXPECT(actual, narrow, wide) _Static_assert((actual) == (wide), #actual)
#endif
#define SIZE(type, narrow, wide) EXPECT(sizeof(type), narrow, wide)
#define FIELD(type, field, narrow, wide) EXPECT(offsetof(type, field), narrow, wide)

SIZE(rondo_error, 512, 512);
FIELD(rondo_error, user_code, 4, 4);
FIELD(rondo_error, task, 8, 8);
FIELD(rondo_error, message, 16, 16);

SIZE(rondo_tensor, 128, 128);
FIELD(rondo_tensor, dtype, 8, 8);
FIELD(rondo_tensor, ndim, 12, 12);
FIELD(rondo_tensor, shape, 16, 16);
FIELD(rondo_tensor, strides, 64, 64);
FIELD(rondo_tensor, origin, 112, 112);
FIELD(rondo_tensor, space, 120, 120);
FIELD(rondo_tensor, flags, 124, 124);

SIZE(rondo_arg, 12, 16);
FIELD(rondo_arg, access, 4, 8);
FIELD(rondo_arg, reserved, 8, 12);

SIZE(rondo_args, 16, 24);
FIELD(rondo_args, scalars, 4, 8);
FIELD(rondo_args, tensor_count, 8, 16);
FIELD(rondo_args, scalar_count, 12, 20);

SIZE(rondo_layout, 1096, 1096);
FIELD(rondo_layout, mode_count, 4, 4);
FIELD(rondo_layout, dim_modes, 8, 8);
FIELD(rondo_layout, sizes, 72, 72);
FIELD(rondo_layout, strides, 584, 584);

SIZE(rondo_mesh_desc, 40, 48);
FIELD(rondo_mesh_desc, dim_count, 4, 4);
FIELD(rondo_mesh_desc, rank, 8, 8);
FIELD(rondo_mesh_desc, rank_count, 16, 16);
FIELD(rondo_mesh_desc, shape, 24, 24);
FIELD(rondo_mesh_desc, names, 28, 32);
FIELD(rondo_mesh_desc, ranks, 32, 40);

SIZE(rondo_piece, 104, 104);
FIELD(rondo_piece, origin, 8, 8);
FIELD(rondo_piece, extent, 56, 56);

SIZE(rondo_dp_policy, 24, 24);
FIELD(rondo_dp_policy, cube, 4, 4);
FIELD(rondo_dp_policy, pe, 8, 8);
FIELD(rondo_dp_policy, num_cubes, 12, 12);
FIELD(rondo_dp_policy, num_pes, 16, 16);
FIELD(rondo_dp_policy, cube_start, 20, 20);

SIZE(rondo_shard_spec, 136, 136);
FIELD(rondo_shard_spec, cube, 4, 4);
FIELD(rondo_shard_spec, pe, 8, 8);
FIELD(rondo_shard_spec, offset_bytes, 16, 16);
FIELD(rondo_shard_spec, nbytes, 24, 24);
FIELD(rondo_shard_spec, piece, 32, 32);

SIZE(rondo_sharding, 32, 40);
FIELD(rondo_sharding, flags, 4, 4);
FIELD(rondo_sharding, tensor_count, 8, 8);
FIELD(rondo_sharding, mesh, 16, 16);
FIELD(rondo_sharding, placements, 20, 24);
FIELD(rondo_sharding, policies, 24, 32);

SIZE(rondo_runtime_env, 96, 96);
FIELD(rondo_runtime_env, ring_heap, 32, 32);
FIELD(rondo_runtime_env, ring_dep_pool, 64, 64);

SIZE(rondo_call_config, 176, 192);
FIELD(rondo_call_config, diagnostics, 4, 4);
FIELD(rondo_call_config, runtime_env, 8, 8);
FIELD(rondo_call_config, timeout_ms, 104, 104);
FIELD(rondo_call_config, output_prefix, 112, 112);
FIELD(rondo_call_config, cancel, 116, 120);
FIELD(rondo_call_config, run_data, 120, 128);
FIELD(rondo_call_config, run_scalars, 124, 136);
FIELD(rondo_call_config, run_scalar_count, 128, 144);
FIELD(rondo_call_config, reserved, 132, 148);
FIELD(rondo_call_config, dump_tasks, 136, 152);
FIELD(rondo_call_config, stream, 144, 160);
FIELD(rondo_call_config, priority, 152, 168);
FIELD(rondo_call_config, on_done, 160, 176);
FIELD(rondo_call_config, done_data, 168, 184);

SIZE(rondo_run_stats, 288, 288);
FIELD(rondo_run_stats, replayed, 4, 4);
FIELD(rondo_run_stats, task_count, 8, 8);
FIELD(rondo_run_stats, host_wall_ns, 16, 16);
FIELD(rondo_run_stats, device_wall_ns, 24, 24);
FIELD(rondo_run_stats, resolved, 32, 32);
FIELD(rondo_run_stats, peak, 128, 128);
FIELD(rondo_run_stats, replay_miss, 224, 224);
FIELD(rondo_run_stats, recorded, 228, 228);
FIELD(rondo_run_stats, utilisation, 232, 232);
FIELD(rondo_run_stats, bytes_to_devices, 256, 256);
FIELD(rondo_run_stats, bytes_from_devices, 264, 264);
FIELD(rondo_run_stats, device_task_count, 272, 272);
FIELD(rondo_run_stats, device_launch_count, 280, 280);

SIZE(rondo_allocator, 12, 24);
FIELD(rondo_allocator, deallocate, 4, 8);
FIELD(rondo_allocator, context, 8, 16);

SIZE(rondo_worker_options, 96, 112);
FIELD(rondo_worker_options, level, 4, 4);
FIELD(rondo_worker_options, core_count, 8, 8);
FIELD(rondo_worker_options, child_count, 12, 12);
FIELD(rondo_worker_options, flags, 16, 16);
FIELD(rondo_worker_options, reserved, 20, 20);
FIELD(rondo_worker_options, platform_options, 24, 24);
FIELD(rondo_worker_options, allocator, 28, 32);
FIELD(rondo_worker_options, cube_count, 32, 40);
FIELD(rondo_worker_options, communicator, 36, 44);
FIELD(rondo_worker_options, device_count, 40, 48);
FIELD(rondo_worker_options, devices, 48, 56);
FIELD(rondo_worker_options, device_cache_bytes, 56, 64);
FIELD(rondo_worker_options, stack_bytes, 64, 72);
FIELD(rondo_worker_options, processors, 72, 80);
FIELD(rondo_worker_options, on_thread, 76, 88);
FIELD(rondo_worker_options, thread_context, 80, 96);
FIELD(rondo_worker_options, run_count, 88, 104);

SIZE(rondo_kernel_call, 80, 112);
FIELD(rondo_kernel_call, core, 4, 4);
FIELD(rondo_kernel_call, args, 8, 8);
FIELD(rondo_kernel_call, block_index, 24, 32);
FIELD(rondo_kernel_call, block_count, 28, 36);
FIELD(rondo_kernel_call, user_data, 32, 40);
FIELD(rondo_kernel_call, run_data, 36, 48);
FIELD(rondo_kernel_call, run_scalars, 40, 56);
FIELD(rondo_kernel_call, scratch, 44, 64);
FIELD(rondo_kernel_call, task, 48, 72);
FIELD(rondo_kernel_call, run_scalar_count, 56, 80);
FIELD(rondo_kernel_call, cube, 60, 84);
FIELD(rondo_kernel_call, member_index, 64, 88);
FIELD(rondo_kernel_call, member_count, 68, 92);
FIELD(rondo_kernel_call, stream, 72, 96);
FIELD(rondo_kernel_call, device, 76, 104);

SIZE(rondo_task, 60, 80);
FIELD(rondo_task, kernel, 4, 4);
FIELD(rondo_task, args, 8, 8);
FIELD(rondo_task, after, 24, 32);
FIELD(rondo_task, after_count, 28, 40);
FIELD(rondo_task, block_count, 32, 44);
FIELD(rondo_task, flags, 36, 48);
FIELD(rondo_task, priority, 40, 52);
FIELD(rondo_task, targets, 44, 56);
FIELD(rondo_task, target_count, 48, 64);
FIELD(rondo_task, reserved, 52, 68);
FIELD(rondo_task, config, 56, 72);

SIZE(rondo_kernel_desc, 56, 88);
FIELD(rondo_kernel_desc, core_kind, 4, 4);
FIELD(rondo_kernel_desc, name, 8, 8);
FIELD(rondo_kernel_desc, fn, 12, 16);
FIELD(rondo_kernel_desc, foreign_fn, 16, 24);
FIELD(rondo_kernel_desc, signature, 20, 32);
FIELD(rondo_kernel_desc, child, 24, 40);
FIELD(rondo_kernel_desc, user_data, 28, 48);
FIELD(rondo_kernel_desc, scratch_bytes, 32, 56);
FIELD(rondo_kernel_desc, cost_ns, 40, 64);
FIELD(rondo_kernel_desc, stream_fn, 48, 72);

SIZE(rondo_callable_desc, 56, 80);
FIELD(rondo_callable_desc, flags, 4, 4);
FIELD(rondo_callable_desc, name, 8, 8);
FIELD(rondo_callable_desc, orchestration, 12, 16);
FIELD(rondo_callable_desc, kernels, 16, 24);
FIELD(rondo_callable_desc, kernel_count, 20, 32);
FIELD(rondo_callable_desc, reserved, 24, 36);
FIELD(rondo_callable_desc, user_data, 28, 40);
FIELD(rondo_callable_desc, release, 32, 48);
FIELD(rondo_callable_desc, library, 36, 56);
FIELD(rondo_callable_desc, replay_cache_bytes, 40, 64);
FIELD(rondo_callable_desc, replay_cache_entries, 48, 72);
FIELD(rondo_callable_desc, reserved2, 52, 76);

SIZE(rondo_collective, 56, 72);
FIELD(rondo_collective, kind, 4, 4);
FIELD(rondo_collective, mesh, 8, 8);
FIELD(rondo_collective, mesh_dim, 12, 16);
FIELD(rondo_collective, inputs, 16, 24);
FIELD(rondo_collective, outputs, 20, 32);
FIELD(rondo_collective, splits, 24, 40);
FIELD(rondo_collective, member_count, 32, 48);
FIELD(rondo_collective, tensor_dim, 36, 52);
FIELD(rondo_collective, reduction, 40, 56);
FIELD(rondo_collective, root, 44, 60);
FIELD(rondo_collective, priority, 48, 64);
FIELD(rondo_collective, flags, 52, 68);

SIZE(rondo_plugin_link, 20, 24);
FIELD(rondo_plugin_link, api_size, 4, 4);
FIELD(rondo_plugin_link, lock, 8, 8);
FIELD(rondo_plugin_link, users, 12, 12);
FIELD(rondo_plugin_link, api, 16, 16);
