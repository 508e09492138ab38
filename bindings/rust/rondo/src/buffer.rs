//! Memory that a worker owns.

use std::marker::PhantomData;
use std::{fmt, mem, ptr};

use crate::geometry::{self, describe_view};
use crate::{ffi, sys, Arg, Element, Result, Sink, Source, View, ViewMut, Worker};

/// Row-major memory from [`Worker::zeros`], which a host's children use in place. A reference to it
/// is a [`Source`] or a [`Sink`].
///
/// Dropping it waits for the worker's earlier runs. From inside one of those it cannot, and the
/// memory lasts as long as the worker.
pub struct Buffer<T> {
    raw: sys::rondo_tensor,
    worker: Worker,
    elements: PhantomData<Box<[T]>>,
}

// SAFETY: it owns its elements, as a `Box` does.
unsafe impl<T: Element> Send for Buffer<T> {}
// SAFETY: the same.
unsafe impl<T: Element> Sync for Buffer<T> {}

impl Worker {
    /// Zeroed memory in this process.
    pub fn zeros<T: Element>(&self, shape: &[usize]) -> Result<Buffer<T>> {
        self.zeros_in(0, shape)
    }

    /// The same in a space: 0 is this process, and n is device n - 1 of a chip. Above a chip it is
    /// child n - 1, where its tasks then run.
    pub fn zeros_in<T: Element>(&self, space: usize, shape: &[usize]) -> Result<Buffer<T>> {
        let (sizes, ndim) = (geometry::c_shape(shape)?, ffi::count(shape.len()));
        let (space, mut raw) = (ffi::count(space), sys::rondo_tensor::default());
        // SAFETY: the array has an entry for each dimension.
        ffi::checked(|error| unsafe {
            sys::rondo_malloc(
                self.as_raw(),
                space,
                T::DTYPE.0,
                ndim,
                sizes.as_ptr(),
                &mut raw,
                error,
            )
        })?;
        let buffer = Buffer { raw, worker: self.clone(), elements: PhantomData };
        if space == 0 {
            // SAFETY: the memory is contiguous, and nobody else has seen it.
            unsafe { crate::view::first::<T>(&raw).write_bytes(0, buffer.len()) };
        } else {
            // SAFETY: every bit pattern is an `Element`.
            let zero: T = unsafe { mem::zeroed() };
            let zeros = sys::rondo_tensor { shape: sizes, ndim, ..geometry::vector(&zero, 1) };
            let zeros = sys::rondo_tensor { strides: Default::default(), ..zeros };
            // SAFETY: with no strides, the view names only `zero`.
            ffi::checked(|error| unsafe { sys::rondo_copy(self.as_raw(), &raw, &zeros, error) })?;
        }
        Ok(buffer)
    }

    /// Copies between views of one shape and element type, in any spaces. Waits for the runs started
    /// before it, unless it is called from inside one.
    pub fn copy<'a>(&self, to: impl Sink<'a>, from: impl Source<'a>) -> Result<()> {
        let (to, from) = (to.into_inout(), from.into_input());
        let (to, from) = (to.lend_to(self.as_raw())?, from.lend_to(self.as_raw())?);
        // SAFETY: the two arguments hold the borrows.
        ffi::checked(|error| unsafe {
            sys::rondo_copy(self.as_raw(), to.tensor, from.tensor, error)
        })
    }
}

impl<T: Element> Buffer<T> {
    describe_view!();

    /// 0 for this process's memory, or n for that of device or child n - 1.
    pub fn space(&self) -> usize {
        self.raw.space as usize
    }

    /// The elements, if they are in space 0.
    pub fn view(&self) -> Result<View<'_, T>> {
        // SAFETY: the buffer owns initialised elements.
        unsafe { View::from_raw(&self.raw) }
    }

    /// The same, to change.
    pub fn view_mut(&mut self) -> Result<ViewMut<'_, T>> {
        // SAFETY: the buffer owns initialised elements.
        unsafe { ViewMut::from_raw(&self.raw) }
    }
}

impl<'a, T: Element> Source<'a> for &'a Buffer<T> {
    fn into_input(self) -> Arg<'a> {
        Arg::shared(&self.raw, self.worker.as_raw())
    }
}

impl<'a, T: Element> Sink<'a> for &'a mut Buffer<T> {
    fn into_inout(self) -> Arg<'a> {
        Arg::exclusive(&self.raw, self.worker.as_raw())
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        // SAFETY: nothing borrows the memory any more.
        unsafe { sys::rondo_free(self.worker.as_raw(), &self.raw, ptr::null_mut()) };
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        geometry::debug("Buffer", &self.raw, formatter)
    }
}
