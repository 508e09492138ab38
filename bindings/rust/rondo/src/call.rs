//! What a kernel is given.

use std::mem::MaybeUninit;
use std::ops::Deref;
use std::{ptr, slice};

use crate::{ffi, scalar, sys, Arguments, Error, FromScalar, Result, TaskId};

/// One block of a running task. It dereferences to the task's [`Arguments`].
pub struct Call<'call> {
    raw: &'call sys::rondo_kernel_call,
    /// The same address, with leave to reach the runtime's state behind the struct.
    handle: *const sys::rondo_kernel_call,
    arguments: Arguments,
    scratch_bytes: std::cell::Cell<usize>,
}

impl<'call> Call<'call> {
    /// The block must be running for `'call`, and have no other `Call`.
    #[inline]
    pub(crate) unsafe fn new(handle: *const sys::rondo_kernel_call, scratch_bytes: usize) -> Self {
        // SAFETY: the caller's promise.
        let (raw, arguments) = unsafe { (&*handle, Arguments::new(&*handle, true)) };
        Self { raw, handle, arguments, scratch_bytes: scratch_bytes.into() }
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
        scalar::read("run scalar", all, index)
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

    /// Keeps the task open past the kernel's return, holding no core. The tensors go with the
    /// result, to be borrowed afresh on any thread.
    pub fn defer(self) -> Result<Deferred> {
        let tensors: Vec<_> = self.arguments.raw.all_tensors().copied().collect();
        let uses = self.arguments.raw.tensors().iter().zip(&tensors);
        let uses: Vec<_> = uses.map(|(arg, tensor)| sys::rondo_arg { tensor, ..*arg }).collect();
        let scalars = self.arguments.raw.scalars().to_vec();
        let args =
            sys::rondo_args { tensors: uses.as_ptr(), scalars: scalars.as_ptr(), ..self.raw.args };

        let mut completion = ptr::null_mut();
        // SAFETY: the kernel has not returned.
        let status = unsafe { sys::rondo_kernel_defer(self.handle, &mut completion) };
        Error::check(status, "the block has already deferred")?;
        // SAFETY: the copies travel with it, the task runs until `completion` is used, and giving up
        // `self` has ended every earlier borrow.
        let arguments =
            unsafe { Arguments::new(&sys::rondo_kernel_call { args, ..*self.raw }, true) };
        Ok(Deferred { completion, code: -1, arguments, _copies: (tensors, uses, scalars) })
    }
}

impl Deref for Call<'_> {
    type Target = Arguments;

    #[inline]
    fn deref(&self) -> &Arguments {
        &self.arguments
    }
}

/// The open end of a deferred task. It dereferences to the task's [`Arguments`].
///
/// The run waits for it, even when failing. Dropping it fails the run with code -1.
#[must_use = "dropping it fails the run"]
pub struct Deferred {
    completion: *mut sys::rondo_completion,
    code: i32,
    arguments: Arguments,
    _copies: (Vec<sys::rondo_tensor>, Vec<sys::rondo_arg>, Vec<u64>),
}

// SAFETY: any thread may complete a task, and the arguments point only to `_copies` and `Element`s.
unsafe impl Send for Deferred {}

impl Deferred {
    /// Whether the run has failed, timed out or been cancelled.
    pub fn is_cancelled(&self) -> bool {
        // SAFETY: the task has not been completed.
        unsafe { sys::rondo_completion_cancelled(self.completion) != 0 }
    }

    /// Finishes the task.
    pub fn complete(mut self) {
        self.code = 0;
    }

    /// Fails the run, which reports a `code` of 0 as 1.
    pub fn fail(mut self, code: i32) {
        self.code = if code == 0 { 1 } else { code };
    }
}

impl Deref for Deferred {
    type Target = Arguments;

    fn deref(&self) -> &Arguments {
        &self.arguments
    }
}

impl Drop for Deferred {
    fn drop(&mut self) {
        // SAFETY: this is the one use that consumes it.
        unsafe { sys::rondo_complete(self.completion, self.code) }
    }
}
