use std::any::type_name;

use crate::{Error, Result};

/// A number for a run or a task, made with `into()`. It holds 64 bits and no type: an integer is
/// widened, and a float becomes a double.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Scalar(pub u64);

/// A type that a [`Scalar`] can be read as.
pub trait FromScalar: Sized {
    /// The value, or `None` if it does not fit.
    fn from_scalar(scalar: Scalar) -> Option<Self>;
}

macro_rules! scalars {
    ($($number:ty),*: $widen:expr, $narrow:expr) => {$(
        impl From<$number> for Scalar {
            #[inline]
            fn from(value: $number) -> Self {
                Self($widen(value as _))
            }
        }

        impl FromScalar for $number {
            #[inline]
            #[allow(clippy::useless_conversion)] // For the widest types.
            fn from_scalar(scalar: Scalar) -> Option<Self> {
                $narrow(scalar.0)
            }
        }
    )*};
}

scalars!(u8, u16, u32, u64, usize: |wide: u64| wide, |bits| Self::try_from(bits).ok());
scalars!(i8, i16, i32, i64, isize: |wide: i64| wide as u64, |bits| Self::try_from(bits as i64).ok());
scalars!(f32, f64: f64::to_bits, |bits| Some(f64::from_bits(bits) as Self));

#[inline]
pub(crate) fn read<T: FromScalar>(what: &str, scalars: &[u64], index: usize) -> Result<T> {
    let Some(&bits) = scalars.get(index) else {
        return Err(missing(what, index, scalars.len()));
    };
    T::from_scalar(Scalar(bits)).ok_or_else(|| {
        Error::invalid(format_args!("{what} {index} = {bits:#x} does not fit {}", type_name::<T>()))
    })
}

#[cold]
pub(crate) fn missing(what: &str, index: usize, count: usize) -> Error {
    Error::invalid(format_args!("there is no {what} {index}: {count} were given"))
}
