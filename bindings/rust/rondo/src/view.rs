//! Borrows of strided elements, with the rules of `&[T]` and `&mut [T]`.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};
use std::ptr::{self, NonNull};

use crate::geometry::{self, derive_views, describe_view};
use crate::iter::Walk;
use crate::sys::rondo_tensor;
use crate::{DType, Element, Error, Iter, IterMut, Result};

/// A shared borrow of strided elements. `View::from` makes one of a slice.
#[derive(Clone, Copy)]
pub struct View<'a, T> {
    raw: rondo_tensor,
    borrow: PhantomData<&'a [T]>,
}

/// An exclusive borrow of strided elements. `ViewMut::from` makes one of a slice.
pub struct ViewMut<'a, T> {
    raw: rondo_tensor,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: as for a shared slice.
unsafe impl<T: Element> Send for View<'_, T> {}
// SAFETY: as for a shared slice.
unsafe impl<T: Element> Sync for View<'_, T> {}
// SAFETY: as for a mutable slice.
unsafe impl<T: Element> Send for ViewMut<'_, T> {}
// SAFETY: as for a mutable slice.
unsafe impl<T: Element> Sync for ViewMut<'_, T> {}

/// Whether the view's elements are `T`s that this process can address.
#[inline]
pub(crate) fn check_elements<T: Element>(raw: &rondo_tensor) -> Result<()> {
    let is_aligned = raw.data as usize % align_of::<T>() == 0;
    if raw.dtype == T::DTYPE.0 && raw.space == 0 && (is_aligned || geometry::len(raw) == 0) {
        return Ok(());
    }
    Err(explain_elements(raw, T::DTYPE))
}

#[cold]
fn explain_elements(raw: &rondo_tensor, wanted: DType) -> Error {
    Error::invalid(if raw.dtype != wanted.0 {
        format!("the elements are {:?}, not {wanted:?}", DType(raw.dtype))
    } else if raw.space != 0 {
        format!("the memory is in space {}; copy it with Worker::copy", raw.space)
    } else {
        format!("the memory is not aligned for {wanted:?}")
    })
}

/// The first element, or an aligned address if there is none.
#[inline]
pub(crate) fn first<T>(raw: &rondo_tensor) -> *mut T {
    if geometry::len(raw) == 0 {
        return NonNull::dangling().as_ptr();
    }
    raw.data.cast()
}

#[inline]
pub(crate) fn as_slice<T>(raw: &rondo_tensor) -> Result<*mut [T]> {
    if raw.ndim == 1 && raw.strides[0] == 1 && raw.shape[0] != 0 {
        return Ok(ptr::slice_from_raw_parts_mut(raw.data.cast(), raw.shape[0] as usize));
    }
    if !geometry::is_row_major(raw) {
        return Err(not_a_slice(raw));
    }
    Ok(ptr::slice_from_raw_parts_mut(first(raw), geometry::len(raw)))
}

#[cold]
fn not_a_slice(raw: &rondo_tensor) -> Error {
    let (shape, strides) = (geometry::shape(raw), geometry::strides(raw));
    Error::invalid(format_args!(
        "a view of shape {shape:?} and strides {strides:?} is not contiguous"
    ))
}

#[inline]
fn element<T>(raw: &rondo_tensor, index: &[usize]) -> Option<*mut T> {
    geometry::offset(raw, index).map(|offset| raw.data.cast::<T>().wrapping_offset(offset))
}

#[inline]
#[track_caller]
fn element_or_panic<T>(raw: &rondo_tensor, index: &[usize]) -> *mut T {
    match element(raw, index) {
        Some(element) => element,
        None => panic!("index {index:?} is outside a view of shape {:?}", geometry::shape(raw)),
    }
}

/// The runs along the last dimension, in row-major order.
#[inline]
fn rows<T>(raw: &rondo_tensor) -> Result<impl ExactSizeIterator<Item = *mut [T]>> {
    let last = (raw.ndim as usize).saturating_sub(1);
    let len = geometry::size_of_dim(raw, last)?;
    if len > 1 && raw.strides[last] != 1 && geometry::len(raw) != 0 {
        let stride = raw.strides[last];
        return Err(Error::invalid(format_args!("a row with a stride of {stride} is not a slice")));
    }
    let starts = Walk::<T>::new(&rondo_tensor { ndim: last as u32, ..*raw });
    Ok(starts.map(move |start| {
        ptr::slice_from_raw_parts_mut(
            if len == 0 { NonNull::dangling().as_ptr() } else { start },
            len,
        )
    }))
}

impl<'a, T: Element> View<'a, T> {
    describe_view!();
    derive_views!();

    /// A view of what a C descriptor names.
    ///
    /// # Safety
    ///
    /// The descriptor must be valid, and its elements must stay alive, initialised and unwritten
    /// for `'a`.
    #[inline]
    pub unsafe fn from_raw(raw: &rondo_tensor) -> Result<Self> {
        check_elements::<T>(raw).map(|()| Self::with(*raw))
    }

    #[inline]
    fn with(raw: rondo_tensor) -> Self {
        Self { raw, borrow: PhantomData }
    }

    /// The elements, if they are contiguous and in row-major order.
    #[inline]
    pub fn as_slice(&self) -> Result<&'a [T]> {
        // SAFETY: the slice holds exactly the borrowed elements.
        as_slice(&self.raw).map(|slice| unsafe { &*slice })
    }

    /// An element, if `index` has an entry within each dimension.
    #[inline]
    pub fn get(&self, index: &[usize]) -> Option<&'a T> {
        // SAFETY: it is one of the borrowed elements.
        element(&self.raw, index).map(|element| unsafe { &*element })
    }

    /// The elements in row-major order.
    #[inline]
    pub fn iter(&self) -> Iter<'a, T> {
        // SAFETY: the borrow is shared.
        unsafe { Iter::new(&self.raw) }
    }

    /// The runs along the last dimension as slices, if its stride is 1, as a tile's is.
    #[inline]
    pub fn rows(&self) -> Result<impl ExactSizeIterator<Item = &'a [T]>> {
        // SAFETY: each holds only borrowed elements.
        Ok(rows(&self.raw)?.map(|row| unsafe { &*row }))
    }
}

impl<'a, T: Element> ViewMut<'a, T> {
    describe_view!();
    derive_views!();

    /// A view of what a C descriptor names.
    ///
    /// # Safety
    ///
    /// The descriptor must be valid and name no element twice. Its elements must stay alive and
    /// initialised, and be touched through this view alone, for `'a`.
    #[inline]
    pub unsafe fn from_raw(raw: &rondo_tensor) -> Result<Self> {
        check_elements::<T>(raw).map(|()| Self::with(*raw))
    }

    #[inline]
    fn with(raw: rondo_tensor) -> Self {
        Self { raw, borrow: PhantomData }
    }

    /// The same elements, to read.
    #[inline]
    pub fn view(&self) -> View<'_, T> {
        View::with(self.raw)
    }

    /// The same elements for a shorter time, to slice without giving this view up.
    #[inline]
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut::with(self.raw)
    }

    /// The parts before and from `index` of one dimension.
    pub fn split_at(self, dim: usize, index: usize) -> Result<(Self, Self)> {
        let before = geometry::slice(&self.raw, dim, ..index)?;
        Ok((Self::with(before), self.slice(dim, index..)?))
    }

    /// The elements, if they are contiguous and in row-major order.
    #[inline]
    pub fn into_slice(self) -> Result<&'a mut [T]> {
        // SAFETY: the slice holds exactly the borrowed elements, and takes this view's place.
        as_slice(&self.raw).map(|slice| unsafe { &mut *slice })
    }

    /// An element, if `index` has an entry within each dimension.
    #[inline]
    pub fn get_mut(&mut self, index: &[usize]) -> Option<&mut T> {
        // SAFETY: it is one of the borrowed elements.
        element(&self.raw, index).map(|element| unsafe { &mut *element })
    }

    /// The elements in row-major order.
    #[inline]
    pub fn iter(&self) -> Iter<'_, T> {
        self.view().iter()
    }

    /// The same, to change.
    #[inline]
    pub fn iter_mut(&mut self) -> IterMut<'_, T> {
        self.view_mut().into_iter()
    }

    /// The runs along the last dimension as slices, if its stride is 1, as a tile's is.
    #[inline]
    pub fn rows_mut(&mut self) -> Result<impl ExactSizeIterator<Item = &mut [T]>> {
        // SAFETY: each holds only borrowed elements, and none comes twice.
        Ok(rows(&self.raw)?.map(|row| unsafe { &mut *row }))
    }

    /// Sets every element.
    pub fn fill(&mut self, value: T) {
        self.iter_mut().for_each(|element| *element = value);
    }
}

impl<'a, T: Element> IntoIterator for View<'a, T> {
    type Item = &'a T;
    type IntoIter = Iter<'a, T>;

    #[inline]
    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

impl<'a, T: Element> IntoIterator for ViewMut<'a, T> {
    type Item = &'a mut T;
    type IntoIter = IterMut<'a, T>;

    #[inline]
    fn into_iter(self) -> IterMut<'a, T> {
        // SAFETY: it takes this view's place.
        unsafe { IterMut::new(&self.raw) }
    }
}

impl<'a, T: Element, S: AsRef<[T]> + ?Sized> From<&'a S> for View<'a, T> {
    #[inline]
    fn from(elements: &'a S) -> Self {
        let slice = elements.as_ref();
        Self::with(geometry::vector(slice.as_ptr(), slice.len()))
    }
}

impl<'a, T: Element, S: AsMut<[T]> + ?Sized> From<&'a mut S> for ViewMut<'a, T> {
    #[inline]
    fn from(elements: &'a mut S) -> Self {
        let slice = elements.as_mut();
        Self::with(geometry::vector(slice.as_mut_ptr().cast_const(), slice.len()))
    }
}

macro_rules! index_and_debug {
    ($($view:ident),*) => {$(
        impl<T: Element, const N: usize> Index<[usize; N]> for $view<'_, T> {
            type Output = T;

            #[inline]
            #[track_caller]
            fn index(&self, index: [usize; N]) -> &T {
                // SAFETY: it is one of the borrowed elements.
                unsafe { &*element_or_panic(&self.raw, &index) }
            }
        }

        impl<T> fmt::Debug for $view<'_, T> {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                geometry::debug(stringify!($view), &self.raw, formatter)
            }
        }
    )*};
}

index_and_debug!(View, ViewMut);

impl<T: Element, const N: usize> IndexMut<[usize; N]> for ViewMut<'_, T> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, index: [usize; N]) -> &mut T {
        // SAFETY: it is one of the borrowed elements.
        unsafe { &mut *element_or_panic(&self.raw, &index) }
    }
}
