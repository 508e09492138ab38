use std::fmt;

use crate::sys;

/// An element type: DLPack's code, bits and lanes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DType(pub(crate) u32);

impl DType {
    /// A type from DLPack's triple. The runtime takes any code below 32, and any whole bytes.
    pub const fn new(code: u8, bits: u8, lanes: u16) -> Self {
        Self(code as u32 | (bits as u32) << 8 | (lanes as u32) << 16)
    }

    /// The bytes in one element.
    #[inline]
    pub const fn size(self) -> usize {
        ((self.0 >> 8 & 0xFF) * (self.0 >> 16) / 8) as usize
    }
}

impl fmt::Debug for DType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (code, bits, lanes) = (self.0 & 0xFF, self.0 >> 8 & 0xFF, self.0 >> 16);
        match code {
            0 => write!(formatter, "i{bits}"),
            1 => write!(formatter, "u{bits}"),
            2 => write!(formatter, "f{bits}"),
            4 => write!(formatter, "bf{bits}"),
            5 => write!(formatter, "c{bits}"),
            6 if bits == 8 => write!(formatter, "bool"),
            _ => write!(formatter, "code {code} of {bits} bits"),
        }?;
        if lanes != 1 {
            write!(formatter, " x {lanes}")?;
        }
        Ok(())
    }
}

/// A type that tensors may hold.
///
/// # Safety
///
/// The type must have the size of `DTYPE`, no padding and no interior mutability, and every bit
/// pattern must be a value of it.
pub unsafe trait Element: Copy + Send + Sync + 'static {
    /// What the runtime calls the type.
    const DTYPE: DType;
}

/// The bits of an IEEE half.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct F16(pub u16);

/// The bits of a bfloat16.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Bf16(pub u16);

/// A truth value, which is true unless it is 0. It stands in for `bool`, since an output may hold
/// any bytes until it is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Bool(pub u8);

impl From<bool> for Bool {
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

impl From<Bool> for bool {
    fn from(value: Bool) -> Self {
        value.0 != 0
    }
}

macro_rules! elements {
    ($($element:ty = $dtype:ident),*) => {$(
        // SAFETY: a plain number, of the size that the constant names.
        unsafe impl Element for $element {
            const DTYPE: DType = DType(sys::$dtype);
        }
    )*};
}

elements!(u8 = RONDO_U8, u16 = RONDO_U16, u32 = RONDO_U32, u64 = RONDO_U64);
elements!(i8 = RONDO_I8, i16 = RONDO_I16, i32 = RONDO_I32, i64 = RONDO_I64);
elements!(F16 = RONDO_F16, Bf16 = RONDO_BF16, f32 = RONDO_F32, f64 = RONDO_F64);
elements!(Bool = RONDO_BOOL);
#[cfg(feature = "num-complex")]
elements!(num_complex::Complex<f32> = RONDO_C64, num_complex::Complex<f64> = RONDO_C128);
