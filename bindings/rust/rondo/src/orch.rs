//! What an orchestration may call.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr;
use std::rc::Rc;
use std::sync::Arc;

use crate::arguments::RawArgs;
use crate::config::RawConfig;
use crate::outcome::{self, Outcomes};
use crate::scalar_list::{Readers, NO_WORDS};
use crate::tensor::Brand;
use crate::{ffi, geometry, nested, sys};
use crate::{Element, Error, FromScalar, Kernel, Result, Task, TaskId, Tensor, View, ViewMut};

/// What an orchestration or a kernel submits to. Any call on it may run kernels on this thread.
///
/// A call that the runtime refuses fails the run, and so does every later call. Their errors only
/// say so; the caller of the run gets the cause.
pub struct Orch<'run> {
    raw: *mut sys::rondo_orch,
    args: RawArgs,
    table: &'run Table,
    /// In a kernel's handle, the number of orchestrations that were in progress on its thread.
    kernels_depth: Option<usize>,
    run: Brand<'run>,
}

/// What a submit needs to know of a callable's kernels.
#[derive(Default)]
pub(crate) struct Table {
    /// That of its `Kernels`.
    pub(crate) number: u64,
    /// The index of the kernel that zeroes a block.
    pub(crate) clear: u32,
    /// For each kernel.
    pub(crate) readers: Vec<Readers>,
}

impl Table {
    pub(crate) fn kernel(&self, index: u32) -> Kernel {
        Kernel { table: self.number, index }
    }
}

pub(crate) type Body<'env> = dyn for<'run> Fn(&mut Orch<'run>) -> Result<()> + Send + Sync + 'env;

/// What the C side's `user_data` points to.
pub(crate) struct Orchestration<'env> {
    pub(crate) body: Box<Body<'env>>,
    pub(crate) table: Arc<Table>,
    pub(crate) outcomes: Arc<Outcomes>,
}

pub(crate) unsafe extern "C" fn call_orchestration(
    raw: *mut sys::rondo_orch,
    args: *const sys::rondo_args,
    user_data: *mut c_void,
) -> i32 {
    // SAFETY: the callable keeps its orchestration alive, and the runtime the arguments.
    let (this, args) = unsafe { (&*user_data.cast::<Orchestration<'_>>(), RawArgs::new(*args)) };
    // SAFETY: the same; the body cannot keep it.
    let mut orch = unsafe { Orch::new(raw, args, &this.table) };
    let _outside = nested::Enclosing::none();
    let _counted = nested::Orchestrating::begin();
    outcome::catch(|| (this.body)(&mut orch)).map_or(0, |failure| {
        // SAFETY: `raw` is valid until this function returns, and its run has not ended.
        unsafe {
            let (code, message) = failure.describe();
            this.outcomes.keep(sys::rondo_orch_run_data(raw), None, failure);
            sys::rondo_orch_fail(raw, code, message.as_ptr())
        }
    })
}

#[inline]
pub(crate) fn check(status: sys::rondo_status) -> Result<()> {
    Error::check(status, "the run has failed; its caller gets the cause")
}

impl<'run> Orch<'run> {
    /// The handle must be valid for `'run`, and nothing else may lend the arguments' elements.
    pub(crate) unsafe fn new(raw: *mut sys::rondo_orch, args: RawArgs, table: &'run Table) -> Self {
        Self { raw, args, table, kernels_depth: None, run: PhantomData }
    }

    pub(crate) fn of_kernel(self) -> Self {
        Self { kernels_depth: Some(nested::Orchestrating::count()), ..self }
    }

    /// The C handle, unless its kernel has lent its core to a run, which a call would wait for.
    #[inline]
    pub(crate) fn open(&self) -> Result<*mut sys::rondo_orch> {
        if self.kernels_depth.is_some_and(|depth| depth != nested::Orchestrating::count()) {
            let cause = "a task's own graph or handle cannot be used inside another graph's body";
            return Err(Error::of_kind(crate::ErrorKind::InvalidState, cause));
        }
        Ok(self.raw)
    }

    pub(crate) fn table(&self) -> &'run Table {
        self.table
    }

    /// A second handle. The caller keeps the two from lending elements and submitting at once.
    pub(crate) fn alias(&mut self) -> Self {
        Self { ..*self }
    }

    /// The number of the run's tensors.
    pub fn tensor_count(&self) -> usize {
        self.args.tensors().len()
    }

    /// One of the run's tensors, or in a kernel one of its task's.
    #[inline]
    pub fn tensor(&self, index: usize) -> Result<Tensor<'run>> {
        let (raw, writes) = self.args.tensor(index)?;
        let flags = raw.flags | if writes { 0 } else { sys::RONDO_TENSOR_READ_ONLY };
        Ok(Tensor::with(sys::rondo_tensor { flags, ..*raw }))
    }

    /// All the run's tensors, if there are exactly `N`.
    pub fn tensors<const N: usize>(&self) -> Result<[Tensor<'run>; N]> {
        let count = self.tensor_count();
        if count != N {
            return Err(Error::invalid(format_args!(
                "it takes {N} tensors, and was given {count}"
            )));
        }
        Ok(std::array::from_fn(|index| self.tensor(index).expect("there are N")))
    }

    /// The number of the run's scalars.
    pub fn scalar_count(&self) -> usize {
        self.args.scalars().len()
    }

    /// One of the run's scalars, if its value fits the type. A [`Scalar`](crate::Scalar) fits all.
    pub fn scalar<T: FromScalar>(&self, index: usize) -> Result<T> {
        self.args.scalars().read("scalar", index)
    }

    /// In a child's orchestration, its index in the group that it was submitted with; else 0.
    pub fn rank(&self) -> usize {
        // SAFETY: the orchestration has not returned.
        unsafe { sys::rondo_orch_rank(self.raw) as usize }
    }

    /// The size of that group; 1 outside one.
    pub fn member_count(&self) -> usize {
        // SAFETY: the orchestration has not returned.
        unsafe { sys::rondo_orch_member_count(self.raw) as usize }
    }

    /// The children of the worker that runs the orchestration; 0 on a chip.
    pub fn child_count(&self) -> usize {
        // SAFETY: the orchestration has not returned.
        unsafe { sys::rondo_orch_child_count(self.raw) as usize }
    }

    /// Adds a task after all earlier ones that it conflicts with. Blocks, running tasks, while a
    /// ring is full.
    #[inline]
    pub fn submit(&mut self, task: Task<'_, 'run>) -> Result<TaskId> {
        let readers = self.readers_of(task.kernel)?;
        if task.config.is_some() {
            return self.submit_with_config(task);
        }
        let mut room = NO_WORDS;
        self.submit_raw(&task.to_raw(readers.scalars.encode("scalar", task.scalars, &mut room)?))
    }

    #[inline]
    fn readers_of(&self, kernel: Kernel) -> Result<&'run Readers> {
        if kernel.table != self.table.number {
            return Err(Error::invalid("the kernel belongs to another callable"));
        }
        Ok(&self.table.readers[kernel.index as usize])
    }

    #[cold]
    fn submit_with_config(&mut self, task: Task<'_, 'run>) -> Result<TaskId> {
        self.submit_raw(&self.prepare(&task)?.raw)
    }

    #[inline]
    pub(crate) fn submit_raw(&mut self, task: &sys::rondo_task) -> Result<TaskId> {
        let mut id = 0;
        // SAFETY: the task borrows all that it points to, and its views are this run's.
        check(unsafe { sys::rondo_submit(self.open()?, task, &mut id) }).map(|()| TaskId(id))
    }

    pub(crate) fn prepare<'t>(&self, task: &Task<'t, 'run>) -> Result<Prepared<'t>> {
        let readers = self.readers_of(task.kernel)?;
        let config = task.config.map(|config| config.lower_for(&readers.run_scalars).map(Rc::new));
        let (config, mut room) = (config.transpose()?, NO_WORDS);
        let scalars = readers.scalars.encode("scalar", task.scalars, &mut room)?.to_vec();
        let mut raw = task.to_raw(&scalars);
        raw.config = config.as_ref().map_or(ptr::null(), |config| &config.raw);
        Ok(Prepared { raw, _config: config, _scalars: scalars })
    }

    /// Adds one graph node whose members start together on distinct cores or children. Nothing
    /// orders the members, so one that writes what another uses is refused.
    pub fn submit_group(&mut self, members: &[Task<'_, 'run>]) -> Result<TaskId> {
        self.submit_members(members, 0)
    }

    /// The same, with all members in one cube.
    pub fn submit_group_in_one_cube(&mut self, members: &[Task<'_, 'run>]) -> Result<TaskId> {
        self.submit_members(members, sys::RONDO_GROUP_SAME_CUBE)
    }

    fn submit_members(&mut self, members: &[Task<'_, 'run>], flags: u32) -> Result<TaskId> {
        for (later, task) in members.iter().enumerate() {
            let conflicts = |other: &Task<'_, 'run>| {
                task.uses.iter().any(|a| other.uses.iter().any(|b| a.conflicts_with(b)))
            };
            if let Some(earlier) = members[..later].iter().position(conflicts) {
                return Err(Error::invalid(format_args!(
                    "members {earlier} and {later} of a group share memory that one of them writes"
                )));
            }
        }
        let prepared = members.iter().map(|task| self.prepare(task)).collect::<Result<Vec<_>>>()?;
        let tasks: Vec<*const _> = prepared.iter().map(|task| &task.raw as _).collect();
        let (count, mut id) = (ffi::count(tasks.len()), 0);
        // SAFETY: as in `submit_raw`.
        check(unsafe {
            sys::rondo_submit_group(self.open()?, tasks.as_ptr(), count, flags, &mut id)
        })?;
        Ok(TaskId(id))
    }

    /// Calls `body` in a scope one level deeper, whose end does not wait for its tasks. A tensor
    /// allocated inside is stale afterwards, and is refused.
    pub fn scope<T>(&mut self, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.scope_with(0, body)
    }

    /// The same, but only [`Task::after`] orders the scope's own tasks among themselves.
    ///
    /// # Safety
    ///
    /// Two of those tasks that share memory that one of them writes must have a path of edges
    /// between them. [`Orch::alloc_zeroed`] adds such a task, so allocate outside the scope.
    pub unsafe fn manual_scope<T>(
        &mut self,
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.scope_with(sys::RONDO_SCOPE_MANUAL, body)
    }

    fn scope_with<T>(
        &mut self,
        flags: u32,
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        /// Ends the scope even on a panic, which the orchestration might catch and go on from.
        struct End(*mut sys::rondo_orch);
        impl Drop for End {
            fn drop(&mut self) {
                // SAFETY: the orchestration has not returned. A failure is kept by the run.
                unsafe { sys::rondo_scope_end(self.0) };
            }
        }
        // SAFETY: the orchestration has not returned.
        check(unsafe { sys::rondo_scope_begin(self.open()?, flags) })?;
        let _end = End(self.raw);
        body(self)
    }

    /// Zeroed row-major memory from the current ring's heap. It lives until its scope has ended and
    /// its last task has finished. The zeroing is a task of its own, so that it replays.
    pub fn alloc_zeroed<T: Element>(&mut self, shape: &[usize]) -> Result<Tensor<'run>> {
        // SAFETY: the first task to use the block writes all of it, and reads none.
        let block = unsafe { self.alloc_uninit::<T>(shape) }?;
        self.submit(self.table.kernel(self.table.clear).task(&[block.output()]))?;
        Ok(block)
    }

    /// The same without the zeroing.
    ///
    /// # Safety
    ///
    /// No element may be read before it is written.
    pub unsafe fn alloc_uninit<T: Element>(&mut self, shape: &[usize]) -> Result<Tensor<'run>> {
        let (sizes, ndim) = (geometry::c_shape(shape)?, ffi::count(shape.len()));
        let mut block = sys::rondo_tensor::default();
        // SAFETY: the array has an entry for each dimension.
        check(unsafe {
            sys::rondo_alloc(self.open()?, T::DTYPE.0, ndim, sizes.as_ptr(), &mut block)
        })?;
        Ok(Tensor::with(block))
    }

    /// Ends the life of the block that `tensor` views, before its scope does and without waiting for
    /// its tasks. All views of it are stale afterwards, and are refused.
    pub fn release(&mut self, tensor: &Tensor<'run>) -> Result<()> {
        // SAFETY: the orchestration has not returned, and `&mut self` has ended its borrows.
        check(unsafe { sys::rondo_release(self.open()?, tensor.as_raw()) })
    }

    /// Blocks, running tasks, until none writes `tensor`, and lends its elements. No task can be
    /// submitted while they are borrowed.
    pub fn read<T: Element>(&self, tensor: &Tensor<'run>) -> Result<View<'_, T>> {
        // SAFETY: the wait refuses a stale view, and outlasts the writers. Adding a writer or ending
        // a scope takes `&mut self`.
        unsafe {
            check(sys::rondo_wait(self.open()?, tensor.as_raw(), sys::RONDO_IN))?;
            View::from_raw(tensor.as_raw())
        }
    }

    /// Blocks, running tasks, until none uses `tensor`, and lends its elements to be changed.
    pub fn write<T: Element>(&mut self, tensor: &Tensor<'run>) -> Result<ViewMut<'_, T>> {
        // SAFETY: as in `read`; this wait also outlasts the readers, and refuses a read-only view.
        unsafe {
            check(sys::rondo_wait(self.open()?, tensor.as_raw(), sys::RONDO_INOUT))?;
            ViewMut::from_raw(tensor.as_raw())
        }
    }

    /// The C handle, valid until the orchestration returns.
    pub fn as_raw(&self) -> *mut sys::rondo_orch {
        self.raw
    }
}

/// A task in its C form, with the config and scalars that it points to.
pub(crate) struct Prepared<'t> {
    pub(crate) raw: sys::rondo_task,
    _config: Option<Rc<RawConfig<'t>>>,
    _scalars: Vec<u64>,
}
