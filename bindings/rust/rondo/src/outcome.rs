//! Carrying a closure's error or panic across the C runtime, to the caller of its run.

use std::any::Any;
use std::ffi::{c_void, CString};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, PoisonError};
use std::{mem, process};

use crate::{sys, Error, ErrorKind, Result, Stats, TaskId};

pub(crate) enum Failure {
    Returned(Error),
    Panicked(Box<dyn Any + Send>),
}

/// Unwind safety is the caller's concern, as with a thread: the panic resumes there.
#[inline]
pub(crate) fn catch(body: impl FnOnce() -> Result<()>) -> Option<Failure> {
    match panic::catch_unwind(AssertUnwindSafe(body)) {
        Ok(result) => result.err().map(Failure::Returned),
        Err(payload) => Some(Failure::Panicked(payload)),
    }
}

impl Failure {
    /// A code other than 0, and a message, for the runtime.
    #[cold]
    pub(crate) fn describe(&self) -> (i32, CString) {
        let (code, message) = match self {
            Self::Returned(error) => (error.code(), error.to_string()),
            Self::Panicked(payload) => {
                let text = payload.downcast_ref::<String>().map(String::as_str);
                let text = text.or(payload.downcast_ref::<&str>().copied());
                (-1, format!("panicked: {}", text.unwrap_or("with no message")))
            }
        };
        let message = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
        (if code == 0 { 1 } else { code }, message)
    }
}

/// The `run_data` of a run of closures.
#[derive(Default)]
pub(crate) struct Outcome(Mutex<Failures>);

#[derive(Default)]
struct Failures {
    panic: Option<Box<dyn Any + Send>>,
    /// Several cores may fail at once, and the runtime decides which was first.
    returned: Vec<(Option<TaskId>, Error)>,
}

impl Outcome {
    /// In the process that bound the closure, `run_data` must be null or an `Outcome`. A forked child
    /// cannot reach its parent's, so only the failure's text travels from there.
    #[cold]
    pub(crate) unsafe fn keep(
        run_data: *mut c_void,
        bound_in_process: u32,
        task: Option<TaskId>,
        failure: Failure,
    ) {
        if run_data.is_null() || process::id() != bound_in_process {
            return;
        }
        // SAFETY: the caller's promise.
        let this = unsafe { &*run_data.cast::<Self>() };
        let mut failures = this.0.lock().unwrap_or_else(PoisonError::into_inner);
        match failure {
            Failure::Returned(error) => failures.returned.push((task, error)),
            Failure::Panicked(payload) => _ = failures.panic.get_or_insert(payload),
        }
    }

    /// The result of a run that has ended, or the first panic in it.
    pub(crate) fn resolve(
        &self,
        result: Result<()>,
        stats: &sys::rondo_run_stats,
    ) -> std::thread::Result<Result<Stats>> {
        let failures = mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(payload) = failures.panic {
            return Err(payload);
        }
        let stats = Stats::from_raw(stats);
        Ok(match result {
            Ok(()) => Ok(stats),
            Err(error) => {
                let by_closure = matches!(
                    error.kind(),
                    ErrorKind::KernelFailed | ErrorKind::OrchestrationFailed
                );
                let returned = failures.returned.into_iter().find(|(task, returned)| {
                    by_closure && *task == error.task() && returned.code() == error.code()
                });
                Err(error.of_run(stats, returned.map(|(_, returned)| returned)))
            }
        })
    }
}
