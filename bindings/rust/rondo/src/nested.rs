//! Tasks that make tasks.
//!
//! A named kernel gives up its `Call` for a handle, so its children can reach only the task's views
//! and the handle's blocks, which outlive them whatever the kernel does next. A closure of a graph
//! opens another graph, which may borrow anything and therefore waits.

use std::cell::Cell;
use std::ptr;

use crate::{orch, sys, tensor, Call, Error, Kernel, Orch, Result, Worker};

impl Call<'_> {
    /// The kernel that is running, so that a recursion can submit it again.
    pub fn kernel(&self) -> Kernel {
        self.settings.table.kernel(self.settings.index)
    }

    /// Calls `body` with a handle whose tensors and scalars are this task's. It does not wait for
    /// what `body` submits: the task stays open, holding no core, until all that has finished.
    ///
    /// Refused in a task of several blocks that writes a tensor.
    pub fn orchestrate<T>(
        self,
        body: impl for<'task> FnOnce(&mut Orch<'task>) -> Result<T>,
    ) -> Result<T> {
        let writes = |arg: &sys::rondo_arg| tensor::writes(arg.access);
        if self.block_count() > 1 && self.arguments.raw.tensors().iter().any(writes) {
            return Err(Error::invalid("blocks that share an output cannot submit tasks"));
        }
        // SAFETY: giving up `self` has ended every borrow of the task's elements.
        body(&mut unsafe { self.orch() }?)
    }

    /// While the kernel can borrow the task's elements, the result must not give out its tensors.
    pub(crate) unsafe fn orch(&self) -> Result<Orch<'_>> {
        let mut raw = ptr::null_mut();
        // SAFETY: the kernel has not returned, and the result cannot outlive or leave it.
        unsafe {
            let status = sys::rondo_kernel_orch(self.handle, &mut raw);
            Error::check(status, "this kernel cannot submit tasks")?;
            Ok(Orch::new(raw, self.arguments.raw, &self.settings.table).of_kernel())
        }
    }

    /// Blocks until all that this block has submitted has ended, even in a run that has failed.
    pub(crate) fn wait_for_children(&self) -> Result<()> {
        // SAFETY: the kernel has not returned.
        orch::check(unsafe { sys::rondo_kernel_wait(self.handle) })
    }
}

/// A closure of a graph, while it runs.
pub(crate) struct Parent<'call> {
    pub(crate) call: &'call Call<'call>,
    pub(crate) worker: &'call Worker,
}

thread_local! {
    static PARENT: Cell<*const ()> = const { Cell::new(ptr::null()) };
    static ORCHESTRATION_COUNT: Cell<usize> = const { Cell::new(0) };
}

/// Counts an orchestration as in progress on this thread, while it lives.
pub(crate) struct Orchestrating(());

impl Orchestrating {
    pub(crate) fn begin() -> Self {
        ORCHESTRATION_COUNT.set(Self::count() + 1);
        Self(())
    }

    #[inline]
    pub(crate) fn count() -> usize {
        ORCHESTRATION_COUNT.get()
    }
}

impl Drop for Orchestrating {
    fn drop(&mut self) {
        ORCHESTRATION_COUNT.set(Self::count() - 1);
    }
}

/// In place of a parent, in other code that the runtime has called. No `Parent` has an odd address.
const OTHER: *const () = 1 as *const ();

/// Whether the runtime has called the code that this thread is running.
pub(crate) fn is_in_callback() -> bool {
    !PARENT.get().is_null()
}

/// Says whose code this thread runs, while it lives. It never leaves the function that makes it.
pub(crate) struct Enclosing(*const ());

impl Enclosing {
    /// For a nested graph's body, and all other code that the runtime calls from inside a closure.
    #[inline]
    pub(crate) fn none() -> Self {
        Self(PARENT.replace(OTHER))
    }
}

impl Drop for Enclosing {
    #[inline]
    fn drop(&mut self) {
        PARENT.set(self.0);
    }
}

impl Parent<'_> {
    pub(crate) fn enclose<T>(&self, closure: impl FnOnce() -> T) -> T {
        let _inside = Enclosing(PARENT.replace(ptr::from_ref(self).cast()));
        closure()
    }

    /// Calls `body` with the closure that this is called from, if any.
    pub(crate) fn with_current<T>(body: impl FnOnce(Option<&Parent<'_>>) -> T) -> T {
        let parent = Some(PARENT.get()).filter(|&parent| parent != OTHER);
        // SAFETY: `enclose` is further up this thread's stack, and takes the pointer away again.
        body(parent.and_then(|parent| unsafe { parent.cast::<Parent<'_>>().as_ref() }))
    }
}
