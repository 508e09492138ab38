//! What a kernel is given.

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ops::Deref;
use std::slice;
use std::sync::Arc;

use crate::arguments::Lending;
use crate::deferred::Deferral;
use crate::kernels::Settings;
use crate::scalar_list::ScalarList;
use crate::{ffi, sys, Arguments, Error, FromScalar, Result, TaskId};

/// One block of a running task. It dereferences to the task's [`Arguments`].
pub struct Call<'call> {
    pub(crate) raw: &'call sys::rondo_kernel_call,
    /// The same address, with leave to reach the runtime's state behind the struct.
    pub(crate) handle: *const sys::rondo_kernel_call,
    pub(crate) arguments: Arguments,
    pub(crate) settings: &'call Settings<'call>,
    /// Where the kernel's caller learns that it has deferred.
    pub(crate) deferral: &'call Cell<Option<Arc<Deferral>>>,
    scratch_bytes: Cell<usize>,
}

impl<'call> Call<'call> {
    /// The block must be running for `'call`, and have no other `Call`.
    #[inline]
    pub(crate) unsafe fn new(
        handle: *const sys::rondo_kernel_call,
        settings: &'call Settings<'call>,
        lending: Lending,
        deferral: &'call Cell<Option<Arc<Deferral>>>,
    ) -> Self {
        // SAFETY: the caller's promise.
        let (raw, arguments) = unsafe { (&*handle, Arguments::new(&*handle, lending)) };
        let scratch_bytes = settings.scratch_bytes.into();
        Self { raw, handle, arguments, settings, deferral, scratch_bytes }
    }

    /// The task's id.
    pub fn task(&self) -> TaskId {
        TaskId(self.raw.task)
    }

    /// The core, which no other running kernel shares.
    pub fn core(&self) -> usize {
        self.raw.core as usize
    }

    /// The cube that the core belongs to.
    pub fn cube(&self) -> usize {
        self.raw.cube as usize
    }

    /// The position in the group; 0 outside one.
    pub fn member_index(&self) -> usize {
        self.raw.member_index as usize
    }

    /// The size of the group; 1 outside one.
    pub fn member_count(&self) -> usize {
        self.raw.member_count as usize
    }

    /// One of the call config's `run_scalars`.
    pub fn run_scalar<T: FromScalar>(&self, index: usize) -> Result<T> {
        // SAFETY: the runtime keeps them until the kernel returns.
        let all =
            unsafe { ffi::slice_of(self.raw.run_scalars, self.raw.run_scalar_count as usize) };
        ScalarList(all).read("run scalar", index)
    }

    /// The kernel's scratch memory, aligned to 64 bytes. A second call gets an empty slice.
    #[allow(clippy::mut_from_ref)] // It is lent once.
    pub fn take_scratch(&self) -> &mut [MaybeUninit<u8>] {
        match self.scratch_bytes.take() {
            0 => &mut [],
            // SAFETY: the memory is this core's until the kernel returns.
            bytes => unsafe { slice::from_raw_parts_mut(self.raw.scratch.cast(), bytes) },
        }
    }

    /// Whether the run has failed, timed out or been cancelled. Long kernels poll it.
    pub fn is_cancelled(&self) -> bool {
        // SAFETY: the kernel has not returned.
        unsafe { sys::rondo_kernel_cancelled(self.handle) != 0 }
    }

    /// Blocks until every block of a sync-start task or group has arrived here or returned.
    pub fn barrier(&self) -> Result<()> {
        // SAFETY: the kernel has not returned.
        match unsafe { sys::rondo_kernel_barrier(self.handle) } {
            sys::RONDO_CANCELLED => Error::check(sys::RONDO_CANCELLED, "the run has stopped"),
            status => Error::check(status, "only a sync-start task or a group has a barrier"),
        }
    }
}

impl Deref for Call<'_> {
    type Target = Arguments;

    #[inline]
    fn deref(&self) -> &Arguments {
        &self.arguments
    }
}
