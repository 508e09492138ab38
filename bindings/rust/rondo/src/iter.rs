//! Walking a view's elements in row-major order.

use std::iter::FusedIterator;
use std::marker::PhantomData;

use crate::geometry::{self, MAX_DIMS};
use crate::sys::rondo_tensor;

/// The addresses of a view's elements, a row at a time.
///
/// Dimensions that follow on from each other in memory count as one, so that rows are long. No
/// array here is indexed by a variable, which lets the compiler keep the walk in registers.
#[derive(Clone)]
pub(crate) struct Walk<T> {
    next: *mut T,
    left_in_row: usize,
    row: *mut T,
    rows_left: usize,
    /// Fastest first, so that dimension 0 is a row. Those past the view's own have a size of 1.
    sizes: [usize; MAX_DIMS],
    strides: [isize; MAX_DIMS],
    index: [usize; MAX_DIMS],
}

fn merge_dimensions(view: &rondo_tensor) -> ([usize; MAX_DIMS], [isize; MAX_DIMS]) {
    let (mut sizes, mut strides, mut last) = ([1; MAX_DIMS], [1; MAX_DIMS], 0);
    for d in (0..view.ndim as usize).rev().filter(|&d| view.shape[d] != 1) {
        let (size, stride) = (view.shape[d] as usize, view.strides[d] as isize);
        if stride == (sizes[last] as isize).wrapping_mul(strides[last]) {
            sizes[last] *= size;
        } else {
            last += usize::from(sizes[last] != 1);
            (sizes[last], strides[last]) = (size, stride);
        }
    }
    (sizes, strides)
}

impl<T> Walk<T> {
    #[inline]
    pub(crate) fn new(view: &rondo_tensor) -> Self {
        let (mut sizes, mut strides) = ([0, 1, 1, 1, 1, 1], [0; MAX_DIMS]);
        if geometry::len(view) != 0 {
            (sizes, strides) = merge_dimensions(view);
        }
        let (first, rows_left) = (view.data.cast(), sizes[1..].iter().product::<usize>() - 1);
        let (left_in_row, index) = (sizes[0], [0; MAX_DIMS]);
        Self { next: first, left_in_row, row: first, rows_left, sizes, strides, index }
    }

    #[inline(always)]
    fn fold_rows<B>(mut self, stride: isize, start: B, mut step: impl FnMut(B, *mut T) -> B) -> B {
        let mut fold_row = |mut folded, first: *mut T, len: usize| {
            for i in 0..len as isize {
                folded = step(folded, first.wrapping_offset(i * stride));
            }
            folded
        };
        let mut folded = fold_row(start, self.next, self.left_in_row);
        while self.begin_next_row().is_some() {
            // The rest of the plane needs no carry, and all its rows have one length.
            let more = self.sizes[1] - 1 - self.index[1];
            for row in 0..more as isize + 1 {
                let first = self.row.wrapping_offset(row * self.strides[1]);
                folded = fold_row(folded, first, self.sizes[0]);
            }
            self.row = self.row.wrapping_offset(more as isize * self.strides[1]);
            self.index[1] += more;
            self.rows_left -= more;
        }
        folded
    }

    #[inline(always)]
    fn begin_next_row(&mut self) -> Option<()> {
        self.rows_left = self.rows_left.checked_sub(1)?;
        let _ = self.carry::<1>()
            && self.carry::<2>()
            && self.carry::<3>()
            && self.carry::<4>()
            && self.carry::<5>();
        (self.next, self.left_in_row) = (self.row, self.sizes[0]);
        Some(())
    }

    /// Steps along one dimension, and tells whether that went back to its start.
    #[inline(always)]
    fn carry<const D: usize>(&mut self) -> bool {
        self.index[D] += 1;
        self.row = self.row.wrapping_offset(self.strides[D]);
        if self.index[D] < self.sizes[D] {
            return false;
        }
        self.index[D] = 0;
        self.row =
            self.row.wrapping_offset(self.strides[D].wrapping_mul(-(self.sizes[D] as isize)));
        true
    }
}

impl<T> Iterator for Walk<T> {
    type Item = *mut T;

    #[inline(always)]
    fn next(&mut self) -> Option<*mut T> {
        if self.left_in_row == 0 {
            self.begin_next_row()?;
        }
        let element = self.next;
        self.next = element.wrapping_offset(self.strides[0]);
        self.left_in_row -= 1;
        Some(element)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.left_in_row + self.rows_left * self.sizes[0];
        (len, Some(len))
    }

    /// A plain loop for each row, which the compiler vectorises where the row has no gaps.
    #[inline]
    fn fold<B, F: FnMut(B, *mut T) -> B>(self, start: B, step: F) -> B {
        match self.strides[0] {
            1 => self.fold_rows(1, start, step),
            stride => self.fold_rows(stride, start, step),
        }
    }
}

impl<T> ExactSizeIterator for Walk<T> {}

/// The elements of a [`View`](crate::View), in row-major order.
#[derive(Clone)]
pub struct Iter<'a, T>(Walk<T>, PhantomData<&'a T>);

/// The elements of a [`ViewMut`](crate::ViewMut), in row-major order.
pub struct IterMut<'a, T>(Walk<T>, PhantomData<&'a mut T>);

macro_rules! iterators {
    ($($name:ident => $($mutable:ident)?;)*) => {$(
        impl<T> $name<'_, T> {
            /// The caller gives it the borrow of the view's elements.
            #[inline]
            pub(crate) unsafe fn new(view: &rondo_tensor) -> Self {
                Self(Walk::new(view), PhantomData)
            }
        }

        impl<'a, T> Iterator for $name<'a, T> {
            type Item = &'a $($mutable)? T;

            #[inline(always)]
            fn next(&mut self) -> Option<Self::Item> {
                // SAFETY: each is one of the borrowed elements, and a mutable view has none twice.
                self.0.next().map(|element| unsafe { &$($mutable)? *element })
            }

            #[inline]
            fn size_hint(&self) -> (usize, Option<usize>) {
                self.0.size_hint()
            }

            #[inline]
            fn fold<B, F: FnMut(B, Self::Item) -> B>(self, start: B, mut step: F) -> B {
                // SAFETY: as in `next`.
                self.0.fold(start, |folded, element| step(folded, unsafe { &$($mutable)? *element }))
            }
        }

        impl<T> ExactSizeIterator for $name<'_, T> {}
        impl<T> FusedIterator for $name<'_, T> {}
        // SAFETY: as for a slice's iterator.
        unsafe impl<T: Send + Sync> Send for $name<'_, T> {}
        // SAFETY: the same.
        unsafe impl<T: Sync> Sync for $name<'_, T> {}
    )*};
}

iterators! {
    Iter => ;
    IterMut => mut;
}
