use std::{fmt, ptr};

use crate::{ffi, sys, CallConfig, Kernel, Scalar, Use};

/// A task's number: 1, 2, 3... in the order of a run's submissions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct TaskId(pub(crate) u64);

impl TaskId {
    /// The number, as messages and diagnostics give it.
    pub fn get(self) -> u64 {
        self.0
    }
}

impl fmt::Display for TaskId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// A kernel with its arguments, made by [`Kernel::task`].
#[derive(Clone, Copy, Debug)]
#[must_use = "a task does nothing until it is submitted"]
pub struct Task<'t, 'run> {
    pub(crate) raw: sys::rondo_task,
    pub(crate) kernel: Kernel,
    pub(crate) uses: &'t [Use<'t, 'run>],
    pub(crate) config: Option<&'t CallConfig>,
}

impl Kernel {
    /// A task that runs this kernel on `uses`.
    #[inline]
    pub fn task<'t, 'run>(self, uses: &'t [Use<'t, 'run>]) -> Task<'t, 'run> {
        let args = sys::rondo_args {
            tensors: uses.as_ptr().cast(),
            scalars: ptr::null(),
            tensor_count: ffi::count(uses.len()),
            scalar_count: 0,
        };
        let struct_size = ffi::struct_size::<sys::rondo_task>();
        let raw = sys::rondo_task { struct_size, kernel: self.index, args, ..Default::default() };
        Task { raw, kernel: self, uses, config: None }
    }
}

impl<'t> Task<'t, '_> {
    /// Sets the task's scalars.
    #[inline]
    pub fn scalars(mut self, scalars: &'t [Scalar]) -> Self {
        self.raw.args.scalars = scalars.as_ptr().cast();
        self.raw.args.scalar_count = ffi::count(scalars.len());
        self
    }

    /// Makes it wait for these tasks, as well as for those that it conflicts with.
    #[inline]
    pub fn after(mut self, tasks: &'t [TaskId]) -> Self {
        (self.raw.after, self.raw.after_count) = (tasks.as_ptr().cast(), ffi::count(tasks.len()));
        self
    }

    /// Among ready tasks, higher starts first.
    #[inline]
    pub fn priority(mut self, priority: i32) -> Self {
        self.raw.priority = priority;
        self
    }

    /// Runs the kernel `count` times (0 means 1), on whichever cores are free. Each block writes its
    /// share through [`Arguments::write_share`](crate::Arguments::write_share).
    #[inline]
    pub fn blocks(mut self, count: u32) -> Self {
        self.raw.block_count = count;
        self
    }

    /// Makes all blocks hold a core at once, so that they may use
    /// [`Call::barrier`](crate::Call::barrier).
    #[inline]
    pub fn sync_start(mut self) -> Self {
        self.raw.flags |= sys::RONDO_TASK_SYNC_START;
        self
    }

    /// The children (cubes, on a chip), any of which may run it.
    #[inline]
    pub fn targets(mut self, targets: &'t [u32]) -> Self {
        (self.raw.targets, self.raw.target_count) = (targets.as_ptr(), ffi::count(targets.len()));
        self
    }

    /// The config of the run that a child kernel starts.
    #[inline]
    pub fn config(mut self, config: &'t CallConfig) -> Self {
        self.config = Some(config);
        self
    }
}
