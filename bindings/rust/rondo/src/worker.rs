use std::ffi::c_void;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, ptr};

use crate::{ffi, sys, CallConfig, Error, ErrorKind, Result, RuntimeEnv};

/// What a worker's executors are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
#[non_exhaustive]
pub enum Level {
    /// Cores.
    #[default]
    Chip = sys::RONDO_LEVEL_CHIP,
    /// Chip workers, one process each.
    Host = sys::RONDO_LEVEL_HOST,
    /// Host workers, one MPI rank each.
    Pod = sys::RONDO_LEVEL_POD,
}

/// Settings of a worker, from [`Worker::options`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct WorkerOptions {
    level: Level,
    core_count: usize,
    cube_count: usize,
    child_count: usize,
    flags: u32,
    communicator: i32,
    platform_options: Option<String>,
    device_count: usize,
    devices: Option<Vec<u32>>,
    device_cache_bytes: u64,
    run_count: usize,
    stack_bytes: usize,
    processors: Option<Vec<u32>>,
    on_thread: Option<Arc<ThreadHook>>,
}

struct ThreadHook(Box<dyn Fn(usize, bool) + Send + Sync>);

impl fmt::Debug for ThreadHook {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a closure")
    }
}

// A panic cannot leave the hook, so it cannot show a worker half changed.
impl panic::RefUnwindSafe for ThreadHook {}

unsafe extern "C" fn call_thread_hook(hook: *mut c_void, core: u32, starting: i32) {
    // SAFETY: the worker's handle keeps the hook until its threads have been joined.
    let hook = unsafe { &*hook.cast::<ThreadHook>() };
    drop(panic::catch_unwind(AssertUnwindSafe(|| hook.0(core as usize, starting != 0))));
}

impl WorkerOptions {
    /// A chip by default.
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// Cores per chip, the calling thread included; 0: what the process may use.
    pub fn core_count(self, core_count: usize) -> Self {
        Self { core_count, ..self }
    }

    /// Splits the cores evenly into this many cubes; 0: by shared cache.
    pub fn cube_count(self, cube_count: usize) -> Self {
        Self { cube_count, ..self }
    }

    /// A host's chips, or those of each host in a pod; 0: one for each shared cache.
    pub fn child_count(self, child_count: usize) -> Self {
        Self { child_count, ..self }
    }

    /// Drives the accelerators with the ordinals `0..device_count`. A host deals them out evenly to
    /// its children. With 0, no driver is loaded.
    pub fn device_count(self, device_count: usize) -> Self {
        Self { device_count, devices: None, ..self }
    }

    /// The same for the accelerators with these ordinals.
    pub fn devices(self, ordinals: &[usize]) -> Self {
        let devices = Some(ordinals.iter().copied().map(ffi::count).collect());
        Self { device_count: ordinals.len(), devices, ..self }
    }

    /// The most memory taken on each device for copies of views; 0: nine tenths of what is free.
    pub fn device_cache_bytes(self, device_cache_bytes: u64) -> Self {
        Self { device_cache_bytes, ..self }
    }

    /// A JSON object for the linked platform, such as `{"seed": 7, "check": true}` on sim.
    pub fn platform_options(self, json: impl Into<String>) -> Self {
        Self { platform_options: Some(json.into()), ..self }
    }

    /// Pins the worker's own threads, where the system allows it.
    pub fn pin(self) -> Self {
        Self { flags: self.flags | sys::RONDO_WORKER_PIN, ..self }
    }

    /// The most runs of concurrent callables that are in progress at once; more wait. 0: 16.
    pub fn run_count(self, run_count: usize) -> Self {
        Self { run_count, ..self }
    }

    /// The stack of each core's thread; 0: no less than the main thread's.
    pub fn stack_bytes(self, stack_bytes: usize) -> Self {
        Self { stack_bytes, ..self }
    }

    /// Gives a chip one core on each of these processors.
    pub fn processors(self, numbers: &[usize]) -> Self {
        let processors = Some(numbers.iter().copied().map(ffi::count).collect());
        Self { core_count: numbers.len(), processors, ..self }
    }

    /// Calls `hook` on each thread that the worker starts, with the thread's core: with `true` first
    /// and with `false` last. A panic in it ends that call alone.
    pub fn on_thread(self, hook: impl Fn(usize, bool) + Send + Sync + 'static) -> Self {
        Self { on_thread: Some(Arc::new(ThreadHook(Box::new(hook)))), ..self }
    }

    /// Sends every task through the scheduler, however cheap its kernel has been.
    pub fn no_inline(self) -> Self {
        Self { flags: self.flags | sys::RONDO_WORKER_NO_INLINE, ..self }
    }

    /// Forks a host's children in place of spawning them, so that they can run closures.
    ///
    /// # Safety
    ///
    /// A child has a copy of this process as it was at the fork, with one thread. Child closures
    /// must use nothing that another thread held or was changing at that moment, and no
    /// [`Buffer`](crate::Buffer) except through their arguments, since it is shared and not copied.
    pub unsafe fn fork(self) -> Self {
        Self { flags: self.flags | sys::RONDO_WORKER_FORK, ..self }
    }

    /// A pod's MPI communicator, as `MPI_Comm_c2f` gives it, in place of `MPI_COMM_WORLD`.
    ///
    /// # Safety
    ///
    /// It must be a live communicator whenever [`build`](Self::build) is called.
    pub unsafe fn communicator(self, communicator: i32) -> Self {
        Self { communicator, ..self }
    }

    /// Makes the worker, and starts its threads and children. Every rank of a pod calls it.
    pub fn build(&self) -> Result<Worker> {
        let json = self.platform_options.as_deref();
        let json = json.map(|json| ffi::c_string("platform_options", json)).transpose()?;
        let ordinals = self.devices.as_ref().filter(|ordinals| !ordinals.is_empty());
        let (processors, hook) = (self.processors.as_ref(), self.on_thread.clone());
        if let Some(count) = processors.map(Vec::len).filter(|&n| n == 0 || n != self.core_count) {
            return Err(Error::invalid(format_args!(
                "{count} processors were given for a core_count of {}",
                self.core_count
            )));
        }
        let options = sys::rondo_worker_options {
            struct_size: ffi::struct_size::<sys::rondo_worker_options>(),
            level: self.level as u32,
            core_count: ffi::count(self.core_count),
            cube_count: ffi::count(self.cube_count),
            child_count: ffi::count(self.child_count),
            flags: self.flags,
            communicator: self.communicator,
            platform_options: ffi::or_null(&json),
            device_count: ffi::count(self.device_count),
            devices: ordinals.map_or(ptr::null(), Vec::as_ptr),
            device_cache_bytes: self.device_cache_bytes,
            run_count: ffi::count(self.run_count),
            stack_bytes: self.stack_bytes as u64,
            processors: processors.map_or(ptr::null(), Vec::as_ptr),
            on_thread: hook.is_some().then_some(call_thread_hook),
            thread_context: hook.as_ref().map_or(ptr::null(), Arc::as_ptr).cast_mut().cast(),
            ..Default::default()
        };
        let mut raw = ptr::null_mut();
        // SAFETY: each list has its count of entries, and the handle keeps the hook.
        ffi::checked(|error| unsafe { sys::rondo_worker_create(&options, &mut raw, error) })?;
        Ok(Worker(Arc::new(Handle { raw, _hook: hook })))
    }
}

/// Cores, and the rings that feed them. A clone is the same worker, whose threads are joined once
/// all its clones, callables and buffers are gone.
#[derive(Clone)]
pub struct Worker(Arc<Handle>);

struct Handle {
    raw: *mut sys::rondo_worker,
    _hook: Option<Arc<ThreadHook>>,
}

// SAFETY: any thread may use a worker.
unsafe impl Send for Handle {}
// SAFETY: the same.
unsafe impl Sync for Handle {}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: each run keeps a callable and so the worker, so this is not inside one.
        unsafe { sys::rondo_worker_destroy(self.raw) };
    }
}

impl Worker {
    /// A chip with all the cores that the process may use.
    pub fn new() -> Result<Self> {
        Self::options().build()
    }

    /// The default settings, to change.
    pub fn options() -> WorkerOptions {
        WorkerOptions::default()
    }

    /// The number of cores, the caller's included.
    pub fn core_count(&self) -> usize {
        // SAFETY: the handle is alive.
        unsafe { sys::rondo_worker_core_count(self.as_raw()) as usize }
    }

    /// The number of cubes.
    pub fn cube_count(&self) -> usize {
        // SAFETY: the handle is alive.
        unsafe { sys::rondo_worker_cube_count(self.as_raw()) as usize }
    }

    /// A host's chips or a pod's ranks; 0 for a chip.
    pub fn child_count(&self) -> usize {
        // SAFETY: the handle is alive.
        unsafe { sys::rondo_worker_child_count(self.as_raw()) as usize }
    }

    /// A chip's accelerators; 0 for a host or pod, whose chips have them.
    pub fn device_count(&self) -> usize {
        // SAFETY: the handle is alive.
        unsafe { sys::rondo_worker_device_count(self.as_raw()) as usize }
    }

    /// This process's rank in a pod, or 0. Only rank 0 binds, runs and allocates.
    pub fn rank(&self) -> usize {
        // SAFETY: the handle is alive.
        unsafe { sys::rondo_worker_rank(self.as_raw()) as usize }
    }

    /// On a pod's other ranks, runs what rank 0 sends until that drops its worker. Refused while a
    /// clone exists, since only one thread may serve.
    pub fn serve(self) -> Result<()> {
        let handle = Arc::try_unwrap(self.0).map_err(|_| {
            Error::of_kind(ErrorKind::InvalidState, "a worker that has clones cannot serve")
        })?;
        // SAFETY: the handle is alive, and this thread's alone.
        ffi::checked(|error| unsafe { sys::rondo_worker_serve(handle.raw, error) })
    }

    /// The cores of a cube.
    pub fn cube_cores(&self, cube: usize) -> Result<Range<usize>> {
        let (mut first, mut count) = (0, 0);
        // SAFETY: the handle is alive.
        let status = unsafe {
            sys::rondo_worker_cube_cores(self.as_raw(), ffi::count(cube), &mut first, &mut count)
        };
        Error::check(status, format_args!("there is no cube {cube} among {}", self.cube_count()))?;
        Ok(first as usize..(first + count) as usize)
    }

    /// Blocks until the runs started so far, on any thread, have ended.
    pub fn wait(&self) -> Result<()> {
        self.wait_for(Duration::MAX).map(drop)
    }

    /// The same for at most `patience`. It tells whether they have ended.
    pub fn wait_for(&self, patience: Duration) -> Result<bool> {
        let mut is_pending = false;
        let result = ffi::checked(|error| {
            // SAFETY: the handle is alive.
            let status =
                unsafe { sys::rondo_worker_wait(self.as_raw(), ffi::nanoseconds(patience), error) };
            is_pending = status == sys::RONDO_PENDING;
            if is_pending {
                sys::RONDO_OK
            } else {
                status
            }
        });
        result.map(|()| !is_pending)
    }

    /// Gives back the memory of the rings that no run is using.
    pub fn trim(&self) -> Result<()> {
        // SAFETY: the handle is alive, and no borrow of a ring's memory outlives its run.
        ffi::checked(|error| unsafe { sys::rondo_worker_trim(self.as_raw(), error) })
    }

    /// The ring sizes that a run under `config` would get.
    pub fn resolve_rings(&self, config: &CallConfig) -> Result<RuntimeEnv> {
        let config = config.lower()?;
        let mut sizes = sys::rondo_runtime_env::default();
        // SAFETY: the config borrows what it points to.
        ffi::checked(|error| unsafe {
            sys::rondo_worker_resolve_rings(self.as_raw(), &config.raw, &mut sizes, error)
        })?;
        Ok(RuntimeEnv::from_raw(&sizes))
    }

    /// The C handle, which stays this value's.
    pub fn as_raw(&self) -> *mut sys::rondo_worker {
        self.0.raw
    }
}

impl fmt::Debug for Worker {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Worker")
            .field("core_count", &self.core_count())
            .field("cube_count", &self.cube_count())
            .finish_non_exhaustive()
    }
}
