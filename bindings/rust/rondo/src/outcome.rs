//! Carrying a closure's error or panic across the C runtime, to the caller of its run.

use std::any::Any;
use std::collections::BTreeMap;
use std::ffi::{c_void, CString};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{mem, process, ptr};

use crate::{sys, Error, ErrorKind, Result, Stats, TaskId};

pub(crate) enum Failure {
    Returned(Error),
    Panicked(Box<dyn Any + Send>),
    /// From a cost function, which has no way to tell the runtime.
    Unreported(Error),
    /// A `Deferred` was dropped, which the runtime knows only by its code.
    Dropped,
}

/// The code of a panic, and of a `Deferred` that was dropped.
pub(crate) const UNFINISHED: i32 = -1;

/// Unwind safety is the caller's concern, as with a thread: the panic resumes there.
#[inline]
pub(crate) fn catch(body: impl FnOnce() -> Result<()>) -> Option<Failure> {
    match panic::catch_unwind(AssertUnwindSafe(body)) {
        Ok(result) => result.err().map(Failure::Returned),
        Err(payload) => Some(Failure::Panicked(payload)),
    }
}

/// No user's code runs under a lock that guards this crate's own data, so that is whole
/// even after a panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Failure {
    fn code(&self) -> i32 {
        match self {
            Self::Returned(error) | Self::Unreported(error) if error.code() == 0 => 1,
            Self::Returned(error) | Self::Unreported(error) => error.code(),
            Self::Panicked(_) | Self::Dropped => UNFINISHED,
        }
    }

    fn message(&self) -> String {
        match self {
            Self::Returned(error) | Self::Unreported(error) => error.to_string(),
            Self::Panicked(payload) => {
                let text = payload.downcast_ref::<String>().map(String::as_str);
                let text = text.or(payload.downcast_ref::<&str>().copied());
                format!("panicked: {}", text.unwrap_or("with no message"))
            }
            Self::Dropped => "a Deferred was dropped without being completed".into(),
        }
    }

    /// A code other than 0, and a message, for the runtime.
    #[cold]
    pub(crate) fn describe(&self) -> (i32, CString) {
        (self.code(), CString::new(self.message().replace('\0', "\\0")).unwrap_or_default())
    }
}

type Held = Arc<dyn Send + Sync>;

/// What the closures of one run leave with it.
#[derive(Default)]
pub(crate) struct Record {
    /// Several cores may fail at once, and the runtime decides which was first.
    failures: Vec<(Option<TaskId>, Failure)>,
    /// The tests of polled tasks, by address.
    held: BTreeMap<usize, Held>,
}

/// Where the closures of one callable leave their failures.
///
/// A run whose `run_data` is not null cannot reuse a CUDA graph. So one run at a time uses the list
/// here, and only a run that is started meanwhile points its `run_data` to a list of its own.
pub(crate) struct Outcomes {
    process: u32,
    is_taken: AtomicBool,
    record: Mutex<Record>,
}

impl Default for Outcomes {
    fn default() -> Self {
        Self { process: process::id(), is_taken: false.into(), record: Mutex::default() }
    }
}

impl Outcomes {
    /// In the process that bound the closure, `run_data` must be that of a live `Outcome`. A forked
    /// child cannot reach its parent's, so only the failure's text travels from there.
    #[cold]
    pub(crate) unsafe fn keep(
        &self,
        run_data: *mut c_void,
        task: Option<TaskId>,
        failure: Failure,
    ) {
        if process::id() == self.process {
            // SAFETY: the caller's promise.
            unsafe { self.record_of(run_data) }.failures.push((task, failure));
        }
    }

    /// Keeps `value` until `let_go` or the run's end. `run_data` is as for `keep`.
    pub(crate) unsafe fn hold(&self, run_data: *mut c_void, key: *mut c_void, value: Held) {
        // SAFETY: the caller's promise.
        unsafe { self.record_of(run_data) }.held.insert(key as usize, value);
    }

    pub(crate) unsafe fn let_go(&self, run_data: *mut c_void, key: *mut c_void) -> Option<Held> {
        // SAFETY: the caller's promise, as for `keep`.
        unsafe { self.record_of(run_data) }.held.remove(&(key as usize))
    }

    unsafe fn record_of(&self, run_data: *mut c_void) -> MutexGuard<'_, Record> {
        if run_data.is_null() || process::id() != self.process {
            return lock(&self.record);
        }
        // SAFETY: the caller's promise, as for `keep`.
        lock(unsafe { &*run_data.cast::<Mutex<Record>>() })
    }
}

/// The failures of one run. It must last until the run has ended.
pub(crate) enum Outcome {
    Shared(Arc<Outcomes>),
    Own(Arc<Mutex<Record>>),
}

impl Outcome {
    pub(crate) fn new(outcomes: &Arc<Outcomes>) -> Self {
        // Acquire pairs with the release in `drop`.
        if outcomes.is_taken.swap(true, Ordering::Acquire) {
            return Self::Own(Arc::default());
        }
        Self::Shared(outcomes.clone())
    }

    pub(crate) fn run_data(&self) -> *mut c_void {
        match self {
            Self::Shared(_) => ptr::null_mut(),
            Self::Own(record) => Arc::as_ptr(record).cast_mut().cast(),
        }
    }

    /// The result of a run that has ended, or the first panic in it.
    pub(crate) fn resolve(
        self,
        mut result: Result<()>,
        stats: &sys::rondo_run_stats,
    ) -> std::thread::Result<Result<Stats>> {
        let Record { failures, held } = mem::take(&mut *lock(match &self {
            Self::Shared(outcomes) => &outcomes.record,
            Self::Own(record) => record,
        }));
        // A scope must go on to wait for its other runs, so a destructor's panic cannot unwind it.
        panic::catch_unwind(AssertUnwindSafe(|| drop(held)))?;
        let mut cause = None;
        for (task, failure) in failures {
            let is_reported = result.as_ref().is_err_and(|error| {
                matches!(error.kind(), ErrorKind::KernelFailed | ErrorKind::OrchestrationFailed)
                    && (error.task(), error.code()) == (task, failure.code())
            });
            match failure {
                Failure::Panicked(payload) => return Err(payload),
                Failure::Returned(error) if is_reported => _ = cause.get_or_insert(error),
                Failure::Dropped if is_reported => {
                    result = result.map_err(|error| error.about(Failure::Dropped.message()));
                }
                Failure::Unreported(error) => result = result.and(Err(error)),
                Failure::Returned(_) | Failure::Dropped => {}
            }
        }
        let stats = Stats::from_raw(stats);
        Ok(result.map(|()| stats).map_err(|error| error.of_run(stats, cause)))
    }
}

impl Drop for Outcome {
    fn drop(&mut self) {
        if let Self::Shared(outcomes) = self {
            // Release pairs with the swap in `new`.
            outcomes.is_taken.store(false, Ordering::Release);
        }
    }
}
