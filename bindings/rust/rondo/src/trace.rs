//! Diagnostics: what a run can write, where its spans go, and spans of the caller's own.

use std::ffi::{c_char, c_void};
use std::ops::{BitOr, BitOrAssign};
use std::panic::{self, AssertUnwindSafe};
use std::ptr;
use std::time::Duration;

use crate::{ffi, sys, Error, Result};

/// A set of diagnostics for [`CallConfig`](crate::CallConfig), joined with `|`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Diagnostics(pub(crate) u32);

impl Diagnostics {
    /// None.
    pub const NONE: Self = Self(0);
    /// A line in the log for each stage of the run.
    pub const SPANS: Self = Self(sys::RONDO_DIAGNOSTIC_SPANS);
    /// A timeline with a lane for each core.
    pub const SWIMLANE: Self = Self(sys::RONDO_DIAGNOSTIC_SWIMLANE);
    /// All tasks and edges.
    pub const DEPS: Self = Self(sys::RONDO_DIAGNOSTIC_DEPS);
    /// Ring use and time blocked, by scope and ring.
    pub const SCOPES: Self = Self(sys::RONDO_DIAGNOSTIC_SCOPES);
    /// The arguments of the tasks in `dump_tasks`.
    pub const ARGS: Self = Self(sys::RONDO_DIAGNOSTIC_ARGS);

    /// Whether all of `other` are in the set.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl BitOr for Diagnostics {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Diagnostics {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

fn check_log(status: sys::rondo_status) -> Result<()> {
    Error::check(status, "the log cannot be replaced from inside itself")
}

/// Sends the whole process's spans to `log`, a line a call and without the newline. It is called on
/// the threads that run or emit, one at a time, and must not run a callable. A panic in it loses
/// that line alone.
pub fn set_log<F: FnMut(&str) + Send + 'static>(log: F) -> Result<()> {
    unsafe extern "C" fn call<F: FnMut(&str)>(line: *const c_char, len: usize, log: *mut c_void) {
        // SAFETY: the line has that length, calls never overlap, and `release` comes after them.
        let (line, log) = unsafe { (ffi::slice_of(line.cast(), len), &mut *log.cast::<F>()) };
        let line = String::from_utf8_lossy(line);
        drop(panic::catch_unwind(AssertUnwindSafe(|| log(line.trim_end_matches('\n')))));
    }
    unsafe extern "C" fn release<F>(log: *mut c_void) {
        // SAFETY: the runtime releases it once.
        let log = unsafe { Box::from_raw(log.cast::<F>()) };
        drop(panic::catch_unwind(AssertUnwindSafe(|| drop(log))));
    }
    let log = Box::into_raw(Box::new(log)).cast();
    // SAFETY: both functions are for this closure's type, and it may move between threads.
    check_log(unsafe { sys::rondo_log_set_callback(Some(call::<F>), log, Some(release::<F>)) })
}

/// Drops the closure of [`set_log`], and sends spans to stderr again.
pub fn reset_log() -> Result<()> {
    // SAFETY: no pointer is given.
    check_log(unsafe { sys::rondo_log_set_callback(None, ptr::null_mut(), None) })
}

/// The name of the span that the key "host", "device", "orch" or "sched" stands for.
pub fn span_name(key: &str) -> Option<&'static str> {
    let key = ffi::c_string("the key", key).ok()?;
    // SAFETY: the key is terminated, and the result is null or a static string.
    unsafe {
        let name = sys::rondo_span_name(key.as_ptr());
        (!name.is_null()).then(|| ffi::static_text(name))
    }
}

/// The monotonic clock that spans are timed by.
pub fn now() -> Duration {
    // SAFETY: it only reads the clock.
    Duration::from_nanos(unsafe { sys::rondo_span_now_ns() })
}

/// A span of the caller's, which is logged as `ext.<producer>.<name>` whatever diagnostics are on.
#[derive(Clone, Debug)]
#[must_use = "a span is logged only by `end` or `emit`"]
pub struct Span<'a> {
    producer: &'a str,
    name: &'a str,
    start: Duration,
    depth: u32,
    attributes: Vec<(&'a str, String)>,
}

impl<'a> Span<'a> {
    /// A span that starts now.
    pub fn begin(producer: &'a str, name: &'a str) -> Self {
        Self { producer, name, start: now(), depth: 0, attributes: Vec::new() }
    }

    /// Sets how many of the caller's spans it lies within.
    pub fn depth(self, depth: u32) -> Self {
        Self { depth, ..self }
    }

    /// Adds `key=value` to its line.
    pub fn attribute(mut self, key: &'a str, value: impl ToString) -> Self {
        self.attributes.push((key, value.to_string()));
        self
    }

    /// Logs it as ending now.
    pub fn end(self) -> Result<()> {
        let start = self.start;
        self.emit(start, now().saturating_sub(start))
    }

    /// Logs it with other times, on the clock of [`now`].
    pub fn emit(self, start: Duration, duration: Duration) -> Result<()> {
        let pairs = self.attributes.iter().flat_map(|(key, value)| [*key, value]);
        let texts = ffi::Names::new([self.producer, self.name].into_iter().chain(pairs))?;
        let attribute = |pair: &[_]| sys::rondo_span_attribute { key: pair[0], value: pair[1] };
        let attributes: Vec<_> = texts.pointers[2..].chunks(2).map(attribute).collect();
        let span = sys::rondo_span {
            struct_size: ffi::struct_size::<sys::rondo_span>(),
            depth: self.depth,
            start_ns: ffi::nanoseconds(start),
            duration_ns: ffi::nanoseconds(duration),
            producer: texts.pointers[0],
            name: texts.pointers[1],
            attributes: attributes.as_ptr(),
            attribute_count: ffi::count(attributes.len()),
            ..Default::default()
        };
        // SAFETY: the span points only to `texts` and `attributes`.
        ffi::checked(|error| unsafe { sys::rondo_span_emit(&span, error) })
    }
}
