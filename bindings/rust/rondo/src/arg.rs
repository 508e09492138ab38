//! Lending memory to a run.

use std::marker::PhantomData;
use std::{fmt, ptr};

use crate::geometry::{self, describe_view};
use crate::sys::{self, rondo_tensor};
use crate::{Element, Error, Result, View, ViewMut};

/// A tensor argument of a run, which holds the borrow of its memory. It is not `Clone`, so no two
/// runs can write the same memory at once.
pub struct Arg<'a> {
    raw: rondo_tensor,
    access: u32,
    /// The worker whose child or device holds the memory, if it is not in space 0.
    home: *const sys::rondo_worker,
    borrow: PhantomData<&'a mut [u8]>,
}

// SAFETY: it stands for a shared or a mutable slice of `Element`s, and `home` is only compared.
unsafe impl Send for Arg<'_> {}
// SAFETY: the same.
unsafe impl Sync for Arg<'_> {}

/// Memory that a run may read: a reference to a slice, array, `Vec` or [`Buffer`](crate::Buffer), a
/// [`View`], or an ndarray view.
pub trait Source<'a> {
    /// The memory as a read-only argument.
    fn into_input(self) -> Arg<'a>;
}

/// Memory that a run may write: the mutable forms of a [`Source`].
pub trait Sink<'a> {
    /// The memory as an argument that is read and written.
    fn into_inout(self) -> Arg<'a>;
}

impl<'a> Arg<'a> {
    describe_view!();

    /// Memory that the run only reads. A task that would write it is refused.
    pub fn input(memory: impl Source<'a>) -> Self {
        memory.into_input()
    }

    /// Memory whose every element the run writes, and whose earlier values it does not need.
    pub fn output(memory: impl Sink<'a>) -> Self {
        Self { access: sys::RONDO_OUT, ..memory.into_inout() }
    }

    /// Memory that the run reads and writes.
    pub fn inout(memory: impl Sink<'a>) -> Self {
        memory.into_inout()
    }

    /// The same elements in row-major order under another shape, unless that needs a copy.
    pub fn reshape(self, shape: &[usize]) -> Result<Self> {
        Ok(Self { raw: geometry::reshape(&self.raw, shape)?, ..self })
    }

    /// The caller holds a shared borrow of the memory for `'a`.
    pub(crate) fn shared(raw: &rondo_tensor, home: *const sys::rondo_worker) -> Self {
        let raw = rondo_tensor { flags: raw.flags | sys::RONDO_TENSOR_READ_ONLY, ..*raw };
        Self { raw, access: sys::RONDO_IN, home, borrow: PhantomData }
    }

    /// The caller holds an exclusive borrow of the memory for `'a`.
    pub(crate) fn exclusive(raw: &rondo_tensor, home: *const sys::rondo_worker) -> Self {
        Self { raw: *raw, access: sys::RONDO_INOUT, home, borrow: PhantomData }
    }

    /// The C form, which points into `self`. A space's number means nothing to another
    /// worker.
    pub(crate) fn lend_to(&self, worker: *const sys::rondo_worker) -> Result<sys::rondo_arg> {
        if self.raw.space != 0 && self.home != worker {
            return Err(Error::invalid(
                "the buffer is resident in a child or device of another worker",
            ));
        }
        Ok(sys::rondo_arg { tensor: &self.raw, access: self.access, reserved: 0 })
    }
}

impl fmt::Debug for Arg<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        geometry::debug("Arg", &self.raw, formatter)
    }
}

impl<'a, T: Element> Source<'a> for View<'a, T> {
    fn into_input(self) -> Arg<'a> {
        Arg::shared(self.as_raw(), ptr::null())
    }
}

impl<'a, T: Element> Sink<'a> for ViewMut<'a, T> {
    fn into_inout(self) -> Arg<'a> {
        Arg::exclusive(self.as_raw(), ptr::null())
    }
}

macro_rules! contiguous_memory {
    ($($memory:ty $(where $length:ident)?),*) => {$(
        impl<'a, T: Element $(, const $length: usize)?> Source<'a> for &'a $memory {
            fn into_input(self) -> Arg<'a> {
                View::<T>::from(self).into_input()
            }
        }

        impl<'a, T: Element $(, const $length: usize)?> Sink<'a> for &'a mut $memory {
            fn into_inout(self) -> Arg<'a> {
                ViewMut::<T>::from(self).into_inout()
            }
        }
    )*};
}

contiguous_memory!([T], Vec<T>, Box<[T]>, [T; N] where N);
