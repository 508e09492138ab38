use std::fmt;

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
    pub(crate) kernel: Kernel,
    pub(crate) uses: &'t [Use<'t, 'run>],
    pub(crate) config: Option<&'t CallConfig>,
    pub(crate) scalars: &'t [Scalar],
    after: &'t [TaskId],
    targets: &'t [u32],
    priority: i32,
    block_count: u32,
    flags: u32,
}

impl Kernel {
    /// A task that runs this kernel on `uses`.
    #[inline]
    pub fn task<'t, 'run>(self, uses: &'t [Use<'t, 'run>]) -> Task<'t, 'run> {
        Task {
            kernel: self,
            uses,
            config: None,
            scalars: &[],
            after: &[],
            targets: &[],
            priority: 0,
            block_count: 0,
            flags: 0,
        }
    }
}

impl<'t> Task<'t, '_> {
    /// Sets the task's scalars.
    #[inline]
    pub fn scalars(self, scalars: &'t [Scalar]) -> Self {
        Self { scalars, ..self }
    }

    /// Makes it wait for these tasks, as well as for those that it conflicts with.
    #[inline]
    pub fn after(self, after: &'t [TaskId]) -> Self {
        Self { after, ..self }
    }

    /// Among ready tasks, higher starts first.
    #[inline]
    pub fn priority(self, priority: i32) -> Self {
        Self { priority, ..self }
    }

    /// Runs the kernel that many times (0 means 1), on whichever cores are free. Each block writes
    /// its share through [`Arguments::write_share`](crate::Arguments::write_share).
    #[inline]
    pub fn blocks(self, block_count: u32) -> Self {
        Self { block_count, ..self }
    }

    /// Makes all blocks hold a core at once, so that they may use
    /// [`Call::barrier`](crate::Call::barrier).
    #[inline]
    pub fn sync_start(self) -> Self {
        Self { flags: self.flags | sys::RONDO_TASK_SYNC_START, ..self }
    }

    /// The children, any of which may run it. On a chip they are cubes, or devices if the kernel
    /// has code for nothing else.
    #[inline]
    pub fn targets(self, targets: &'t [u32]) -> Self {
        Self { targets, ..self }
    }

    /// The config of the run that a child kernel starts.
    #[inline]
    pub fn config(self, config: &'t CallConfig) -> Self {
        Self { config: Some(config), ..self }
    }

    /// The C form, less the config, with `scalars` as the C form of its own.
    #[inline]
    pub(crate) fn to_raw(self, scalars: &[u64]) -> sys::rondo_task {
        sys::rondo_task {
            struct_size: ffi::struct_size::<sys::rondo_task>(),
            kernel: self.kernel.index,
            args: sys::rondo_args {
                tensors: self.uses.as_ptr().cast(),
                scalars: scalars.as_ptr(),
                tensor_count: ffi::count(self.uses.len()),
                scalar_count: ffi::count(scalars.len()),
            },
            after: self.after.as_ptr().cast(),
            after_count: ffi::count(self.after.len()),
            block_count: self.block_count,
            flags: self.flags,
            priority: self.priority,
            targets: self.targets.as_ptr(),
            target_count: ffi::count(self.targets.len()),
            ..Default::default()
        }
    }
}
