use std::hash::{Hash, Hasher};

/// A number for a run or a task, made with `into()`. It keeps its value: `2.into()` reads as 2.0
/// from a kernel that asks for an `f64`, and `2.5.into()` is refused by one that asks for an integer.
///
/// The field is the 64 bits that C sees: an integer is widened, and a float becomes a double. Two
/// scalars are equal if those are.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scalar(pub u64, pub(crate) Kind);

/// What a scalar's bits stand for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    #[default]
    Bits,
    Signed,
    Unsigned,
    Float,
}

impl Scalar {
    /// Bits with no type, which are read as whatever is asked for.
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits, Kind::Bits)
    }

    /// The value, if it is a whole number. Bare bits are read with or without a sign.
    #[inline]
    pub(crate) fn integer(self, is_signed: bool) -> Option<i128> {
        match self.1 {
            Kind::Signed => Some((self.0 as i64).into()),
            Kind::Bits if is_signed => Some((self.0 as i64).into()),
            Kind::Unsigned | Kind::Bits => Some(self.0.into()),
            Kind::Float => {
                let value = f64::from_bits(self.0);
                (value.fract() == 0.0).then_some(value as i128)
            }
        }
    }

    /// The value, unless it is an integer past those that a double holds exactly.
    #[inline]
    pub(crate) fn float(self) -> Option<f64> {
        match self.1 {
            Kind::Float | Kind::Bits => Some(f64::from_bits(self.0)),
            Kind::Signed | Kind::Unsigned => {
                let value = self.integer(true)?;
                (value.abs() <= 1 << f64::MANTISSA_DIGITS).then_some(value as i64 as f64)
            }
        }
    }

    pub(crate) fn describe(self) -> String {
        match self.1 {
            Kind::Bits => format!("{:#x}", self.0),
            Kind::Signed => (self.0 as i64).to_string(),
            Kind::Unsigned => self.0.to_string(),
            Kind::Float => format!("{:?}", f64::from_bits(self.0)),
        }
    }
}

impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Eq for Scalar {}

impl Hash for Scalar {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

/// A type that a [`Scalar`] can be read as.
pub trait FromScalar: Sized {
    /// The value, or `None` if it does not fit.
    fn from_scalar(scalar: Scalar) -> Option<Self>;
}

macro_rules! integers {
    ($($number:ty),*: $kind:ident) => {$(
        impl From<$number> for Scalar {
            #[inline]
            fn from(value: $number) -> Self {
                Self(value as u64, Kind::$kind)
            }
        }

        impl FromScalar for $number {
            #[inline]
            fn from_scalar(scalar: Scalar) -> Option<Self> {
                scalar.integer(Self::MIN != 0)?.try_into().ok()
            }
        }
    )*};
}

integers!(u8, u16, u32, u64, usize: Unsigned);
integers!(i8, i16, i32, i64, isize: Signed);

impl From<f64> for Scalar {
    #[inline]
    fn from(value: f64) -> Self {
        Self(value.to_bits(), Kind::Float)
    }
}

impl From<f32> for Scalar {
    #[inline]
    fn from(value: f32) -> Self {
        f64::from(value).into()
    }
}

impl FromScalar for f64 {
    #[inline]
    fn from_scalar(scalar: Scalar) -> Option<Self> {
        scalar.float()
    }
}

impl FromScalar for f32 {
    #[inline]
    fn from_scalar(scalar: Scalar) -> Option<Self> {
        let wide = scalar.float()?;
        Some(wide as f32).filter(|narrow| narrow.is_finite() == wide.is_finite())
    }
}

/// To pass a scalar on as it came.
impl FromScalar for Scalar {
    #[inline]
    fn from_scalar(scalar: Scalar) -> Option<Self> {
        Some(scalar)
    }
}
