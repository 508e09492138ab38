use std::ptr;
use std::sync::Arc;

use crate::{sys, Error, Result};

/// A switch that cancels the runs whose config names it: queued, running or yet to come. A clone is
/// the same switch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CancelToken(Arc<Handle>);

#[derive(Debug, PartialEq, Eq)]
struct Handle(*mut sys::rondo_cancel_token);

// SAFETY: any thread may use a token.
unsafe impl Send for Handle {}
// SAFETY: the same.
unsafe impl Sync for Handle {}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: it is given up once, and runs that name it keep it themselves.
        unsafe { sys::rondo_cancel_token_destroy(self.0) }
    }
}

impl CancelToken {
    /// A token that has not been triggered.
    pub fn new() -> Result<Self> {
        let mut raw = ptr::null_mut();
        // SAFETY: the pointer is to a local.
        let status = unsafe { sys::rondo_cancel_token_create(&mut raw) };
        Error::check(status, "out of memory for a cancel token")?;
        Ok(Self(Arc::new(Handle(raw))))
    }

    /// Triggers it for good, without blocking. Safe in a signal handler.
    pub fn cancel(&self) {
        // SAFETY: the handle is alive.
        unsafe { sys::rondo_cancel_token_trigger(self.as_raw()) }
    }

    /// The C handle, which stays this value's.
    pub fn as_raw(&self) -> *mut sys::rondo_cancel_token {
        self.0 .0
    }
}
