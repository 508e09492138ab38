//! Settings of one run.

use std::ffi::{c_void, CStr, OsStr};
use std::marker::PhantomData;
use std::os::unix::ffi::OsStrExt;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, ptr};

use crate::ffi::{self, Texts};
use crate::scalar_list::{is_small_integer, Reader, NO_WORDS};
use crate::{nested, sys, CancelToken, Diagnostics, Error, Result, Scalar, Stream};

const RING_COUNT: usize = sys::RONDO_RING_COUNT as usize;

/// One value for all four rings, or a value for each.
pub trait PerRing {
    /// The value of each ring.
    fn per_ring(self) -> [u64; RING_COUNT];
}

impl PerRing for u64 {
    fn per_ring(self) -> [u64; RING_COUNT] {
        [self; RING_COUNT]
    }
}

impl PerRing for [u64; RING_COUNT] {
    fn per_ring(self) -> [u64; RING_COUNT] {
        self
    }
}

/// Ring sizes; entry r is for scope depth r. In a config, 0 falls through to the `PTO2_RING_*`
/// variables and then to the platform's default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RuntimeEnv {
    /// Tasks: a power of two, 4 to 2^26.
    pub ring_task_window: [u64; RING_COUNT],
    /// Bytes: at least 1024.
    pub ring_heap: [u64; RING_COUNT],
    /// Edges: 4 to `i32::MAX`.
    pub ring_dep_pool: [u64; RING_COUNT],
}

impl RuntimeEnv {
    pub(crate) fn from_raw(raw: &sys::rondo_runtime_env) -> Self {
        let sys::rondo_runtime_env { ring_task_window, ring_heap, ring_dep_pool } = *raw;
        Self { ring_task_window, ring_heap, ring_dep_pool }
    }

    fn to_raw(self) -> sys::rondo_runtime_env {
        let Self { ring_task_window, ring_heap, ring_dep_pool } = self;
        sys::rondo_runtime_env { ring_task_window, ring_heap, ring_dep_pool }
    }
}

type DoneHook = Box<dyn Fn(Result<()>) + Send + Sync>;

/// The closure of [`CallConfig::on_done`]. Clones are equal.
#[derive(Clone)]
pub struct OnDone(Arc<DoneHook>);

impl OnDone {
    /// It must outlive the run.
    pub(crate) fn attach(&self, config: &mut sys::rondo_call_config) {
        unsafe extern "C" fn call(hook: *mut c_void, how: sys::rondo_status) {
            // SAFETY: the promise of `attach`.
            let (hook, _outside) =
                (unsafe { &*hook.cast::<DoneHook>() }, nested::Enclosing::none());
            let how = Error::check(how, "the run has failed; its caller gets the cause");
            drop(panic::catch_unwind(AssertUnwindSafe(|| hook(how))));
        }
        config.on_done = Some(call);
        config.done_data = Arc::as_ptr(&self.0).cast_mut().cast();
    }
}

impl PartialEq for OnDone {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for OnDone {}

// A panic cannot leave the closure, so it cannot show a config half changed.
impl panic::UnwindSafe for OnDone {}
impl panic::RefUnwindSafe for OnDone {}

impl fmt::Debug for OnDone {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a closure")
    }
}

/// Settings of one run. Set the fields, or chain the methods of the same names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub struct CallConfig {
    /// Ring sizes.
    pub runtime_env: RuntimeEnv,
    /// Queueing included, and rounded up to a whole millisecond.
    pub timeout: Option<Duration>,
    /// The token that cancels the run.
    pub cancel: Option<CancelToken>,
    /// Values that only kernels see, so that replay survives a change.
    pub run_scalars: Vec<Scalar>,
    /// The diagnostics to write.
    pub diagnostics: Diagnostics,
    /// The folder that they go under.
    pub output_prefix: Option<PathBuf>,
    /// The tasks of [`Diagnostics::ARGS`], such as `"1-10,42,gemm"`; `None` is all.
    pub dump_tasks: Option<String>,
    /// The run's device work follows what this stream held at the call; `None` is each device's
    /// default stream.
    pub stream: Option<Stream>,
    /// Added to each task's, for runs that overlap.
    pub priority: i32,
    /// Called as the run ends. A task's config has no use for it.
    pub on_done: Option<OnDone>,
}

impl CallConfig {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the task windows.
    pub fn ring_task_window(mut self, tasks: impl PerRing) -> Self {
        self.runtime_env.ring_task_window = tasks.per_ring();
        self
    }

    /// Sets the heaps.
    pub fn ring_heap(mut self, bytes: impl PerRing) -> Self {
        self.runtime_env.ring_heap = bytes.per_ring();
        self
    }

    /// Sets the dependency pools.
    pub fn ring_dep_pool(mut self, edges: impl PerRing) -> Self {
        self.runtime_env.ring_dep_pool = edges.per_ring();
        self
    }

    /// Sets the timeout.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Sets the token.
    pub fn cancel(self, token: &CancelToken) -> Self {
        Self { cancel: Some(token.clone()), ..self }
    }

    /// Sets the run scalars.
    pub fn run_scalars(self, scalars: &[Scalar]) -> Self {
        Self { run_scalars: scalars.to_vec(), ..self }
    }

    /// Sets the diagnostics.
    pub fn diagnostics(self, diagnostics: Diagnostics) -> Self {
        Self { diagnostics, ..self }
    }

    /// Sets where diagnostics go.
    pub fn output_prefix(self, prefix: impl Into<PathBuf>) -> Self {
        Self { output_prefix: Some(prefix.into()), ..self }
    }

    /// Sets the tasks whose arguments are dumped.
    pub fn dump_tasks(self, tasks: impl Into<String>) -> Self {
        Self { dump_tasks: Some(tasks.into()), ..self }
    }

    /// Sets the stream.
    pub fn stream(self, stream: Stream) -> Self {
        Self { stream: Some(stream), ..self }
    }

    /// Sets the priority.
    pub fn priority(self, priority: i32) -> Self {
        Self { priority, ..self }
    }

    /// Calls `hook` as the run ends, on the thread that carried it out, and before any wait for it
    /// returns. It must not wait for the worker. A panic in it ends that call alone.
    pub fn on_done(self, hook: impl Fn(Result<()>) + Send + Sync + 'static) -> Self {
        Self { on_done: Some(OnDone(Arc::new(Box::new(hook)))), ..self }
    }

    /// Reads a config from JSON in UTF-8 or UTF-16. `name`, such as a file's path, starts each
    /// message.
    pub fn from_json(json: impl AsRef<[u8]>, name: &str) -> Result<Self> {
        let (json, name) = (json.as_ref(), ffi::c_string("the name", name)?);
        let mut owned = ptr::null_mut();
        // SAFETY: the text has that length. The result is copied, and then freed once.
        unsafe {
            let text = json.as_ptr().cast();
            ffi::checked(|error| {
                sys::rondo_call_config_from_json(text, json.len(), name.as_ptr(), &mut owned, error)
            })?;
            let config = Self::from_raw(&*owned);
            sys::rondo_call_config_destroy(owned);
            Ok(config)
        }
    }

    unsafe fn from_raw(raw: &sys::rondo_call_config) -> Self {
        // SAFETY: the caller promises a valid config.
        let (scalars, prefix) = unsafe {
            let scalars = ffi::slice_of(raw.run_scalars, raw.run_scalar_count as usize);
            (scalars, (!raw.output_prefix.is_null()).then(|| CStr::from_ptr(raw.output_prefix)))
        };
        // The C form has no types, and a large integer has the bits of some float.
        let scalar = |&bits: &u64| match is_small_integer(bits) {
            true => Scalar::from(bits as i64),
            false => Scalar::from_bits(bits),
        };
        Self {
            runtime_env: RuntimeEnv::from_raw(&raw.runtime_env),
            timeout: (raw.timeout_ms != 0).then(|| Duration::from_millis(raw.timeout_ms)),
            cancel: None,
            stream: None,
            priority: raw.priority,
            on_done: None,
            run_scalars: scalars.iter().map(scalar).collect(),
            diagnostics: Diagnostics(raw.diagnostics),
            // SAFETY: the same.
            dump_tasks: unsafe { ffi::copy_text(raw.dump_tasks) },
            output_prefix: prefix.map(|prefix| OsStr::from_bytes(prefix.to_bytes()).into()),
        }
    }

    /// The config, less its token, stream, priority and `on_done`, as JSON.
    pub fn to_json(&self) -> Result<String> {
        let config = self.lower()?;
        // SAFETY: the buffer has that capacity.
        ffi::written_text(|buffer, capacity, length, error| unsafe {
            sys::rondo_call_config_to_json(&config.raw, buffer, capacity, length, error)
        })
    }

    pub(crate) fn lower(&self) -> Result<RawConfig<'_>> {
        self.lower_for(&Reader::default())
    }

    /// The C form, with the run scalars as `reader` takes them.
    pub(crate) fn lower_for(&self, reader: &Reader) -> Result<RawConfig<'_>> {
        let mut room = NO_WORDS;
        let scalars = reader.encode("run scalar", &self.run_scalars, &mut room)?.to_vec();
        let mut texts = Texts::default();
        let mut keep =
            |what, text: Option<&[u8]>| text.map_or(Ok(ptr::null()), |text| texts.keep(what, text));
        let prefix = self.output_prefix.as_ref().map(|prefix| prefix.as_os_str().as_bytes());
        // The C side reads 0 as no timeout.
        let timeout_ms = self.timeout.map_or(0, |timeout| {
            u64::try_from(timeout.as_nanos().div_ceil(1_000_000)).unwrap_or(u64::MAX).max(1)
        });
        let raw = sys::rondo_call_config {
            struct_size: ffi::struct_size::<sys::rondo_call_config>(),
            diagnostics: self.diagnostics.0,
            runtime_env: self.runtime_env.to_raw(),
            timeout_ms,
            priority: self.priority,
            output_prefix: keep("output_prefix", prefix)?,
            dump_tasks: keep("dump_tasks", self.dump_tasks.as_deref().map(str::as_bytes))?,
            cancel: self.cancel.as_ref().map_or(ptr::null_mut(), CancelToken::as_raw),
            run_scalars: scalars.as_ptr(),
            run_scalar_count: ffi::count(scalars.len()),
            stream: self.stream.map_or(ptr::null_mut(), |stream| stream.0),
            ..Default::default()
        };
        Ok(RawConfig { raw, _texts: texts, _scalars: scalars, config: PhantomData })
    }
}

/// A config in its C form.
pub(crate) struct RawConfig<'a> {
    pub(crate) raw: sys::rondo_call_config,
    _texts: Texts,
    _scalars: Vec<u64>,
    config: PhantomData<&'a CallConfig>,
}
