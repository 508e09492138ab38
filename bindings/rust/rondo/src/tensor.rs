use std::fmt;
use std::marker::PhantomData;

use crate::geometry::{self, derive_views, describe_view};
use crate::sys::{self, rondo_tensor};
use crate::{DType, Error, Reduction, Result};

/// Invariant, so that what belongs to one run cannot be passed off as another's.
pub(crate) type Brand<'run> = PhantomData<fn(&'run ()) -> &'run ()>;

/// A view of a run's memory, for its orchestration to cut up and give to tasks. Copy it freely: it
/// reaches no element, and cannot leave the run.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Tensor<'run> {
    raw: rondo_tensor,
    run: Brand<'run>,
}

impl<'run> Tensor<'run> {
    describe_view!();
    derive_views!();

    /// A view of memory that is not among the run's arguments.
    ///
    /// # Safety
    ///
    /// The descriptor must be valid and, unless it is read-only, name no element twice. Its elements
    /// must be initialised, and lent to the run as an [`Arg`](crate::Arg) would lend them. In a
    /// static graph, that holds for every replay too.
    pub unsafe fn from_raw(raw: rondo_tensor) -> Self {
        Self::with(raw)
    }

    #[inline]
    pub(crate) fn with(raw: rondo_tensor) -> Self {
        Self { raw, run: PhantomData }
    }

    /// The element type.
    pub fn dtype(&self) -> DType {
        DType(self.raw.dtype)
    }

    /// 0 for this process's memory, or n for that of device or child n - 1.
    pub fn space(&self) -> usize {
        self.raw.space as usize
    }

    /// Consecutive slices of `size` along one dimension; the last may be shorter.
    #[inline]
    pub fn chunks(self, dim: usize, size: usize) -> Result<impl ExactSizeIterator<Item = Self>> {
        let total = geometry::size_of_dim(&self.raw, dim)?;
        if size == 0 {
            return Err(Error::invalid("chunks cannot have a size of 0"));
        }
        Ok((0..total).step_by(size).map(move |start| {
            Self::with(geometry::narrow(&self.raw, dim, start, start + size.min(total - start)))
        }))
    }

    /// For a task that reads the view.
    #[inline]
    pub fn input(&self) -> Use<'_, 'run> {
        self.used_as(sys::RONDO_IN)
    }

    /// For a task that writes every element, and reads none first.
    #[inline]
    pub fn output(&self) -> Use<'_, 'run> {
        self.used_as(sys::RONDO_OUT)
    }

    /// For a task that reads and writes the view.
    #[inline]
    pub fn inout(&self) -> Use<'_, 'run> {
        self.used_as(sys::RONDO_INOUT)
    }

    /// The same, for tasks that may run in any order among themselves, one at a time.
    #[inline]
    pub fn commute(&self) -> Use<'_, 'run> {
        self.used_as(sys::RONDO_COMMUTE)
    }

    /// For a task that gets a private view, filled with the reduction's identity. Such tasks run
    /// together, and their views are folded into this one in the order of their submission.
    #[inline]
    pub fn reduce(&self, how: Reduction) -> Use<'_, 'run> {
        self.used_as(how.access())
    }

    #[inline]
    fn used_as(&self, access: u32) -> Use<'_, 'run> {
        Use { raw: sys::rondo_arg { tensor: &self.raw, access, reserved: 0 }, tensor: PhantomData }
    }
}

impl fmt::Debug for Tensor<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        geometry::debug("Tensor", &self.raw, formatter)
    }
}

#[inline]
pub(crate) fn writes(access: u32) -> bool {
    access & !sys::RONDO_NO_DEP != sys::RONDO_IN
}

/// A tensor, and how a task uses it.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Use<'t, 'run> {
    raw: sys::rondo_arg,
    tensor: PhantomData<&'t Tensor<'run>>,
}

impl Use<'_, '_> {
    /// The same use, but it orders nothing.
    ///
    /// # Safety
    ///
    /// While the kernel borrows an element, no other task and no orchestration may borrow it, unless
    /// both only read. [`Task::after`](crate::Task::after) can see to that.
    pub unsafe fn no_dep(mut self) -> Self {
        self.raw.access |= sys::RONDO_NO_DEP;
        self
    }

    /// Whether two tasks with these uses must not run at once.
    pub(crate) fn conflicts_with(&self, other: &Self) -> bool {
        let (own, others) = (self.raw.access, other.raw.access);
        // SAFETY: both point to borrowed tensors.
        let (a, b) = unsafe { (&*self.raw.tensor, &*other.raw.tensor) };
        (own | others) & sys::RONDO_NO_DEP == 0
            && (writes(own) || writes(others))
            && own.min(others) < sys::RONDO_INTO_SUM
            && crate::overlap::may_overlap(a, b)
    }
}
