//! Runs that do not block.
//!
//! A handle's destructor cannot guard borrowed memory, since `mem::forget` skips it. So, as with
//! `std::thread::scope`, the scope waits, and gives a run up only once it has seen that run end.
//!
//! Neither a scope nor a handle can leave its thread. But that thread runs kernels and
//! orchestrations while it waits, and those can reach both, through a thread-local for example. So
//! a wait can be refused, and every call here can be re-entered.

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::time::Duration;
use std::{process, ptr, thread};

use crate::outcome::Outcome;
use crate::{
    ffi, stats, sys, Arg, CallConfig, Callable, Error, ErrorKind, OnDone, Result, Scalar, Stats,
};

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
    let (mut left, mut ended) = (Vec::new(), Vec::new());
    while !scope.runs.borrow().is_empty() {
        let runs = scope.runs.take();
        for run in runs.iter().filter(|run| run.is_live()) {
            left.push(run.finish().unwrap_or_else(|refusal| {
                // A scope ends where it began, and a run cannot start where it could not be waited
                // for. Were that not so, returning or unwinding would free the run's memory.
                eprintln!("rondo::scope cannot wait for a run that borrows from it: {refusal}");
                process::abort()
            }));
        }
        ended.push(runs);
    }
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
        let (outcome, mut raw) = (callable.new_outcome(), ptr::null_mut());
        callable.with_request(&tensors, scalars, config, &outcome, |args, config| {
            // SAFETY: the runtime copies the request. The scope ends the run while the callable,
            // the memory and the outcome are alive.
            ffi::checked(|error| unsafe {
                sys::rondo_run_start(callable.as_raw(), args, config, &mut raw, error)
            })
        })??;
        let (outcome, _on_done) = (Some(outcome).into(), config.on_done.clone());
        let run = Rc::new(Started { raw: raw.into(), is_awaited: false.into(), outcome, _on_done });
        // Dropping a run drops its hook, which is the user's code. So that comes last.
        let mut ended = Vec::new();
        let mut runs = self.runs.borrow_mut();
        if runs.len() == runs.capacity() {
            ended.extend(runs.iter().filter(|run| !run.is_live()).cloned());
            runs.retain(|run| run.is_live());
        }
        runs.push(run.clone());
        Ok(Run { run, scope: PhantomData })
    }
}

struct Started {
    /// Null once the result has been taken.
    raw: Cell<*mut sys::rondo_run>,
    is_awaited: Cell<bool>,
    outcome: Cell<Option<Outcome>>,
    _on_done: Option<OnDone>,
}

impl Started {
    fn is_live(&self) -> bool {
        !self.raw.get().is_null()
    }

    /// What the run reported, or an error if it has not been seen to end.
    fn wait(&self, patience_ns: u64) -> Result<(Result<()>, sys::rondo_run_stats)> {
        if !self.is_live() || self.is_awaited.replace(true) {
            return Err(Error::of_kind(
                ErrorKind::InvalidState,
                "its scope is waiting for the run",
            ));
        }
        let mut stats = stats::blank();
        // SAFETY: the handle is alive, and `is_awaited` keeps it so.
        let result = ffi::checked(|error| unsafe {
            sys::rondo_run_wait(self.raw.get(), patience_ns, &mut stats, error)
        });
        self.is_awaited.set(false);
        // A refused wait and a failed run can have one status, but only a run has ring sizes.
        match result {
            Err(error) if stats.resolved.ring_task_window[0] == 0 => Err(error),
            result => Ok((result, stats)),
        }
    }

    /// Waits for the run and gives it up. If the wait is refused, the run stays the scope's.
    fn finish(&self) -> Result<thread::Result<Result<Stats>>> {
        let (result, stats) = self.wait(u64::MAX)?;
        // SAFETY: the run has ended, and its handle is given up once.
        unsafe { sys::rondo_run_release(self.raw.replace(ptr::null_mut())) };
        Ok(self.outcome.take().expect("a live run has its outcome").resolve(result, &stats))
    }
}

/// A run that has been started. If it is dropped, its scope waits for it.
pub struct Run<'scope> {
    run: Rc<Started>,
    scope: PhantomData<&'scope ()>,
}

impl Run<'_> {
    /// Blocks until the run has ended, and then returns or panics as [`Callable::run`] does.
    ///
    /// A wait that could never end, as from inside the run itself, is refused. The error is then
    /// [`InvalidState`](ErrorKind::InvalidState), and the scope waits for the run.
    pub fn wait(self) -> Result<Stats> {
        self.run.finish()?.unwrap_or_else(|payload| panic::resume_unwind(payload))
    }

    /// Blocks for at most `patience`, and tells whether the run has ended. On a chip of one core it
    /// carries the run out, however long that takes.
    pub fn wait_for(&self, patience: Duration) -> bool {
        !self.run.is_live() || self.run.wait(ffi::nanoseconds(patience)).is_ok()
    }

    /// [`wait_for`](Self::wait_for) with no patience.
    pub fn is_finished(&self) -> bool {
        self.wait_for(Duration::ZERO)
    }
}
