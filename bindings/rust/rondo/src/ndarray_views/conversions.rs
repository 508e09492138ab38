// Included once for each release of ndarray, which the including module names `ndarray`.

use ndarray::{Array, ArrayView, ArrayViewMut, Axis, Dimension, ShapeBuilder, StrideShape};

use crate::region::lend_memory;
use crate::sys::rondo_tensor;
use crate::{geometry, view, Arg, Element, Error, Result, Sink, Source, View, ViewMut};

fn describe<T: Element>(
    first: *const T,
    shape: &[usize],
    strides: &[isize],
) -> Result<rondo_tensor> {
    let mut raw = geometry::vector(first, 0);
    (raw.shape, raw.ndim) = (geometry::c_shape(shape)?, shape.len() as u32);
    raw.strides.iter_mut().zip(strides).for_each(|(to, &from)| *to = from as i64);
    Ok(raw)
}

/// ndarray starts from the lowest address with positive strides, and reverses axes afterwards.
fn ascending<T, D: Dimension>(raw: &rondo_tensor) -> Result<(StrideShape<D>, *mut T)> {
    let (shape, strides) = (geometry::shape(raw), geometry::strides(raw));
    let ndim = shape.len();
    if let Some(wanted) = D::NDIM.filter(|&wanted| wanted != ndim) {
        return Err(Error::invalid(format_args!("the view has {ndim} dimensions, not {wanted}")));
    }
    let (mut sizes, mut steps) = (D::zeros(ndim), D::zeros(ndim));
    let mut lowest = view::first::<T>(raw);
    sizes.slice_mut().copy_from_slice(&shape);
    if geometry::len(raw) == 0 {
        return Ok((sizes.into(), lowest));
    }
    for d in (0..ndim).filter(|&d| shape[d] > 1) {
        steps[d] = strides[d].unsigned_abs();
        lowest = lowest.wrapping_offset(strides[d].min(0) * (shape[d] - 1) as isize);
    }
    Ok((sizes.strides(steps), lowest))
}

fn reversed_axes(raw: &rondo_tensor) -> impl Iterator<Item = Axis> + '_ {
    (0..raw.ndim as usize).filter(|&d| raw.strides[d] < 0).map(Axis)
}

macro_rules! into_ndarray {
    ($($view:ident => $array:ident),*) => {$(
        impl<'a, T: Element, D: Dimension> TryFrom<$view<'a, T>> for $array<'a, T, D> {
            type Error = Error;

            fn try_from(view: $view<'a, T>) -> Result<Self> {
                let (shape, lowest) = ascending::<T, D>(view.as_raw())?;
                // SAFETY: the same elements, under the same borrow.
                let mut array = unsafe { Self::from_shape_ptr(shape, lowest) };
                reversed_axes(view.as_raw()).for_each(|axis| array.invert_axis(axis));
                Ok(array)
            }
        }
    )*};
}

into_ndarray!(View => ArrayView, ViewMut => ArrayViewMut);

impl<'a, T: Element, D: Dimension> TryFrom<ArrayView<'a, T, D>> for View<'a, T> {
    type Error = Error;

    fn try_from(array: ArrayView<'a, T, D>) -> Result<Self> {
        // SAFETY: the same elements, under the same borrow.
        unsafe { Self::from_raw(&describe(array.as_ptr(), array.shape(), array.strides())?) }
    }
}

impl<'a, T: Element, D: Dimension> TryFrom<ArrayViewMut<'a, T, D>> for ViewMut<'a, T> {
    type Error = Error;

    fn try_from(mut array: ArrayViewMut<'a, T, D>) -> Result<Self> {
        let first = array.as_mut_ptr().cast_const();
        // SAFETY: the same elements, under the same borrow.
        unsafe { Self::from_raw(&describe(first, array.shape(), array.strides())?) }
    }
}

/// Arrays of a fixed number of dimensions always fit. A dynamic one goes through `View::try_from`.
macro_rules! fixed_dimensions {
    ($($dimension:ident),*) => {$(
        impl<'a, T: Element> Source<'a> for ArrayView<'a, T, ndarray::$dimension> {
            fn into_input(self) -> Arg<'a> {
                View::try_from(self).expect("at most 6 dimensions").into_input()
            }
        }

        impl<'a, T: Element> Sink<'a> for ArrayViewMut<'a, T, ndarray::$dimension> {
            fn into_inout(self) -> Arg<'a> {
                ViewMut::try_from(self).expect("at most 6 dimensions").into_inout()
            }
        }

        impl<'a, T: Element> Source<'a> for &'a Array<T, ndarray::$dimension> {
            fn into_input(self) -> Arg<'a> {
                self.view().into_input()
            }
        }

        impl<'a, T: Element> Sink<'a> for &'a mut Array<T, ndarray::$dimension> {
            fn into_inout(self) -> Arg<'a> {
                self.view_mut().into_inout()
            }
        }

        lend_memory! {
            ArrayView<'a, T, ndarray::$dimension>, ArrayViewMut<'a, T, ndarray::$dimension>;
            &'a Array<T, ndarray::$dimension>, &'a mut Array<T, ndarray::$dimension>;
        }
    )*};
}

fixed_dimensions!(Ix0, Ix1, Ix2, Ix3, Ix4, Ix5, Ix6);
