// Written by regenerate.sh from the C headers. Do not edit.
pub const RONDO_ABI_VERSION: u32 = 1;
pub const RONDO_RING_COUNT: u32 = 4;
pub const RONDO_MAX_DIMS: u32 = 6;
pub const RONDO_HEAP_ALIGN: u32 = 64;
pub const RONDO_MAX_TENSORS: u32 = 256;
pub const RONDO_MAX_SCALARS: u32 = 256;
pub const RONDO_MAX_SCOPE_DEPTH: u32 = 64;
pub const RONDO_MAX_MODES: u32 = 64;
pub const RONDO_LAYOUT_JSON_BYTES: u32 = 4096;
pub const RONDO_MAX_COLLECTIVE_MEMBERS: u32 = 128;
pub type __uint8_t = ::core::ffi::c_uchar;
pub type __int32_t = ::core::ffi::c_int;
pub type __uint32_t = ::core::ffi::c_uint;
pub type __int64_t = ::core::ffi::c_long;
pub type __uint64_t = ::core::ffi::c_ulong;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_worker {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_callable {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_run {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_orch {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_completion {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_cancel_token {
    _unused: [u8; 0],
}
pub type rondo_task_id = u64;
pub type rondo_status = i32;
pub const RONDO_OK: rondo_status = 0;
pub const RONDO_INVALID_ARGUMENT: rondo_status = 1;
pub const RONDO_INVALID_STATE: rondo_status = 2;
pub const RONDO_NOT_FOUND: rondo_status = 3;
pub const RONDO_UNSUPPORTED: rondo_status = 4;
pub const RONDO_OUT_OF_MEMORY: rondo_status = 5;
pub const RONDO_HEAP_EXHAUSTED: rondo_status = 6;
pub const RONDO_STALE_TENSOR: rondo_status = 7;
pub const RONDO_KERNEL_FAILED: rondo_status = 8;
pub const RONDO_ORCHESTRATION_FAILED: rondo_status = 9;
pub const RONDO_CANCELLED: rondo_status = 10;
pub const RONDO_TIMED_OUT: rondo_status = 11;
pub const RONDO_CHILD_LOST: rondo_status = 12;
pub const RONDO_ACCESS_VIOLATION: rondo_status = 13;
pub const RONDO_IO_ERROR: rondo_status = 14;
pub const RONDO_PENDING: rondo_status = 15;
pub const RONDO_DEVICE_FAILED: rondo_status = 16;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_error {
    pub status: rondo_status,
    pub user_code: i32,
    pub task: rondo_task_id,
    pub message: [::core::ffi::c_char; 496usize],
}
impl Default for rondo_error {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
extern "C" {
    pub fn rondo_status_name(status: rondo_status) -> *const ::core::ffi::c_char;
}
extern "C" {
    pub fn rondo_platform_name() -> *const ::core::ffi::c_char;
}
extern "C" {
    pub fn rondo_version() -> *const ::core::ffi::c_char;
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct rondo_runtime_env {
    pub ring_task_window: [u64; 4usize],
    pub ring_heap: [u64; 4usize],
    pub ring_dep_pool: [u64; 4usize],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_call_config {
    pub struct_size: u32,
    pub diagnostics: u32,
    pub runtime_env: rondo_runtime_env,
    pub timeout_ms: u64,
    pub output_prefix: *const ::core::ffi::c_char,
    pub cancel: *mut rondo_cancel_token,
    pub run_data: *mut ::core::ffi::c_void,
    pub run_scalars: *const u64,
    pub run_scalar_count: u32,
    pub reserved: u32,
    pub dump_tasks: *const ::core::ffi::c_char,
    pub stream: *mut ::core::ffi::c_void,
    pub priority: i32,
    pub reserved4: u32,
    pub on_done: ::core::option::Option<
        unsafe extern "C" fn(run_data: *mut ::core::ffi::c_void, how: rondo_status),
    >,
    pub done_data: *mut ::core::ffi::c_void,
}
impl Default for rondo_call_config {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const RONDO_MISS_NONE: u32 = 0;
pub const RONDO_MISS_NOT_STATIC: u32 = 1;
pub const RONDO_MISS_NEW_KEY: u32 = 2;
pub const RONDO_MISS_ALIASING: u32 = 3;
pub const RONDO_MISS_FREED: u32 = 4;
pub const RONDO_MISS_HEAP: u32 = 5;
pub const RONDO_MISS_WAITED: u32 = 6;
pub const RONDO_MISS_TOO_LARGE: u32 = 7;
pub const RONDO_MISS_VERIFYING: u32 = 8;
pub const RONDO_MISS_FILLED: u32 = 9;
pub const RONDO_MISS_PLACEMENT: u32 = 10;
pub const RONDO_MISS_RUN_DATA: u32 = 11;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct rondo_run_stats {
    pub struct_size: u32,
    pub replayed: u32,
    pub task_count: u64,
    pub host_wall_ns: u64,
    pub device_wall_ns: u64,
    pub resolved: rondo_runtime_env,
    pub peak: rondo_runtime_env,
    pub replay_miss: u32,
    pub recorded: u32,
    pub utilisation: [f64; 3usize],
    pub bytes_to_devices: u64,
    pub bytes_from_devices: u64,
    pub device_task_count: u64,
    pub device_launch_count: u64,
}
pub const RONDO_U8: u32 = 67585;
pub const RONDO_U16: u32 = 69633;
pub const RONDO_U32: u32 = 73729;
pub const RONDO_U64: u32 = 81921;
pub const RONDO_I8: u32 = 67584;
pub const RONDO_I16: u32 = 69632;
pub const RONDO_I32: u32 = 73728;
pub const RONDO_I64: u32 = 81920;
pub const RONDO_F16: u32 = 69634;
pub const RONDO_F32: u32 = 73730;
pub const RONDO_F64: u32 = 81922;
pub const RONDO_BF16: u32 = 69636;
pub const RONDO_C64: u32 = 81925;
pub const RONDO_C128: u32 = 98309;
pub const RONDO_BOOL: u32 = 67590;
pub const RONDO_TENSOR_READ_ONLY: u32 = 1;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_tensor {
    pub data: *mut ::core::ffi::c_void,
    pub dtype: u32,
    pub ndim: u32,
    pub shape: [i64; 6usize],
    pub strides: [i64; 6usize],
    pub origin: u64,
    pub space: u32,
    pub flags: u32,
}
impl Default for rondo_tensor {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
extern "C" {
    pub fn rondo_dtype_size(dtype: u32) -> usize;
}
extern "C" {
    pub fn rondo_tensor_wrap(
        out: *mut rondo_tensor,
        data: *mut ::core::ffi::c_void,
        dtype: u32,
        ndim: u32,
        shape: *const i64,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_tensor_view(
        out: *mut rondo_tensor,
        in_: *const rondo_tensor,
        offsets: *const i64,
        shape: *const i64,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_tensor_slice(
        out: *mut rondo_tensor,
        in_: *const rondo_tensor,
        dim: u32,
        start: i64,
        stop: i64,
        step: i64,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_tensor_transpose(
        out: *mut rondo_tensor,
        in_: *const rondo_tensor,
        dim_a: u32,
        dim_b: u32,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_tensor_reshape(
        out: *mut rondo_tensor,
        in_: *const rondo_tensor,
        ndim: u32,
        shape: *const i64,
    ) -> rondo_status;
}
pub const RONDO_IN: u32 = 1;
pub const RONDO_OUT: u32 = 2;
pub const RONDO_INOUT: u32 = 3;
pub const RONDO_NO_DEP: u32 = 4;
pub const RONDO_COMMUTE: u32 = 8;
pub const RONDO_INTO_SUM: u32 = 16;
pub const RONDO_INTO_PRODUCT: u32 = 32;
pub const RONDO_INTO_MIN: u32 = 48;
pub const RONDO_INTO_MAX: u32 = 64;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_arg {
    pub tensor: *const rondo_tensor,
    pub access: u32,
    pub reserved: u32,
}
impl Default for rondo_arg {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_args {
    pub tensors: *const rondo_arg,
    pub scalars: *const u64,
    pub tensor_count: u32,
    pub scalar_count: u32,
}
impl Default for rondo_args {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_kernel_call {
    pub struct_size: u32,
    pub core: u32,
    pub args: rondo_args,
    pub block_index: u32,
    pub block_count: u32,
    pub user_data: *mut ::core::ffi::c_void,
    pub run_data: *mut ::core::ffi::c_void,
    pub run_scalars: *const u64,
    pub scratch: *mut ::core::ffi::c_void,
    pub task: rondo_task_id,
    pub run_scalar_count: u32,
    pub cube: u32,
    pub member_index: u32,
    pub member_count: u32,
    pub stream: *mut ::core::ffi::c_void,
    pub device: u32,
    pub reserved: u32,
}
impl Default for rondo_kernel_call {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub type rondo_kernel_fn =
    ::core::option::Option<unsafe extern "C" fn(call: *const rondo_kernel_call) -> i32>;
extern "C" {
    pub fn rondo_kernel_fail(
        call: *const rondo_kernel_call,
        code: i32,
        message: *const ::core::ffi::c_char,
    ) -> i32;
}
extern "C" {
    pub fn rondo_kernel_cancelled(call: *const rondo_kernel_call) -> i32;
}
extern "C" {
    pub fn rondo_kernel_barrier(call: *const rondo_kernel_call) -> rondo_status;
}
extern "C" {
    pub fn rondo_kernel_orch(
        call: *const rondo_kernel_call,
        out: *mut *mut rondo_orch,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_kernel_wait(call: *const rondo_kernel_call) -> rondo_status;
}
extern "C" {
    pub fn rondo_kernel_defer(
        call: *const rondo_kernel_call,
        out: *mut *mut rondo_completion,
    ) -> rondo_status;
}
pub type rondo_poll_fn =
    ::core::option::Option<unsafe extern "C" fn(context: *mut ::core::ffi::c_void) -> rondo_status>;
extern "C" {
    pub fn rondo_kernel_poll(
        call: *const rondo_kernel_call,
        test: rondo_poll_fn,
        context: *mut ::core::ffi::c_void,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_completion_cancelled(completion: *const rondo_completion) -> i32;
}
extern "C" {
    pub fn rondo_complete(completion: *mut rondo_completion, user_code: i32);
}
pub type rondo_orchestration_fn = ::core::option::Option<
    unsafe extern "C" fn(
        orch: *mut rondo_orch,
        args: *const rondo_args,
        user_data: *mut ::core::ffi::c_void,
    ) -> i32,
>;
extern "C" {
    pub fn rondo_orch_fail(
        orch: *mut rondo_orch,
        code: i32,
        message: *const ::core::ffi::c_char,
    ) -> i32;
}
extern "C" {
    pub fn rondo_orch_run_data(orch: *const rondo_orch) -> *mut ::core::ffi::c_void;
}
extern "C" {
    pub fn rondo_orch_rank(orch: *const rondo_orch) -> u32;
}
extern "C" {
    pub fn rondo_orch_member_count(orch: *const rondo_orch) -> u32;
}
extern "C" {
    pub fn rondo_orch_child_count(orch: *const rondo_orch) -> u32;
}
pub const RONDO_TASK_SYNC_START: u32 = 1;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_task {
    pub struct_size: u32,
    pub kernel: u32,
    pub args: rondo_args,
    pub after: *const rondo_task_id,
    pub after_count: u32,
    pub block_count: u32,
    pub flags: u32,
    pub priority: i32,
    pub targets: *const u32,
    pub target_count: u32,
    pub reserved: u32,
    pub config: *const rondo_call_config,
}
impl Default for rondo_task {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
extern "C" {
    pub fn rondo_submit(
        orch: *mut rondo_orch,
        task: *const rondo_task,
        out_id: *mut rondo_task_id,
    ) -> rondo_status;
}
pub const RONDO_GROUP_SAME_CUBE: u32 = 1;
extern "C" {
    pub fn rondo_submit_group(
        orch: *mut rondo_orch,
        members: *const *const rondo_task,
        count: u32,
        flags: u32,
        out_id: *mut rondo_task_id,
    ) -> rondo_status;
}
pub const RONDO_SCOPE_MANUAL: u32 = 1;
extern "C" {
    pub fn rondo_scope_begin(orch: *mut rondo_orch, flags: u32) -> rondo_status;
}
extern "C" {
    pub fn rondo_scope_end(orch: *mut rondo_orch) -> rondo_status;
}
extern "C" {
    pub fn rondo_alloc(
        orch: *mut rondo_orch,
        dtype: u32,
        ndim: u32,
        shape: *const i64,
        out: *mut rondo_tensor,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_release(orch: *mut rondo_orch, tensor: *const rondo_tensor) -> rondo_status;
}
extern "C" {
    pub fn rondo_wait(
        orch: *mut rondo_orch,
        tensor: *const rondo_tensor,
        access: u32,
    ) -> rondo_status;
}
pub const RONDO_CORE_ANY: u32 = 0;
pub const RONDO_CORE_MATRIX: u32 = 1;
pub const RONDO_CORE_VECTOR: u32 = 2;
pub const RONDO_KERNEL_NO_CAPTURE: u32 = 1;
pub const RONDO_KERNEL_ON_CALLER: u32 = 2;
pub const RONDO_KERNEL_PADDED_SCALARS: u32 = 4;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_kernel_desc {
    pub struct_size: u32,
    pub core_kind: u32,
    pub name: *const ::core::ffi::c_char,
    pub fn_: rondo_kernel_fn,
    pub foreign_fn: ::core::option::Option<unsafe extern "C" fn()>,
    pub signature: *const ::core::ffi::c_char,
    pub child: *const rondo_callable_desc,
    pub user_data: *mut ::core::ffi::c_void,
    pub scratch_bytes: u64,
    pub cost_ns:
        ::core::option::Option<unsafe extern "C" fn(call: *const rondo_kernel_call) -> u64>,
    pub stream_fn: rondo_kernel_fn,
    pub flags: u32,
    pub reserved: u32,
}
impl Default for rondo_kernel_desc {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const RONDO_CALLABLE_STATIC_GRAPH: u32 = 1;
pub const RONDO_CALLABLE_VERIFY_GRAPH: u32 = 2;
pub const RONDO_CALLABLE_CONCURRENT: u32 = 4;
pub const RONDO_CALLABLE_PRIVATE_RUN_DATA: u32 = 8;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_callable_desc {
    pub struct_size: u32,
    pub flags: u32,
    pub name: *const ::core::ffi::c_char,
    pub orchestration: rondo_orchestration_fn,
    pub kernels: *const rondo_kernel_desc,
    pub kernel_count: u32,
    pub reserved: u32,
    pub user_data: *mut ::core::ffi::c_void,
    pub release: ::core::option::Option<unsafe extern "C" fn(user_data: *mut ::core::ffi::c_void)>,
    pub library: *const ::core::ffi::c_char,
    pub replay_cache_bytes: u64,
    pub replay_cache_entries: u32,
    pub reserved2: u32,
}
impl Default for rondo_callable_desc {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
extern "C" {
    pub fn rondo_bind_callable(
        worker: *mut rondo_worker,
        desc: *const rondo_callable_desc,
        out: *mut *mut rondo_callable,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_unbind_callable(callable: *mut rondo_callable);
}
extern "C" {
    pub fn rondo_cancel_token_create(out: *mut *mut rondo_cancel_token) -> rondo_status;
}
extern "C" {
    pub fn rondo_cancel_token_trigger(token: *mut rondo_cancel_token);
}
extern "C" {
    pub fn rondo_cancel_token_destroy(token: *mut rondo_cancel_token);
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_layout {
    pub dim_count: u32,
    pub mode_count: u32,
    pub dim_modes: [u8; 64usize],
    pub sizes: [i64; 64usize],
    pub strides: [i64; 64usize],
}
impl Default for rondo_layout {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
extern "C" {
    pub fn rondo_layout_make(
        out: *mut rondo_layout,
        mode_count: u32,
        sizes: *const i64,
        strides: *const i64,
        dim_count: u32,
        dim_modes: *const u8,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_layout_size(layout: *const rondo_layout) -> i64;
}
extern "C" {
    pub fn rondo_layout_equal(a: *const rondo_layout, b: *const rondo_layout) -> i32;
}
extern "C" {
    pub fn rondo_layout_hash(layout: *const rondo_layout) -> u64;
}
extern "C" {
    pub fn rondo_layout_ranks(
        layout: *const rondo_layout,
        out: *mut i64,
        capacity: u64,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_layout_check_non_overlap(
        layout: *const rondo_layout,
        out: *mut i32,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_layout_coalesce(
        out: *mut rondo_layout,
        layout: *const rondo_layout,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_layout_complement(
        out: *mut rondo_layout,
        layout: *const rondo_layout,
        world: i64,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_layout_compose(
        out: *mut rondo_layout,
        outer: *const rondo_layout,
        inner: *const rondo_layout,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_layout_global_ranks(
        layout: *const rondo_layout,
        world: i64,
        out: *mut i64,
        capacity: u64,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_layout_remap(
        layout: *const rondo_layout,
        table: *const i64,
        table_count: i64,
        out: *mut i64,
        capacity: u64,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_layout_to_json(
        layout: *const rondo_layout,
        buffer: *mut ::core::ffi::c_char,
        capacity_bytes: usize,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_layout_from_json(
        out: *mut rondo_layout,
        text: *const ::core::ffi::c_char,
        text_bytes: usize,
        error: *mut rondo_error,
    ) -> rondo_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_mesh {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_mesh_desc {
    pub struct_size: u32,
    pub dim_count: u32,
    pub rank: i64,
    pub rank_count: i64,
    pub shape: *const i64,
    pub names: *const *const ::core::ffi::c_char,
    pub ranks: *const i64,
}
impl Default for rondo_mesh_desc {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
extern "C" {
    pub fn rondo_mesh_create(
        desc: *const rondo_mesh_desc,
        out: *mut *mut rondo_mesh,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_mesh_destroy(mesh: *mut rondo_mesh);
}
extern "C" {
    pub fn rondo_mesh_slice(
        mesh: *const rondo_mesh,
        names: *const *const ::core::ffi::c_char,
        count: u32,
        out: *mut *mut rondo_mesh,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_mesh_flatten(
        mesh: *const rondo_mesh,
        name: *const ::core::ffi::c_char,
        out: *mut *mut rondo_mesh,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_mesh_unflatten(
        mesh: *const rondo_mesh,
        dim: u32,
        sizes: *const i64,
        names: *const *const ::core::ffi::c_char,
        count: u32,
        out: *mut *mut rondo_mesh,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_mesh_root(
        mesh: *const rondo_mesh,
        out: *mut *mut rondo_mesh,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_mesh_for_rank(
        mesh: *const rondo_mesh,
        rank: i64,
        out: *mut *mut rondo_mesh,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_mesh_asker(mesh: *const rondo_mesh) -> i64;
}
extern "C" {
    pub fn rondo_mesh_size(mesh: *const rondo_mesh) -> i64;
}
extern "C" {
    pub fn rondo_mesh_dim_count(mesh: *const rondo_mesh) -> u32;
}
extern "C" {
    pub fn rondo_mesh_dim_size(mesh: *const rondo_mesh, dim: u32) -> i64;
}
extern "C" {
    pub fn rondo_mesh_dim_name(mesh: *const rondo_mesh, dim: u32) -> *const ::core::ffi::c_char;
}
extern "C" {
    pub fn rondo_mesh_find_dim(
        mesh: *const rondo_mesh,
        name: *const ::core::ffi::c_char,
        out_dim: *mut u32,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_mesh_layout(
        mesh: *const rondo_mesh,
        out: *mut rondo_layout,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_mesh_rank_at(mesh: *const rondo_mesh, index: i64) -> i64;
}
extern "C" {
    pub fn rondo_mesh_ranks(
        mesh: *const rondo_mesh,
        out: *mut i64,
        capacity: u64,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_mesh_coordinate(
        mesh: *const rondo_mesh,
        rank: i64,
        out: *mut i64,
        capacity: u64,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_mesh_group(
        mesh: *const rondo_mesh,
        dim: u32,
        rank: i64,
        out: *mut i64,
        capacity: u64,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_mesh_group_member(
        mesh: *const rondo_mesh,
        dim: u32,
        group: i64,
        member: i64,
    ) -> i64;
}
pub const RONDO_ALL_REDUCE: u32 = 1;
pub const RONDO_ALL_GATHER: u32 = 2;
pub const RONDO_REDUCE_SCATTER: u32 = 3;
pub const RONDO_BROADCAST: u32 = 4;
pub const RONDO_ALL_TO_ALL: u32 = 5;
pub const RONDO_REDUCE_SUM: u32 = 0;
pub const RONDO_REDUCE_PRODUCT: u32 = 1;
pub const RONDO_REDUCE_MIN: u32 = 2;
pub const RONDO_REDUCE_MAX: u32 = 3;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_collective {
    pub struct_size: u32,
    pub kind: u32,
    pub mesh: *const rondo_mesh,
    pub mesh_dim: *const ::core::ffi::c_char,
    pub inputs: *const rondo_tensor,
    pub outputs: *const rondo_tensor,
    pub splits: *const i64,
    pub member_count: u32,
    pub tensor_dim: u32,
    pub reduction: u32,
    pub root: u32,
    pub priority: i32,
    pub flags: u32,
}
impl Default for rondo_collective {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
extern "C" {
    pub fn rondo_submit_collective(
        orch: *mut rondo_orch,
        collective: *const rondo_collective,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_call_config_from_json(
        text: *const ::core::ffi::c_char,
        text_bytes: usize,
        name: *const ::core::ffi::c_char,
        out: *mut *mut rondo_call_config,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_call_config_destroy(config: *mut rondo_call_config);
}
extern "C" {
    pub fn rondo_call_config_to_json(
        config: *const rondo_call_config,
        buffer: *mut ::core::ffi::c_char,
        capacity_bytes: usize,
        out_length: *mut usize,
        error: *mut rondo_error,
    ) -> rondo_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_device_info {
    pub struct_size: u32,
    pub multiprocessor_count: u32,
    pub memory_bytes: u64,
    pub name: [::core::ffi::c_char; 256usize],
}
impl Default for rondo_device_info {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
extern "C" {
    pub fn rondo_device_describe(
        ordinal: u32,
        out: *mut rondo_device_info,
        error: *mut rondo_error,
    ) -> rondo_status;
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct rondo_piece {
    pub ndim: u32,
    pub reserved: u32,
    pub origin: [i64; 6usize],
    pub extent: [i64; 6usize],
}
pub const RONDO_PLACE_REPLICATE: i32 = -1;
extern "C" {
    pub fn rondo_mesh_shard(
        mesh: *const rondo_mesh,
        ndim: u32,
        shape: *const i64,
        placements: *const i32,
        coordinate: *const i64,
        count: u32,
        out: *mut rondo_piece,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_shard_view(
        out: *mut rondo_tensor,
        in_: *const rondo_tensor,
        piece: *const rondo_piece,
        error: *mut rondo_error,
    ) -> rondo_status;
}
pub const RONDO_DP_REPLICATE: u32 = 0;
pub const RONDO_DP_ROW_WISE: u32 = 1;
pub const RONDO_DP_COLUMN_WISE: u32 = 2;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct rondo_dp_policy {
    pub struct_size: u32,
    pub cube: u32,
    pub pe: u32,
    pub num_cubes: i32,
    pub num_pes: i32,
    pub cube_start: i32,
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct rondo_shard_spec {
    pub sip: u32,
    pub cube: u32,
    pub pe: u32,
    pub reserved: u32,
    pub offset_bytes: u64,
    pub nbytes: u64,
    pub piece: rondo_piece,
}
extern "C" {
    pub fn rondo_resolve_dp_policy(
        policy: *const rondo_dp_policy,
        ndim: u32,
        shape: *const i64,
        itemsize: i64,
        num_pe: i32,
        num_cubes: i32,
        target_sip: i32,
        out: *mut rondo_shard_spec,
        capacity: u64,
        out_count: *mut u64,
        error: *mut rondo_error,
    ) -> rondo_status;
}
pub const RONDO_SHARDS_PASS_INDEX: u32 = 1;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_sharding {
    pub struct_size: u32,
    pub flags: u32,
    pub tensor_count: u32,
    pub reserved: u32,
    pub mesh: *const rondo_mesh,
    pub placements: *const i32,
    pub policies: *const rondo_dp_policy,
}
impl Default for rondo_sharding {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
extern "C" {
    pub fn rondo_submit_shards(
        orch: *mut rondo_orch,
        task: *const rondo_task,
        sharding: *const rondo_sharding,
        out_first_id: *mut rondo_task_id,
    ) -> rondo_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_api {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_plugin {
    _unused: [u8; 0],
}
pub type rondo_plugin_fn = ::core::option::Option<
    unsafe extern "C" fn(
        api: *const rondo_api,
        name: *const ::core::ffi::c_char,
        out: *mut *const rondo_callable_desc,
    ) -> rondo_status,
>;
extern "C" {
    pub fn rondo_get_api(abi_version: u32) -> *const rondo_api;
}
extern "C" {
    pub fn rondo_callable_identity(callable: *const rondo_callable) -> u64;
}
extern "C" {
    pub fn rondo_plugin_open(
        path: *const ::core::ffi::c_char,
        flags: u32,
        out: *mut *mut rondo_plugin,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_plugin_close(plugin: *mut rondo_plugin);
}
extern "C" {
    pub fn rondo_plugin_callable_count(plugin: *const rondo_plugin) -> u32;
}
extern "C" {
    pub fn rondo_plugin_callable(
        plugin: *const rondo_plugin,
        index: u32,
        out: *mut rondo_callable_desc,
        identity: *mut u64,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_plugin_kernel(
        plugin: *const rondo_plugin,
        callable_index: u32,
        kernel_index: u32,
        out: *mut rondo_kernel_desc,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_prewarm(
        callable: *mut rondo_callable,
        config: *const rondo_call_config,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_run_prepared(
        callable: *mut rondo_callable,
        args: *const rondo_args,
        config: *const rondo_call_config,
        stats: *mut rondo_run_stats,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_run_start(
        callable: *mut rondo_callable,
        args: *const rondo_args,
        config: *const rondo_call_config,
        out: *mut *mut rondo_run,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_run_wait(
        run: *mut rondo_run,
        patience_ns: u64,
        stats: *mut rondo_run_stats,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_run_release(run: *mut rondo_run);
}
pub const RONDO_LEVEL_CHIP: u32 = 0;
pub const RONDO_LEVEL_HOST: u32 = 1;
pub const RONDO_LEVEL_POD: u32 = 2;
pub const RONDO_WORKER_FORK: u32 = 1;
pub const RONDO_WORKER_PIN: u32 = 2;
pub const RONDO_WORKER_NO_INLINE: u32 = 4;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_allocator {
    pub allocate: ::core::option::Option<
        unsafe extern "C" fn(
            context: *mut ::core::ffi::c_void,
            bytes: usize,
            alignment: usize,
        ) -> *mut ::core::ffi::c_void,
    >,
    pub deallocate: ::core::option::Option<
        unsafe extern "C" fn(
            context: *mut ::core::ffi::c_void,
            memory: *mut ::core::ffi::c_void,
            bytes: usize,
        ),
    >,
    pub context: *mut ::core::ffi::c_void,
}
impl Default for rondo_allocator {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_worker_options {
    pub struct_size: u32,
    pub level: u32,
    pub core_count: u32,
    pub child_count: u32,
    pub flags: u32,
    pub reserved: u32,
    pub platform_options: *const ::core::ffi::c_char,
    pub allocator: *const rondo_allocator,
    pub cube_count: u32,
    pub communicator: i32,
    pub device_count: u32,
    pub reserved2: u32,
    pub devices: *const u32,
    pub device_cache_bytes: u64,
    pub stack_bytes: u64,
    pub processors: *const u32,
    pub on_thread: ::core::option::Option<
        unsafe extern "C" fn(context: *mut ::core::ffi::c_void, core: u32, starting: i32),
    >,
    pub thread_context: *mut ::core::ffi::c_void,
    pub run_count: u32,
    pub reserved5: u32,
}
impl Default for rondo_worker_options {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
extern "C" {
    pub fn rondo_worker_create(
        options: *const rondo_worker_options,
        out: *mut *mut rondo_worker,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_worker_destroy(worker: *mut rondo_worker) -> rondo_status;
}
extern "C" {
    pub fn rondo_worker_wait(
        worker: *mut rondo_worker,
        patience_ns: u64,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_worker_trim(worker: *mut rondo_worker, error: *mut rondo_error) -> rondo_status;
}
extern "C" {
    pub fn rondo_worker_child_count(worker: *const rondo_worker) -> u32;
}
extern "C" {
    pub fn rondo_worker_device_count(worker: *const rondo_worker) -> u32;
}
extern "C" {
    pub fn rondo_worker_rank(worker: *const rondo_worker) -> u32;
}
extern "C" {
    pub fn rondo_worker_serve(worker: *mut rondo_worker, error: *mut rondo_error) -> rondo_status;
}
extern "C" {
    pub fn rondo_worker_core_count(worker: *const rondo_worker) -> u32;
}
extern "C" {
    pub fn rondo_worker_cube_count(worker: *const rondo_worker) -> u32;
}
extern "C" {
    pub fn rondo_worker_cube_cores(
        worker: *const rondo_worker,
        cube: u32,
        first_core: *mut u32,
        core_count: *mut u32,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_worker_resolve_rings(
        worker: *const rondo_worker,
        config: *const rondo_call_config,
        out: *mut rondo_runtime_env,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_malloc(
        worker: *mut rondo_worker,
        space: u32,
        dtype: u32,
        ndim: u32,
        shape: *const i64,
        out: *mut rondo_tensor,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_copy(
        worker: *mut rondo_worker,
        to: *const rondo_tensor,
        from: *const rondo_tensor,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_free(
        worker: *mut rondo_worker,
        tensor: *const rondo_tensor,
        error: *mut rondo_error,
    ) -> rondo_status;
}
extern "C" {
    pub fn rondo_worker_bytes_needed(
        options: *const rondo_worker_options,
        desc: *const rondo_callable_desc,
        config: *const rondo_call_config,
        out_bytes: *mut u64,
        error: *mut rondo_error,
    ) -> rondo_status;
}
pub const RONDO_DIAGNOSTIC_SPANS: u32 = 1;
pub const RONDO_DIAGNOSTIC_SWIMLANE: u32 = 2;
pub const RONDO_DIAGNOSTIC_DEPS: u32 = 4;
pub const RONDO_DIAGNOSTIC_SCOPES: u32 = 8;
pub const RONDO_DIAGNOSTIC_ARGS: u32 = 16;
pub type rondo_log_fn = ::core::option::Option<
    unsafe extern "C" fn(
        line: *const ::core::ffi::c_char,
        length: usize,
        user_data: *mut ::core::ffi::c_void,
    ),
>;
extern "C" {
    pub fn rondo_log_set_callback(
        log: rondo_log_fn,
        user_data: *mut ::core::ffi::c_void,
        release: ::core::option::Option<unsafe extern "C" fn(user_data: *mut ::core::ffi::c_void)>,
    ) -> rondo_status;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_span_attribute {
    pub key: *const ::core::ffi::c_char,
    pub value: *const ::core::ffi::c_char,
}
impl Default for rondo_span_attribute {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rondo_span {
    pub struct_size: u32,
    pub depth: u32,
    pub start_ns: u64,
    pub duration_ns: u64,
    pub producer: *const ::core::ffi::c_char,
    pub name: *const ::core::ffi::c_char,
    pub attributes: *const rondo_span_attribute,
    pub attribute_count: u32,
    pub reserved: u32,
}
impl Default for rondo_span {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
extern "C" {
    pub fn rondo_span_now_ns() -> u64;
}
extern "C" {
    pub fn rondo_span_emit(span: *const rondo_span, error: *mut rondo_error) -> rondo_status;
}
extern "C" {
    pub fn rondo_span_name(key: *const ::core::ffi::c_char) -> *const ::core::ffi::c_char;
}
