use std::error::Error as StdError;
use std::fmt::{self, Display};

use crate::{ffi, sys, Stats, TaskId};

/// The result of a call, a kernel or an orchestration.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kind of a failure: the C surface's statuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Bad input; the message names it.
    InvalidArgument,
    /// The call is not possible now, such as a run from inside one of the same worker.
    InvalidState,
    /// A file, symbol or name does not exist.
    NotFound,
    /// This build or platform lacks the feature.
    Unsupported,
    /// The system refused memory.
    OutOfMemory,
    /// A ring's open scopes need more than its `ring_heap`.
    HeapExhausted,
    /// The view's scope has ended, or its memory is gone.
    StaleTensor,
    /// A kernel returned an error.
    KernelFailed,
    /// The orchestration returned an error.
    OrchestrationFailed,
    /// The run's token was triggered.
    Cancelled,
    /// The run outlasted its timeout.
    TimedOut,
    /// A child process ended.
    ChildLost,
    /// On sim, a kernel broke its declared access.
    AccessViolation,
    /// A file could not be read or written.
    Io,
    /// A device faulted, or its driver refused a call.
    DeviceFailed,
    /// Made by [`Error::new`] or [`Error::other`], or a status that this crate does not know.
    Other,
}

impl ErrorKind {
    fn of(status: sys::rondo_status) -> Self {
        match status {
            sys::RONDO_INVALID_ARGUMENT => Self::InvalidArgument,
            sys::RONDO_INVALID_STATE => Self::InvalidState,
            sys::RONDO_NOT_FOUND => Self::NotFound,
            sys::RONDO_UNSUPPORTED => Self::Unsupported,
            sys::RONDO_OUT_OF_MEMORY => Self::OutOfMemory,
            sys::RONDO_HEAP_EXHAUSTED => Self::HeapExhausted,
            sys::RONDO_STALE_TENSOR => Self::StaleTensor,
            sys::RONDO_KERNEL_FAILED => Self::KernelFailed,
            sys::RONDO_ORCHESTRATION_FAILED => Self::OrchestrationFailed,
            sys::RONDO_CANCELLED => Self::Cancelled,
            sys::RONDO_TIMED_OUT => Self::TimedOut,
            sys::RONDO_CHILD_LOST => Self::ChildLost,
            sys::RONDO_ACCESS_VIOLATION => Self::AccessViolation,
            sys::RONDO_IO_ERROR => Self::Io,
            sys::RONDO_DEVICE_FAILED => Self::DeviceFailed,
            _ => Self::Other,
        }
    }
}

/// A failure, which displays as the runtime's message.
#[derive(Debug)]
pub struct Error(Box<Detail>);

#[derive(Debug)]
struct Detail {
    kind: ErrorKind,
    message: String,
    code: i32,
    task: Option<TaskId>,
    stats: Option<Stats>,
    cause: Option<Box<dyn StdError + Send + Sync>>,
}

impl Error {
    /// A failure for a kernel or orchestration to return. The run reports a `code` of 0 as 1.
    pub fn new(code: i32, message: impl Display) -> Self {
        let mut error = Self::of_kind(ErrorKind::Other, message);
        error.0.code = code;
        error
    }

    /// The same, from any error. The run's own error then has `cause` as its `source()`.
    pub fn other(cause: impl Into<Box<dyn StdError + Send + Sync>>) -> Self {
        let cause = cause.into();
        let mut error = Self::new(1, &cause);
        error.0.cause = Some(cause);
        error
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The code of the kernel or orchestration that failed, or 0.
    pub fn code(&self) -> i32 {
        self.0.code
    }

    /// The task that failed or was refused.
    pub fn task(&self) -> Option<TaskId> {
        self.0.task
    }

    /// What a failed run did.
    pub fn stats(&self) -> Option<&Stats> {
        self.0.stats.as_ref()
    }

    #[cold]
    pub(crate) fn of_kind(kind: ErrorKind, message: impl Display) -> Self {
        let message = message.to_string();
        Self(Box::new(Detail { kind, message, code: 0, task: None, stats: None, cause: None }))
    }

    #[cold]
    pub(crate) fn invalid(message: impl Display) -> Self {
        Self::of_kind(ErrorKind::InvalidArgument, message)
    }

    /// For a call that reports only a status.
    #[inline]
    pub(crate) fn check(status: sys::rondo_status, message: impl Display) -> Result<()> {
        match status {
            sys::RONDO_OK => Ok(()),
            _ => Err(Self::of_kind(ErrorKind::of(status), message)),
        }
    }

    #[cold]
    pub(crate) fn from_raw(status: sys::rondo_status, raw: &sys::rondo_error) -> Self {
        // SAFETY: the runtime terminates the message.
        let message = unsafe { ffi::copy_text(raw.message.as_ptr()) }.unwrap_or_default();
        let mut error = Self::of_kind(ErrorKind::of(status), message);
        error.0.code = raw.user_code;
        error.0.task = (raw.task != 0).then_some(TaskId(raw.task));
        error
    }

    pub(crate) fn of_run(mut self, stats: Stats, returned: Option<Error>) -> Self {
        self.0.stats = Some(stats);
        self.0.cause = returned.map_or(self.0.cause.take(), |error| error.0.cause);
        self
    }

    #[cold]
    pub(crate) fn about(mut self, subject: impl Display) -> Self {
        self.0.message = format!("{subject}: {}", self.0.message);
        self
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.message)
    }
}

impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        self.0.cause.as_deref().map(|cause| cause as _)
    }
}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        Self::other(cause)
    }
}
