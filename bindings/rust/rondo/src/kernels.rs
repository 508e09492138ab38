//! A callable's kernels, and the functions through which the runtime calls closures.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::Arc;
use std::time::Duration;

use crate::arguments::Lending;
use crate::deferred::Deferral;
use crate::nested;
use crate::orch::Table;
use crate::outcome::{self, Failure, Outcomes};
use crate::{ffi, geometry, sys, Arguments, Call, DType, Definition, DeviceCall, Result, TaskId};

/// Names a kernel to the orchestration that is bound with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel {
    pub(crate) table: u64,
    pub(crate) index: u32,
}

/// The cores that a kernel needs. Onboard, every core serves every kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
#[non_exhaustive]
pub enum CoreKind {
    /// Any core.
    #[default]
    Any = sys::RONDO_CORE_ANY,
    /// A matrix core.
    Matrix = sys::RONDO_CORE_MATRIX,
    /// A vector core.
    Vector = sys::RONDO_CORE_VECTOR,
}

type KernelFn = unsafe extern "C" fn(*const sys::rondo_kernel_call) -> i32;
type Cost<'env> = dyn Fn(&Arguments) -> Result<Duration> + Send + Sync + 'env;
type DeviceBody<'env> = dyn Fn(DeviceCall<'_>) -> Result<()> + Send + Sync + 'env;

/// What a kernel's `user_data` points to. Each closure type gets a function of its own, so a call
/// is not dispatched twice.
#[repr(C)]
pub(crate) struct Entry<'env, F: ?Sized> {
    pub(crate) settings: Settings<'env>,
    body: F,
}

#[derive(Default)]
pub(crate) struct Settings<'env> {
    pub(crate) cost: Option<Box<Cost<'env>>>,
    pub(crate) device_body: Option<Box<DeviceBody<'env>>>,
    pub(crate) scratch_bytes: usize,
    /// The callable's, once the kernel is bound. So is the next.
    pub(crate) outcomes: Arc<Outcomes>,
    pub(crate) table: Arc<Table>,
    /// Its place in that table.
    pub(crate) index: u32,
}

pub(crate) type AnyEntry<'env> = Entry<'env, dyn Send + Sync + 'env>;

/// What runs on a core or a child.
pub(crate) enum Code<'env> {
    None,
    Closure(KernelFn),
    Native(KernelFn),
    Foreign(unsafe extern "C" fn(), String),
    Child(Box<Definition<'env>>),
}

/// A kernel with its settings, for [`Kernels::insert`].
#[must_use]
pub struct KernelDef<'env> {
    pub(crate) name: String,
    pub(crate) code: Code<'env>,
    pub(crate) core_kind: CoreKind,
    pub(crate) flags: u32,
    pub(crate) entry: Box<AnyEntry<'env>>,
}

impl<'env> KernelDef<'env> {
    /// A closure, which many cores may call at once. An error or a panic fails the run.
    pub fn new<F>(name: &str, body: F) -> Self
    where
        F: Fn(Call<'_>) -> Result<()> + Send + Sync + 'env,
    {
        Self::with(name, Code::Closure(call_closure::<F>), body)
    }

    /// A closure for a device, which only enqueues work on the call's stream. The task ends when
    /// that work does. A replay may repeat the work without calling the closure.
    pub fn device<F>(name: &str, body: F) -> Self
    where
        F: Fn(DeviceCall<'_>) -> Result<()> + Send + Sync + 'env,
    {
        Self::with(name, Code::None, ()).or_on_device(body)
    }

    /// Adds such a closure beside the code for a core. Each task goes where it should end sooner.
    pub fn or_on_device<F>(mut self, body: F) -> Self
    where
        F: Fn(DeviceCall<'_>) -> Result<()> + Send + Sync + 'env,
    {
        self.entry.settings.device_body = Some(Box::new(body));
        self
    }

    /// A C function that was written as a Rondo kernel.
    ///
    /// # Safety
    ///
    /// For every task that the orchestration submits, it must keep to the task's views and their
    /// access, and be safe to call on many threads. It must not use `user_data` or `run_data`.
    pub unsafe fn native(name: &str, function: KernelFn) -> Self {
        Self::with(name, Code::Native(function), ())
    }

    /// Any C function, called through libffi with a signature such as
    /// `"void(i32 t0.size, f64 s0, f64* t0, i32 1)"`. Scalars are converted to the types that it
    /// names, and refused if that would change their values.
    ///
    /// # Safety
    ///
    /// `function` must be a C function with that signature. For every task that the orchestration
    /// submits, it must keep to the task's views and their access, and be safe to call on many
    /// threads.
    pub unsafe fn foreign(name: &str, function: *const (), signature: &str) -> Self {
        // SAFETY: the caller's promise; libffi calls it with its real type.
        let function =
            unsafe { std::mem::transmute::<*const (), unsafe extern "C" fn()>(function) };
        Self::with(name, Code::Foreign(function, signature.into()), ())
    }

    /// On a host or pod, a callable that runs on the next level down.
    pub fn child(name: &str, child: Definition<'env>) -> Self {
        Self::with(name, Code::Child(Box::new(child)), ())
    }

    fn with(name: &str, code: Code<'env>, body: impl Send + Sync + 'env) -> Self {
        let entry = Entry { settings: Settings::default(), body };
        Self { name: name.into(), code, core_kind: CoreKind::Any, flags: 0, entry: Box::new(entry) }
    }

    /// Runs it only on this kind of core.
    pub fn core_kind(mut self, kind: CoreKind) -> Self {
        self.core_kind = kind;
        self
    }

    /// Calls its device closure in every replay, in place of capturing its work in a CUDA graph.
    pub fn no_capture(mut self) -> Self {
        self.flags |= sys::RONDO_KERNEL_NO_CAPTURE;
        self
    }

    /// The size of [`Call::take_scratch`].
    pub fn scratch_bytes(mut self, bytes: usize) -> Self {
        self.entry.settings.scratch_bytes = bytes;
        self
    }

    /// On sim, the modelled time of one block. It may look at shapes and scalars, but borrow no
    /// element. An error becomes the run's, once that has ended. Onboard never calls it.
    pub fn cost(
        mut self,
        cost: impl Fn(&Arguments) -> Result<Duration> + Send + Sync + 'env,
    ) -> Self {
        self.entry.settings.cost = Some(Box::new(cost));
        self
    }

    /// Zeroes the one tensor of its task, a whole block of the heap.
    pub(crate) fn clear() -> Self {
        let clear = Self::new("alloc_zeroed", |call| {
            let block = call.raw_tensor(0)?;
            let bytes = geometry::len(block) * DType(block.dtype).size();
            if bytes != 0 {
                // SAFETY: the block is contiguous, and this task's to write.
                unsafe { block.data.cast::<u8>().write_bytes(0, bytes) };
            }
            Ok(())
        });
        clear.cost(|_| Ok(Duration::ZERO))
    }
}

unsafe extern "C" fn call_closure<F>(call: *const sys::rondo_kernel_call) -> i32
where
    F: Fn(Call<'_>) -> Result<()>,
{
    // SAFETY: this function is bound only with an `Entry<F>`, which the callable keeps alive.
    let entry = unsafe { &*(*call).user_data.cast::<Entry<'_, F>>() };
    // SAFETY: the block runs until this function returns.
    unsafe { call_body(call, &entry.settings, Lending::Allowed, &entry.body) }
}

pub(crate) unsafe extern "C" fn call_device_closure(call: *const sys::rondo_kernel_call) -> i32 {
    // SAFETY: every `Entry` begins with its settings.
    let settings = unsafe { &*(*call).user_data.cast::<Settings<'_>>() };
    let Some(body) = &settings.device_body else { return 0 };
    let lending = Lending::Refused("is on a device; pass its pointer to the device's code");
    // SAFETY: the block runs until this function returns.
    unsafe { call_body(call, settings, lending, &|call| body(DeviceCall(call))) }
}

#[inline(always)]
unsafe fn call_body(
    call: *const sys::rondo_kernel_call,
    settings: &Settings<'_>,
    lending: Lending,
    body: &impl Fn(Call<'_>) -> Result<()>,
) -> i32 {
    let (deferral, _outside) = (Cell::new(None), nested::Enclosing::none());
    // SAFETY: the caller is the block's kernel.
    match outcome::catch(|| body(unsafe { Call::new(call, settings, lending, &deferral) })) {
        None => 0,
        // SAFETY: the same.
        Some(failure) => unsafe { fail(call, settings, deferral.take(), failure) },
    }
}

#[cold]
unsafe fn fail(
    call: *const sys::rondo_kernel_call,
    settings: &Settings<'_>,
    deferral: Option<Arc<Deferral>>,
    failure: Failure,
) -> i32 {
    if let Some(deferral) = deferral {
        deferral.abandon();
    }
    let (code, message) = failure.describe();
    // SAFETY: the kernel has not returned, so its run has not ended.
    unsafe {
        settings.outcomes.keep((*call).run_data, Some(TaskId((*call).task)), failure);
        sys::rondo_kernel_fail(call, code, message.as_ptr())
    }
}

pub(crate) unsafe extern "C" fn call_cost(call: *const sys::rondo_kernel_call) -> u64 {
    // SAFETY: the runtime lends the call, and every `Entry` begins with its settings.
    let (call, settings) = unsafe { (&*call, &*(*call).user_data.cast::<Settings<'_>>()) };
    let Some(cost) = &settings.cost else { return 0 };
    let mut time = Duration::ZERO;
    let lending = Lending::Refused("cannot be borrowed by a cost function");
    // SAFETY: the arguments outlive this function, and lend no element.
    let arguments = unsafe { Arguments::new(call, lending) };
    let failure = match outcome::catch(|| cost(&arguments).map(|cost| time = cost)) {
        None => return ffi::nanoseconds(time),
        Some(Failure::Returned(error)) => {
            Failure::Unreported(error.about(format_args!("the cost of task {}", call.task)))
        }
        Some(panic) => panic,
    };
    // SAFETY: the run has not ended.
    unsafe { settings.outcomes.keep(call.run_data, None, failure) };
    0
}

/// The kernels of one callable. Their closures may borrow for `'env`.
pub struct Kernels<'env> {
    table: u64,
    pub(crate) all: Vec<KernelDef<'env>>,
}

impl<'env> Kernels<'env> {
    /// An empty table.
    pub fn new() -> Self {
        static TABLES: AtomicU64 = AtomicU64::new(0);
        // Relaxed: the number only has to be unique.
        Self { table: TABLES.fetch_add(1, Ordering::Relaxed), all: Vec::new() }
    }

    /// Adds a closure, as [`KernelDef::new`] takes it.
    pub fn add<F>(&mut self, name: &str, body: F) -> Kernel
    where
        F: Fn(Call<'_>) -> Result<()> + Send + Sync + 'env,
    {
        self.insert(KernelDef::new(name, body))
    }

    /// Adds any kind of kernel.
    pub fn insert(&mut self, mut kernel: KernelDef<'env>) -> Kernel {
        let index = ffi::count(self.all.len());
        kernel.entry.settings.index = index;
        self.all.push(kernel);
        Kernel { table: self.table, index }
    }
}

impl Default for Kernels<'_> {
    fn default() -> Self {
        Self::new()
    }
}
