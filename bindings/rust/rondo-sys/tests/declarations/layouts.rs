// Written by regenerate.sh from the C headers. Do not edit.
layouts! {
    rondo_error { status user_code task message }
    rondo_runtime_env { ring_task_window ring_heap ring_dep_pool }
    rondo_call_config { struct_size diagnostics runtime_env timeout_ms output_prefix cancel run_data run_scalars run_scalar_count reserved dump_tasks stream priority reserved4 on_done done_data }
    rondo_run_stats { struct_size replayed task_count host_wall_ns device_wall_ns resolved peak replay_miss recorded utilisation bytes_to_devices bytes_from_devices device_task_count device_launch_count }
    rondo_tensor { data dtype ndim shape strides origin space flags }
    rondo_arg { tensor access reserved }
    rondo_args { tensors scalars tensor_count scalar_count }
    rondo_kernel_call { struct_size core args block_index block_count user_data run_data run_scalars scratch task run_scalar_count cube member_index member_count stream device reserved }
    rondo_task { struct_size kernel args after after_count block_count flags priority targets target_count reserved config }
    rondo_kernel_desc { struct_size core_kind name fn_ foreign_fn signature child user_data scratch_bytes cost_ns stream_fn flags reserved }
    rondo_callable_desc { struct_size flags name orchestration kernels kernel_count reserved user_data release library replay_cache_bytes replay_cache_entries reserved2 }
    rondo_layout { dim_count mode_count dim_modes sizes strides }
    rondo_mesh_desc { struct_size dim_count rank rank_count shape names ranks }
    rondo_collective { struct_size kind mesh mesh_dim inputs outputs splits member_count tensor_dim reduction root priority flags }
    rondo_device_info { struct_size multiprocessor_count memory_bytes name }
    rondo_piece { ndim reserved origin extent }
    rondo_dp_policy { struct_size cube pe num_cubes num_pes cube_start }
    rondo_shard_spec { sip cube pe reserved offset_bytes nbytes piece }
    rondo_sharding { struct_size flags tensor_count reserved mesh placements policies }
    rondo_allocator { allocate deallocate context }
    rondo_worker_options { struct_size level core_count child_count flags reserved platform_options allocator cube_count communicator device_count reserved2 devices device_cache_bytes stack_bytes processors on_thread thread_context run_count reserved5 }
    rondo_span_attribute { key value }
    rondo_span { struct_size depth start_ns duration_ns producer name attributes attribute_count reserved }
}
