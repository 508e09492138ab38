//! Tasks that stay open past their kernel's return.

use std::ffi::c_void;
use std::ops::Deref;
use std::sync::{Arc, Mutex};
use std::{mem, ptr};

use crate::arguments::{CallCopy, Lending};
use crate::outcome::{lock, Failure, Outcomes, UNFINISHED};
use crate::{sys, Arguments, Call, Error, Result, TaskId};

/// A completion, which the kernel and its `Deferred` share. It is used when both have let go, so
/// that a kernel's own error comes before that of the `Deferred` that it drops on its way out.
pub(crate) struct Deferral {
    state: Mutex<State>,
    outcomes: Arc<Outcomes>,
    run_data: *mut c_void,
    task: TaskId,
}

struct State {
    /// Null once it has been used.
    completion: *mut sys::rondo_completion,
    code: Option<i32>,
    has_lent: bool,
    kernel_failed: bool,
}

// SAFETY: any thread may complete a task, and `run_data` is a list behind a lock.
unsafe impl Send for Deferral {}
// SAFETY: the same.
unsafe impl Sync for Deferral {}

impl State {
    fn complete(&mut self, code: i32) {
        // SAFETY: it is consumed once.
        unsafe { sys::rondo_complete(mem::replace(&mut self.completion, ptr::null_mut()), code) }
    }
}

impl Deferral {
    /// Whether the task is still open. If so it stays open until the `Deferred` is gone.
    pub(crate) fn begin_lending(&self) -> bool {
        let mut state = lock(&self.state);
        state.has_lent = true;
        !state.completion.is_null()
    }

    /// The kernel has failed, perhaps before it could tell anybody to complete the task. So the task
    /// ends now, unless a thread may be using its elements.
    pub(crate) fn abandon(&self) {
        let mut state = lock(&self.state);
        state.kernel_failed = true;
        if !state.has_lent {
            state.complete(0);
        }
    }
}

impl Drop for Deferral {
    fn drop(&mut self) {
        let mut state = lock(&self.state);
        if state.completion.is_null() {
            return;
        }
        let code = if state.kernel_failed { Some(0) } else { state.code };
        if code.is_none() {
            // SAFETY: the run waits for the completion.
            unsafe { self.outcomes.keep(self.run_data, Some(self.task), Failure::Dropped) };
        }
        state.complete(code.unwrap_or(UNFINISHED));
    }
}

impl Call<'_> {
    /// Keeps the task open past the kernel's return, holding no core. The tensors go with the
    /// result, to be borrowed afresh on any thread.
    pub fn defer(self) -> Result<Deferred> {
        let copy = CallCopy::of(self.raw, &self.arguments.raw);
        let mut completion = ptr::null_mut();
        // SAFETY: the kernel has not returned.
        let status = unsafe { sys::rondo_kernel_defer(self.handle, &mut completion) };
        Error::check(status, "this block cannot defer")?;
        // SAFETY: the completion is alive. Once asked, the run waits for it even if the kernel fails,
        // which is what lets it lend elements.
        unsafe { sys::rondo_completion_cancelled(completion) };
        let state = State { completion, code: None, has_lent: false, kernel_failed: false };
        let deferral = Arc::new(Deferral {
            state: state.into(),
            outcomes: self.settings.outcomes.clone(),
            run_data: self.raw.run_data,
            task: self.task(),
        });
        self.deferral.set(Some(deferral.clone()));
        let lending = Lending::WhileOpen(deferral.clone());
        // SAFETY: the copies travel with it, and giving up `self` has ended every earlier borrow.
        let arguments = unsafe { Arguments::new(&copy.call, lending) };
        Ok(Deferred { deferral, arguments, _copy: copy })
    }
}

/// The open end of a deferred task. It dereferences to the task's [`Arguments`].
///
/// The run waits for it, even when failing, and dropping it fails the run with code -1. But if the
/// kernel fails before this has lent an element, the task ends at once and it lends none.
#[must_use = "dropping it fails the run"]
pub struct Deferred {
    deferral: Arc<Deferral>,
    arguments: Arguments,
    _copy: CallCopy,
}

// SAFETY: the arguments point only to `_copy` and `Element`s.
unsafe impl Send for Deferred {}

impl Deferred {
    /// Whether the run has failed, timed out or been cancelled.
    pub fn is_cancelled(&self) -> bool {
        let state = lock(&self.deferral.state);
        // SAFETY: the completion is used early only if the kernel has failed.
        state.kernel_failed || unsafe { sys::rondo_completion_cancelled(state.completion) != 0 }
    }

    /// Finishes the task.
    pub fn complete(self) {
        lock(&self.deferral.state).code = Some(0);
    }

    /// Fails the run, which reports a `code` of 0 as 1.
    pub fn fail(self, code: i32) {
        lock(&self.deferral.state).code = Some(if code == 0 { 1 } else { code });
    }
}

impl Deref for Deferred {
    type Target = Arguments;

    fn deref(&self) -> &Arguments {
        &self.arguments
    }
}
