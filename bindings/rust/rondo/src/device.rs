//! Accelerators, and what a kernel for one is given.

use std::ffi::c_void;
use std::ops::Deref;

use crate::{ffi, sys, Arguments, Call, DType, Element, Error, FromScalar, Result, TaskId};

/// An accelerator of this machine.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// What its maker calls it.
    pub name: String,
    /// All the memory that it has, free or not.
    pub memory_bytes: u64,
    /// 0 on sim.
    pub multiprocessor_count: usize,
}

impl DeviceInfo {
    /// Describes the accelerator with this ordinal, counted from 0. It loads the driver. With no
    /// driver or no such device, the error is [`NotFound`](crate::ErrorKind::NotFound).
    pub fn of(ordinal: usize) -> Result<Self> {
        let struct_size = ffi::struct_size::<sys::rondo_device_info>();
        let mut raw = sys::rondo_device_info { struct_size, ..Default::default() };
        // SAFETY: the struct's size is set, and the runtime terminates the name.
        let name = unsafe {
            ffi::checked(|error| sys::rondo_device_describe(ffi::count(ordinal), &mut raw, error))?;
            ffi::copy_text(raw.name.as_ptr()).unwrap_or_default()
        };
        let multiprocessor_count = raw.multiprocessor_count as usize;
        Ok(Self { name, memory_bytes: raw.memory_bytes, multiprocessor_count })
    }
}

/// A `CUstream` of the caller's, for [`CallConfig::stream`](crate::CallConfig::stream).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stream(pub(crate) *mut c_void);

// SAFETY: any thread may use a stream.
unsafe impl Send for Stream {}
// SAFETY: the same.
unsafe impl Sync for Stream {}

impl Stream {
    /// Names a stream, which stays the caller's.
    ///
    /// # Safety
    ///
    /// It must be a live stream until every run whose config names it has ended.
    pub unsafe fn from_raw(stream: *mut c_void) -> Self {
        Self(stream)
    }
}

/// A task on a device, whose kernel only enqueues work on [`stream`](Self::stream).
///
/// It dereferences to the task's [`Arguments`], which give shapes, strides and scalars. They lend no
/// element, since the views point into the device.
pub struct DeviceCall<'call>(pub(crate) Call<'call>);

impl DeviceCall<'_> {
    /// The `CUstream` to enqueue on. On sim it is null, and the kernel computes directly.
    pub fn stream(&self) -> *mut c_void {
        self.0.raw.stream
    }

    /// The device's index in the worker.
    pub fn device(&self) -> usize {
        self.0.raw.device as usize
    }

    /// The task's id.
    pub fn task(&self) -> TaskId {
        self.0.task()
    }

    /// One of the call config's `run_scalars`.
    pub fn run_scalar<T: FromScalar>(&self, index: usize) -> Result<T> {
        self.0.run_scalar(index)
    }

    /// The device address of a tensor's first element, to read. Its
    /// [`strides`](Arguments::strides) may differ from those submitted.
    pub fn pointer<T: Element>(&self, index: usize) -> Result<*const T> {
        let raw = self.raw_tensor(index)?;
        let (held, wanted) = (DType(raw.dtype), T::DTYPE);
        if held != wanted {
            return Err(Error::invalid(format_args!(
                "tensor {index}: the elements are {held:?}, not {wanted:?}"
            )));
        }
        Ok(raw.data.cast_const().cast())
    }

    /// The same, to write. Refused for an input.
    pub fn pointer_mut<T: Element>(&self, index: usize) -> Result<*mut T> {
        if !self.raw.tensor(index)?.1 {
            return Err(Error::invalid(format_args!("tensor {index} is an input")));
        }
        self.pointer(index).map(<*const T>::cast_mut)
    }
}

impl Deref for DeviceCall<'_> {
    type Target = Arguments;

    fn deref(&self) -> &Arguments {
        &self.0
    }
}
