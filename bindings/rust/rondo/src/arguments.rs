//! Lending a task's views to its kernel.
//!
//! The runtime keeps conflicting tasks apart, and `Orch::submit_group` the members of a group. What
//! is left is checked here: one view taken twice, views of one task that overlap, and the blocks of
//! one task. A block cannot know what the others borrow, so its rules depend on the task alone.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use crate::deferred::Deferral;
use crate::overlap::may_overlap;
use crate::scalar_list::{self, ScalarList};
use crate::sys::{self, rondo_tensor};
use crate::{ffi, geometry, tensor, view};
use crate::{DType, Dims, Element, Error, FromScalar, Result, View, ViewMut};

/// Arguments that the runtime has checked.
#[derive(Clone, Copy)]
pub(crate) struct RawArgs(sys::rondo_args);

impl RawArgs {
    /// All that `args` points to must outlive the result.
    #[inline]
    pub(crate) unsafe fn new(args: sys::rondo_args) -> Self {
        Self(args)
    }

    #[inline]
    pub(crate) fn tensors(&self) -> &[sys::rondo_arg] {
        // SAFETY: the promise of `new`.
        unsafe { ffi::slice_of(self.0.tensors, self.0.tensor_count as usize) }
    }

    #[inline]
    pub(crate) fn scalars(&self) -> ScalarList<'_> {
        // SAFETY: the promise of `new`.
        ScalarList(unsafe { ffi::slice_of(self.0.scalars, self.0.scalar_count as usize) })
    }

    #[inline]
    pub(crate) fn all_tensors(&self) -> impl Iterator<Item = &rondo_tensor> {
        // SAFETY: the promise of `new`.
        self.tensors().iter().map(|arg| unsafe { &*arg.tensor })
    }

    /// A view, and whether its access writes.
    #[inline]
    pub(crate) fn tensor(&self, index: usize) -> Result<(&rondo_tensor, bool)> {
        let Some(arg) = self.tensors().get(index) else {
            return Err(scalar_list::missing("tensor", index, self.tensors().len()));
        };
        let writes = tensor::writes(arg.access);
        // SAFETY: the promise of `new`.
        Ok((unsafe { &*arg.tensor }, writes))
    }
}

/// A task's arguments, for use after its kernel has returned.
pub(crate) struct CallCopy {
    pub(crate) call: sys::rondo_kernel_call,
    _lists: (Vec<rondo_tensor>, Vec<sys::rondo_arg>, Vec<u64>),
}

impl CallCopy {
    pub(crate) fn of(call: &sys::rondo_kernel_call, given: &RawArgs) -> Self {
        let tensors: Vec<_> = given.all_tensors().copied().collect();
        let uses = given.tensors().iter().zip(&tensors);
        let uses: Vec<_> = uses.map(|(arg, tensor)| sys::rondo_arg { tensor, ..*arg }).collect();
        let scalars = given.scalars().0.to_vec();
        let args =
            sys::rondo_args { tensors: uses.as_ptr(), scalars: scalars.as_ptr(), ..call.args };
        Self { call: sys::rondo_kernel_call { args, ..*call }, _lists: (tensors, uses, scalars) }
    }
}

#[derive(Default)]
struct IndexSet([Cell<u64>; sys::RONDO_MAX_TENSORS as usize / 64]);

impl IndexSet {
    #[inline]
    fn contains(&self, index: usize) -> bool {
        self.0[index / 64].get() >> (index % 64) & 1 != 0
    }

    #[inline]
    fn insert(&self, index: usize) {
        let word = &self.0[index / 64];
        word.set(word.get() | 1 << (index % 64));
    }
}

/// Whether a task's elements may be borrowed.
pub(crate) enum Lending {
    Allowed,
    /// With the end of a sentence that says why.
    Refused(&'static str),
    WhileOpen(Arc<Deferral>),
}

/// A task's tensors and scalars. A borrow of a tensor counts until the kernel ends, even if it is
/// dropped earlier.
pub struct Arguments {
    pub(crate) raw: RawArgs,
    block_index: usize,
    block_count: usize,
    lending: Lending,
    read: IndexSet,
    written: IndexSet,
}

#[cold]
fn refusal(index: usize, reason: &str) -> Error {
    Error::invalid(format_args!("tensor {index} {reason}"))
}

#[inline]
fn naming<T>(index: usize, result: Result<T>) -> Result<T> {
    result.map_err(|error| error.about(format_args!("tensor {index}")))
}

impl Arguments {
    /// The call's arguments must outlive the result. If lending is `Allowed`, the task must be
    /// running all that time. No other `Arguments` of its block may lend meanwhile.
    #[inline]
    pub(crate) unsafe fn new(call: &sys::rondo_kernel_call, lending: Lending) -> Self {
        Self {
            // SAFETY: the caller's promise.
            raw: unsafe { RawArgs::new(call.args) },
            block_index: call.block_index as usize,
            block_count: call.block_count as usize,
            lending,
            read: IndexSet::default(),
            written: IndexSet::default(),
        }
    }

    /// The number of tensors.
    pub fn tensor_count(&self) -> usize {
        self.raw.tensors().len()
    }

    /// The number of scalars.
    pub fn scalar_count(&self) -> usize {
        self.raw.scalars().len()
    }

    /// A scalar, if its value fits the type.
    #[inline]
    pub fn scalar<T: FromScalar>(&self, index: usize) -> Result<T> {
        self.raw.scalars().read("scalar", index)
    }

    /// A tensor's shape.
    pub fn shape(&self, index: usize) -> Result<Dims> {
        self.raw_tensor(index).map(geometry::shape)
    }

    /// A tensor's strides, in elements.
    pub fn strides(&self, index: usize) -> Result<Dims<isize>> {
        self.raw_tensor(index).map(geometry::strides)
    }

    /// A tensor's element type.
    pub fn dtype(&self, index: usize) -> Result<DType> {
        self.raw_tensor(index).map(|raw| DType(raw.dtype))
    }

    /// A tensor's C descriptor. [`View::from_raw`] and [`ViewMut::from_raw`] borrow from it without
    /// the checks below, for blocks that share memory across a barrier.
    #[inline]
    pub fn raw_tensor(&self, index: usize) -> Result<&rondo_tensor> {
        self.raw.tensor(index).map(|(raw, _)| raw)
    }

    /// Which of the task's blocks this is.
    #[inline]
    pub fn block_index(&self) -> usize {
        self.block_index
    }

    /// The number of the task's blocks.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.block_count
    }

    /// This block's part of `0..len`. The parts are in order, and differ in size by at most 1.
    #[inline]
    pub fn share(&self, len: usize) -> Range<usize> {
        let (size, longer) = (len / self.block_count, len % self.block_count);
        let start = |block: usize| block * size + block.min(longer);
        start(self.block_index)..start(self.block_index + 1)
    }

    /// A tensor, to read. Refused if it is borrowed to write, or could be by another block.
    #[inline]
    pub fn read<T: Element>(&self, index: usize) -> Result<View<'_, T>> {
        // SAFETY: see `lend`.
        self.lend::<T>(index).and_then(|raw| unsafe { View::from_raw(raw) })
    }

    /// The same for a contiguous tensor.
    #[inline]
    pub fn read_slice<T: Element>(&self, index: usize) -> Result<&[T]> {
        let slice = naming(index, view::as_slice(self.lend::<T>(index)?))?;
        // SAFETY: see `lend`.
        Ok(unsafe { &*slice })
    }

    /// A tensor, to read and write. Refused if it is an input, is borrowed already, or overlaps
    /// another of the task's tensors, and in a task of several blocks.
    #[inline]
    pub fn write<T: Element>(&self, index: usize) -> Result<ViewMut<'_, T>> {
        // SAFETY: see `lend_mut`.
        self.lend_whole::<T>(index).and_then(|raw| unsafe { ViewMut::from_raw(raw) })
    }

    /// The same for a contiguous tensor.
    #[inline]
    #[allow(clippy::mut_from_ref)] // Each tensor is lent once.
    pub fn write_slice<T: Element>(&self, index: usize) -> Result<&mut [T]> {
        let slice = naming(index, view::as_slice(self.lend_whole::<T>(index)?))?;
        // SAFETY: see `lend_mut`.
        Ok(unsafe { &mut *slice })
    }

    /// This block's [`share`](Self::share) of a tensor's first dimension, to read and write. To
    /// split along another, submit the tensor transposed.
    #[inline]
    pub fn write_share<T: Element>(&self, index: usize) -> Result<ViewMut<'_, T>> {
        let raw = self.lend_mut::<T>(index)?;
        let share = self.share(naming(index, geometry::size_of_dim(raw, 0))?);
        // SAFETY: see `lend_mut`; the blocks' shares are disjoint.
        unsafe { ViewMut::from_raw(&geometry::narrow(raw, 0, share.start, share.end)) }
    }

    #[inline]
    fn typed<T: Element>(&self, index: usize) -> Result<(&rondo_tensor, bool)> {
        match &self.lending {
            Lending::Refused(reason) => return Err(refusal(index, reason)),
            Lending::WhileOpen(deferral) if !deferral.begin_lending() => {
                return Err(refusal(index, "is gone: the kernel failed after deferring"));
            }
            _ => {}
        }
        let (raw, writes) = self.raw.tensor(index)?;
        naming(index, view::check_elements::<T>(raw)).map(|()| (raw, writes))
    }

    /// No element of the result is lent mutably, now or later, by any block: `lend_mut` refuses this
    /// index, and every other whose view overlaps this one.
    #[inline]
    fn lend<T: Element>(&self, index: usize) -> Result<&rondo_tensor> {
        let (raw, writes) = self.typed::<T>(index)?;
        if writes {
            if self.block_count > 1 {
                return Err(refusal(index, "is written by other blocks; use write_share"));
            }
            if self.written.contains(index) {
                return Err(refusal(index, "is already borrowed to write"));
            }
            self.read.insert(index);
        }
        Ok(raw)
    }

    /// No element of the result is lent again by this block, nor under another index by any block.
    #[inline]
    fn lend_mut<T: Element>(&self, index: usize) -> Result<&rondo_tensor> {
        let (raw, writes) = self.typed::<T>(index)?;
        if !writes {
            return Err(refusal(index, "is an input"));
        }
        if self.written.contains(index) || self.read.contains(index) {
            return Err(refusal(index, "is already borrowed"));
        }
        for (other, tensor) in self.raw.all_tensors().enumerate() {
            if other != index && may_overlap(raw, tensor) {
                return Err(refusal(
                    index,
                    &format!("cannot be written: it overlaps tensor {other}"),
                ));
            }
        }
        self.written.insert(index);
        Ok(raw)
    }

    #[inline]
    fn lend_whole<T: Element>(&self, index: usize) -> Result<&rondo_tensor> {
        if self.block_count > 1 {
            return Err(refusal(index, "is shared by several blocks; use write_share"));
        }
        self.lend_mut::<T>(index)
    }
}
