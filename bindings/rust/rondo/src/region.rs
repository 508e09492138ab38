//! Typed parts of the memory that a graph has been lent, and how a closure asks for them.

use std::fmt;
use std::marker::PhantomData;

use crate::geometry::{self, derive_views, describe_view};
use crate::sys::{self, rondo_arg, rondo_tensor};
use crate::tensor::Brand;
use crate::{
    Arg, Arguments, Buffer, Element, Reduction, Result, Sink, Source, Tensor, View, ViewMut,
};

/// Marks a [`Region`] that came from a shared borrow.
#[derive(Clone, Copy, Debug)]
pub enum ReadOnly {}

/// Marks a [`Region`] that tasks may write.
#[derive(Clone, Copy, Debug)]
pub enum Writable {}

/// Memory for [`Graph::lend`](crate::Graph::lend): a shared or mutable reference to a slice, array,
/// `Vec`, [`Buffer`] or ndarray array, or a view.
pub trait Lend<'env> {
    /// The type of the elements.
    type Element: Element;
    /// [`ReadOnly`] or [`Writable`].
    type Mode;

    /// The borrow of the memory.
    fn into_arg(self) -> Arg<'env>;
}

/// Implements `Lend` for the shared and the mutable form of some memory.
macro_rules! lend_memory {
    ($($shared:ty, $mutable:ty $(where $length:ident)?;)*) => {$(
        impl<'a, T: Element $(, const $length: usize)?> $crate::Lend<'a> for $shared {
            type Element = T;
            type Mode = $crate::ReadOnly;

            fn into_arg(self) -> Arg<'a> {
                self.into_input()
            }
        }

        impl<'a, T: Element $(, const $length: usize)?> $crate::Lend<'a> for $mutable {
            type Element = T;
            type Mode = $crate::Writable;

            fn into_arg(self) -> Arg<'a> {
                self.into_inout()
            }
        }
    )*};
}

#[allow(unused_imports)] // Only ndarray's conversions use it elsewhere.
pub(crate) use lend_memory;

lend_memory! {
    View<'a, T>, ViewMut<'a, T>;
    &'a [T], &'a mut [T];
    &'a [T; N], &'a mut [T; N] where N;
    &'a Vec<T>, &'a mut Vec<T>;
    &'a Box<[T]>, &'a mut Box<[T]>;
    &'a Buffer<T>, &'a mut Buffer<T>;
}

/// A part of a [`Graph`](crate::Graph)'s memory, to cut up and give to closures. Copy it freely: it
/// reaches no element, and cannot leave the graph.
pub struct Region<'graph, T, Mode = Writable> {
    raw: rondo_tensor,
    graph: Brand<'graph>,
    elements: PhantomData<fn() -> (T, Mode)>,
}

impl<T, Mode> Clone for Region<'_, T, Mode> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, Mode> Copy for Region<'_, T, Mode> {}

impl<'graph, T: Element, Mode> Region<'graph, T, Mode> {
    describe_view!();
    derive_views!();

    #[inline]
    pub(crate) fn with(raw: rondo_tensor) -> Self {
        Self { raw, graph: PhantomData, elements: PhantomData }
    }

    pub(crate) fn tensor(self) -> Tensor<'graph> {
        Tensor::with(self.raw)
    }

    /// Consecutive slices of `size` along one dimension; the last may be shorter.
    #[inline]
    pub fn chunks(self, dim: usize, size: usize) -> Result<impl ExactSizeIterator<Item = Self>> {
        Ok(self.tensor().chunks(dim, size)?.map(|chunk| Self::with(*chunk.as_raw())))
    }

    /// For a closure that reads the elements, as a [`View`].
    #[inline]
    pub fn input(self) -> Reads<'graph, T> {
        Reads(Region::with(self.raw))
    }
}

impl<'graph, T: Element> Region<'graph, T> {
    /// For a closure that writes every element, and reads none first, as a [`ViewMut`].
    #[inline]
    pub fn output(self) -> Writes<'graph, T> {
        Writes(self, sys::RONDO_OUT)
    }

    /// For a closure that reads and writes the elements, as a [`ViewMut`].
    #[inline]
    pub fn inout(self) -> Writes<'graph, T> {
        Writes(self, sys::RONDO_INOUT)
    }

    /// The same, for closures that may run in any order among themselves, one at a time.
    #[inline]
    pub fn commute(self) -> Writes<'graph, T> {
        Writes(self, sys::RONDO_COMMUTE)
    }

    /// For a closure that gets a private [`ViewMut`], filled with the reduction's identity. Such
    /// closures run together, and their views are folded into this one in the order of spawning.
    #[inline]
    pub fn reduce(self, how: Reduction) -> Writes<'graph, T> {
        Writes(self, how.access())
    }
}

impl<T, Mode> fmt::Debug for Region<'_, T, Mode> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        geometry::debug("Region", &self.raw, formatter)
    }
}

/// A region that a closure reads.
#[derive(Clone, Copy, Debug)]
pub struct Reads<'graph, T>(Region<'graph, T, ReadOnly>);

/// A region that a closure writes.
#[derive(Clone, Copy, Debug)]
pub struct Writes<'graph, T>(Region<'graph, T>, u32);

mod sealed {
    pub trait Sealed {}
}

/// What a closure uses: a [`Reads`] or [`Writes`], or a tuple or `Vec` of uses.
pub trait Uses<'graph>: sealed::Sealed {
    /// What the closure is given: the same arrangement of [`View`]s and [`ViewMut`]s.
    type Views<'task>;

    /// The lengths of the `Vec`s, which are all that a task needs to arrange its views.
    #[doc(hidden)]
    type Lengths: Send + 'static;

    /// Appends each use, in a form that points into `self`.
    #[doc(hidden)]
    fn list(&self, uses: &mut Vec<rondo_arg>) -> Self::Lengths;

    /// Borrows the task's tensors from number `next` on.
    #[doc(hidden)]
    fn borrow<'task>(
        lengths: Self::Lengths,
        task: &'task Arguments,
        next: &mut usize,
    ) -> Result<Self::Views<'task>>;
}

macro_rules! single_uses {
    ($($name:ident => $view:ident by $borrow:ident, $access:expr;)*) => {$(
        impl<T> sealed::Sealed for $name<'_, T> {}

        impl<'graph, T: Element> Uses<'graph> for $name<'graph, T> {
            type Views<'task> = $view<'task, T>;
            type Lengths = ();

            #[inline]
            fn list(&self, uses: &mut Vec<rondo_arg>) {
                uses.push(rondo_arg { tensor: &self.0.raw, access: $access(self), reserved: 0 });
            }

            #[inline]
            fn borrow<'t>((): (), task: &'t Arguments, next: &mut usize) -> Result<$view<'t, T>> {
                *next += 1;
                task.$borrow(*next - 1)
            }
        }
    )*};
}

single_uses! {
    Reads => View by read, |_| sys::RONDO_IN;
    Writes => ViewMut by write, |this: &Self| this.1;
}

impl<U> sealed::Sealed for Vec<U> {}

impl<'graph, U: Uses<'graph>> Uses<'graph> for Vec<U> {
    type Views<'task> = Vec<U::Views<'task>>;
    type Lengths = Vec<U::Lengths>;

    fn list(&self, uses: &mut Vec<rondo_arg>) -> Self::Lengths {
        self.iter().map(|item| item.list(uses)).collect()
    }

    fn borrow<'task>(
        lengths: Self::Lengths,
        task: &'task Arguments,
        next: &mut usize,
    ) -> Result<Self::Views<'task>> {
        lengths.into_iter().map(|item| U::borrow(item, task, next)).collect()
    }
}

macro_rules! tuple_uses {
    ($(($($item:ident $at:tt)*))*) => {$(
        impl<$($item),*> sealed::Sealed for ($($item,)*) {}

        #[allow(unused_variables, clippy::unused_unit)] // For the empty tuple.
        impl<'graph, $($item: Uses<'graph>),*> Uses<'graph> for ($($item,)*) {
            type Views<'task> = ($($item::Views<'task>,)*);
            type Lengths = ($($item::Lengths,)*);

            #[inline]
            fn list(&self, uses: &mut Vec<rondo_arg>) -> Self::Lengths {
                ($(self.$at.list(uses),)*)
            }

            #[inline]
            fn borrow<'task>(
                lengths: Self::Lengths,
                task: &'task Arguments,
                next: &mut usize,
            ) -> Result<Self::Views<'task>> {
                Ok(($($item::borrow(lengths.$at, task, next)?,)*))
            }
        }
    )*};
}

tuple_uses! {
    () (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4)
    (A 0 B 1 C 2 D 3 E 4 F 5) (A 0 B 1 C 2 D 3 E 4 F 5 G 6) (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
}
