//! Views as geometry alone. Nothing here touches an element, and each result views only elements of
//! the view that it came from, each at most as often.

use std::fmt;
use std::ops::{Bound, Deref, RangeBounds};

use crate::sys::{self, rondo_tensor};
use crate::{ffi, DType, Element, Error, Result};

pub(crate) const MAX_DIMS: usize = sys::RONDO_MAX_DIMS as usize;

/// A shape or strides: a number for each dimension, which dereferences to a slice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Dims<T = usize> {
    values: [T; MAX_DIMS],
    len: usize,
}

impl<T: Copy + Default> Dims<T> {
    #[inline]
    pub(crate) fn new(len: usize, value: impl Fn(usize) -> T) -> Self {
        Self { values: std::array::from_fn(|d| if d < len { value(d) } else { T::default() }), len }
    }
}

impl<T> Deref for Dims<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.values[..self.len]
    }
}

impl<T: PartialEq, const N: usize> PartialEq<[T; N]> for Dims<T> {
    fn eq(&self, other: &[T; N]) -> bool {
        **self == *other
    }
}

impl<T: fmt::Debug> fmt::Debug for Dims<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(formatter)
    }
}

#[inline]
pub(crate) fn shape(view: &rondo_tensor) -> Dims {
    Dims::new(view.ndim as usize, |d| view.shape[d] as usize)
}

#[inline]
pub(crate) fn strides(view: &rondo_tensor) -> Dims<isize> {
    Dims::new(view.ndim as usize, |d| view.strides[d] as isize)
}

#[inline]
pub(crate) fn len(view: &rondo_tensor) -> usize {
    view.shape[..view.ndim as usize].iter().product::<i64>() as usize
}

#[inline]
pub(crate) fn is_row_major(view: &rondo_tensor) -> bool {
    let mut run = 1;
    for d in (0..view.ndim as usize).rev() {
        if view.shape[d] != 1 && view.strides[d] != run {
            return len(view) == 0;
        }
        run *= view.shape[d];
    }
    true
}

/// How many elements from the first one `index` lies, if it is inside the view.
#[inline]
pub(crate) fn offset(view: &rondo_tensor, index: &[usize]) -> Option<isize> {
    if index.len() != view.ndim as usize {
        return None;
    }
    index.iter().enumerate().try_fold(0, |sum: isize, (d, &at)| {
        // The strides of a view that a later dimension makes empty may be anything.
        let step = (at as isize).wrapping_mul(view.strides[d] as isize);
        (at < view.shape[d] as usize).then_some(sum.wrapping_add(step))
    })
}

/// A shape for the C side. A size that does not fit turns negative, and is refused there.
pub(crate) fn c_shape(sizes: &[usize]) -> Result<[i64; MAX_DIMS]> {
    if sizes.len() > MAX_DIMS {
        let count = sizes.len();
        return Err(Error::invalid(format_args!("{count} dimensions are more than {MAX_DIMS}")));
    }
    Ok(Dims::new(sizes.len(), |d| sizes[d] as i64).values)
}

#[inline]
pub(crate) fn vector<T: Element>(data: *const T, len: usize) -> rondo_tensor {
    let mut view = rondo_tensor { dtype: T::DTYPE.0, ndim: 1, ..Default::default() };
    (view.data, view.shape[0], view.strides[0]) = (data.cast_mut().cast(), len as i64, 1);
    view
}

/// Inline, since orchestrations slice for every task.
#[inline]
pub(crate) fn slice(
    view: &rondo_tensor,
    dim: usize,
    range: impl RangeBounds<usize>,
) -> Result<rondo_tensor> {
    let size = size_of_dim(view, dim)?;
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => size,
    };
    if start > end || end > size {
        return Err(outside(start, end, dim, size));
    }
    Ok(narrow(view, dim, start, end))
}

#[cold]
fn outside(start: usize, end: usize, dim: usize, size: usize) -> Error {
    Error::invalid(format_args!("{start}..{end} is not within dimension {dim}, of size {size}"))
}

/// The range must be within the dimension. The result is built whole, since storing one size and
/// then copying the descriptor stalls the processor.
#[inline]
pub(crate) fn narrow(view: &rondo_tensor, dim: usize, start: usize, end: usize) -> rondo_tensor {
    // Only a view that is empty anyway can overflow, and its address is never used.
    let skipped = if start == end { 0 } else { start as i64 }.wrapping_mul(view.strides[dim]);
    let bytes = (skipped as isize).wrapping_mul(DType(view.dtype).size() as isize);
    rondo_tensor {
        data: view.data.wrapping_byte_offset(bytes),
        shape: std::array::from_fn(|d| if d == dim { (end - start) as i64 } else { view.shape[d] }),
        ..*view
    }
}

#[inline]
pub(crate) fn size_of_dim(view: &rondo_tensor, dim: usize) -> Result<usize> {
    if dim >= view.ndim as usize {
        return Err(no_such_dim(dim, view.ndim));
    }
    Ok(view.shape[dim] as usize)
}

#[cold]
fn no_such_dim(dim: usize, ndim: u32) -> Error {
    Error::invalid(format_args!("a view of {ndim} dimensions has no number {dim}"))
}

/// The view at one index of the first dimension, without that dimension.
#[inline]
pub(crate) fn row(view: &rondo_tensor, index: usize) -> Result<rondo_tensor> {
    let mut row = slice(view, 0, index..=index)?;
    row.shape.copy_within(1.., 0);
    row.strides.copy_within(1.., 0);
    row.ndim -= 1;
    Ok(row)
}

fn derive(
    view: &rondo_tensor,
    what: fmt::Arguments<'_>,
    call: impl FnOnce(*mut rondo_tensor) -> sys::rondo_status,
) -> Result<rondo_tensor> {
    let mut made = rondo_tensor::default();
    if call(&mut made) == sys::RONDO_OK {
        return Ok(made);
    }
    let (shape, strides) = (shape(view), strides(view));
    Err(Error::invalid(format_args!(
        "a view of shape {shape:?} and strides {strides:?} has no {what}"
    )))
}

pub(crate) fn slice_by(
    view: &rondo_tensor,
    dim: usize,
    [start, stop, step]: [isize; 3],
) -> Result<rondo_tensor> {
    let what = format_args!("slice from {start} to {stop} by {step} in dimension {dim}");
    // SAFETY: both pointers are to descriptors, and no element is touched.
    derive(view, what, |out| unsafe {
        sys::rondo_tensor_slice(out, view, ffi::count(dim), start as i64, stop as i64, step as i64)
    })
}

pub(crate) fn tile(view: &rondo_tensor, origin: &[usize], size: &[usize]) -> Result<rondo_tensor> {
    let (c_origin, c_size) = (c_shape(origin)?, c_shape(size)?);
    derive(view, format_args!("tile of {size:?} at {origin:?}"), |out| {
        if origin.len() != view.ndim as usize || size.len() != origin.len() {
            return sys::RONDO_INVALID_ARGUMENT;
        }
        // SAFETY: both arrays have an entry for each dimension.
        unsafe { sys::rondo_tensor_view(out, view, c_origin.as_ptr(), c_size.as_ptr()) }
    })
}

pub(crate) fn transpose(view: &rondo_tensor, a: usize, b: usize) -> Result<rondo_tensor> {
    // SAFETY: both pointers are to descriptors, and no element is touched.
    derive(view, format_args!("dimensions {a} and {b} to exchange"), |out| unsafe {
        sys::rondo_tensor_transpose(out, view, ffi::count(a), ffi::count(b))
    })
}

pub(crate) fn reshape(view: &rondo_tensor, shape: &[usize]) -> Result<rondo_tensor> {
    let sizes = c_shape(shape)?;
    // SAFETY: the array has an entry for each dimension.
    derive(view, format_args!("view of shape {shape:?}"), |out| unsafe {
        sys::rondo_tensor_reshape(out, view, ffi::count(shape.len()), sizes.as_ptr())
    })
}

pub(crate) fn debug(
    name: &str,
    view: &rondo_tensor,
    formatter: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    formatter
        .debug_struct(name)
        .field("dtype", &DType(view.dtype))
        .field("shape", &shape(view))
        .field("strides", &strides(view))
        .finish_non_exhaustive()
}

/// The methods that describe a view, for a type whose field `raw` is its descriptor.
macro_rules! describe_view {
    () => {
        /// The size of each dimension.
        #[inline]
        pub fn shape(&self) -> $crate::Dims {
            $crate::geometry::shape(&self.raw)
        }

        /// The step of each dimension, in elements.
        #[inline]
        pub fn strides(&self) -> $crate::Dims<isize> {
            $crate::geometry::strides(&self.raw)
        }

        /// The number of elements.
        #[inline]
        pub fn len(&self) -> usize {
            $crate::geometry::len(&self.raw)
        }

        /// Whether there is no element.
        #[inline]
        pub fn is_empty(&self) -> bool {
            self.len() == 0
        }

        /// The C descriptor.
        #[inline]
        pub fn as_raw(&self) -> &$crate::sys::rondo_tensor {
            &self.raw
        }
    };
}

/// The methods that make one view from another, for a type with `fn with(raw) -> Self` too.
macro_rules! derive_views {
    () => {
        /// A range of one dimension.
        #[inline]
        pub fn slice(self, dim: usize, range: impl std::ops::RangeBounds<usize>) -> Result<Self> {
            $crate::geometry::slice(&self.raw, dim, range).map(Self::with)
        }

        /// Indices `start`, `start + step`, ... of one dimension, up to and without `stop`. Nothing
        /// wraps or is clamped: `(n - 1, -1, -1)` reverses n elements.
        pub fn slice_by(self, dim: usize, start: isize, stop: isize, step: isize) -> Result<Self> {
            $crate::geometry::slice_by(&self.raw, dim, [start, stop, step]).map(Self::with)
        }

        /// The box of `shape` that starts at `origin`.
        pub fn tile(self, origin: &[usize], shape: &[usize]) -> Result<Self> {
            $crate::geometry::tile(&self.raw, origin, shape).map(Self::with)
        }

        /// One index of the first dimension, without that dimension.
        #[inline]
        pub fn row(self, index: usize) -> Result<Self> {
            $crate::geometry::row(&self.raw, index).map(Self::with)
        }

        /// The view with two dimensions exchanged.
        pub fn transpose(self, a: usize, b: usize) -> Result<Self> {
            $crate::geometry::transpose(&self.raw, a, b).map(Self::with)
        }

        /// The same elements in row-major order under another shape, unless that needs a copy.
        pub fn reshape(self, shape: &[usize]) -> Result<Self> {
            $crate::geometry::reshape(&self.raw, shape).map(Self::with)
        }
    };
}

pub(crate) use {derive_views, describe_view};
