//! Runs that do not block.
//!
//! A handle's destructor cannot guard borrowed memory, since `mem::forget` skips it. So, as with
//! `std::thread::scope`, the scope waits. Neither it nor a handle can leave its thread: the runtime
//! cannot wait from inside a run of the same worker, and there it also refuses to start one.

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::time::Duration;
use std::{ptr, thread};

use crate::outcome::Outcome;
use crate::{ffi, stats, sys, Arg, CallConfig, Callable, Result, Scalar, Stats};

/// Calls `body`, which may start runs that borrow from outside it, and then waits for them all.
///
/// If `body` succeeds, the result is the first failure of a run that nobody waited for, if any.
///
/// # Panics
///
/// Resumes a panic of `body` or of such a run, once all have ended.
pub fn scope<'env, T>(
    body: impl for<'scope> FnOnce(&'scope RunScope<'scope, 'env>) -> Result<T>,
) -> Result<T> {
    let scope = RunScope { runs: RefCell::default(), scope: PhantomData, env: PhantomData };
    let mut result = panic::catch_unwind(AssertUnwindSafe(|| body(&scope)));
    // All end before any error or panic is dropped, which runs the user's code.
    let left: Vec<_> = scope.runs.take().iter().filter_map(|run| run.finish()).collect();
    for outcome in left {
        match (&result, outcome) {
            (Ok(_), Err(payload)) => result = Err(payload),
            (Ok(Ok(_)), Ok(Err(error))) => result = Ok(Err(error)),
            _ => {}
        }
    }
    result.unwrap_or_else(|payload| panic::resume_unwind(payload))
}

/// Starts runs that end before [`scope`] returns.
pub struct RunScope<'scope, 'env: 'scope> {
    runs: RefCell<Vec<Rc<Started>>>,
    scope: PhantomData<&'scope mut &'scope ()>,
    env: PhantomData<&'env mut &'env ()>,
}

impl<'scope> RunScope<'scope, '_> {
    /// Queues a run, whose orchestration runs on the worker's own thread. On a chip of one core, it
    /// proceeds inside the next call that waits. The tensors stay borrowed until the scope ends.
    pub fn start(
        &'scope self,
        callable: &'scope Callable<'_>,
        tensors: impl IntoIterator<Item = Arg<'scope>>,
        scalars: &[Scalar],
    ) -> Result<Run<'scope>> {
        self.start_with(callable, tensors, scalars, &CallConfig::new())
    }

    /// The same under a config.
    pub fn start_with(
        &'scope self,
        callable: &'scope Callable<'_>,
        tensors: impl IntoIterator<Item = Arg<'scope>>,
        scalars: &[Scalar],
        config: &CallConfig,
    ) -> Result<Run<'scope>> {
        let tensors: Vec<_> = tensors.into_iter().collect();
        let run = Rc::new(Started { raw: Cell::new(ptr::null_mut()), outcome: Outcome::default() });
        let mut runs = self.runs.borrow_mut();
        if runs.len() == runs.capacity() {
            runs.retain(|run| !run.raw.get().is_null());
        }
        runs.push(run.clone());
        callable.with_request(&tensors, scalars, config, &run.outcome, |args, config| {
            // SAFETY: the runtime copies the request. The scope ends the run while the callable,
            // the memory and the outcome are alive.
            ffi::checked(|error| unsafe {
                sys::rondo_run_start(callable.as_raw(), args, config, run.raw.as_ptr(), error)
            })
        })??;
        Ok(Run { run, scope: PhantomData })
    }
}

struct Started {
    /// Null once the result has been taken.
    raw: Cell<*mut sys::rondo_run>,
    outcome: Outcome,
}

impl Started {
    fn finish(&self) -> Option<thread::Result<Result<Stats>>> {
        let raw = self.raw.replace(ptr::null_mut());
        if raw.is_null() {
            return None;
        }
        let mut stats = stats::blank();
        // SAFETY: the handle is alive, and is given up once.
        let result = ffi::checked(|error| unsafe {
            let status = sys::rondo_run_wait(raw, u64::MAX, &mut stats, error);
            sys::rondo_run_release(raw);
            status
        });
        Some(self.outcome.resolve(result, &stats))
    }
}

/// A run that has been started. If it is dropped, its scope waits for it.
pub struct Run<'scope> {
    run: Rc<Started>,
    scope: PhantomData<&'scope ()>,
}

impl Run<'_> {
    /// Blocks until the run has ended, and then returns or panics as [`Callable::run`] does.
    pub fn wait(self) -> Result<Stats> {
        let outcome =
            self.run.finish().expect("only this call, or the scope's end, finishes a run");
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
    }

    /// Blocks for at most `patience`, and tells whether the run has ended. On a chip of one core it
    /// carries the run out, however long that takes.
    pub fn wait_for(&self, patience: Duration) -> bool {
        let patience_ns = ffi::nanoseconds(patience);
        // SAFETY: the handle is alive until `wait`, or the scope's end.
        let status = unsafe {
            sys::rondo_run_wait(self.run.raw.get(), patience_ns, ptr::null_mut(), ptr::null_mut())
        };
        status != sys::RONDO_PENDING
    }

    /// [`wait_for`](Self::wait_for) with no patience.
    pub fn is_finished(&self) -> bool {
        self.wait_for(Duration::ZERO)
    }
}
