//! Small conversions at the C boundary.

use std::ffi::{c_char, CStr, CString};
use std::time::Duration;
use std::{ptr, slice};

use crate::{sys, Error, ErrorKind, Result};

/// Makes a call that reports through a status and a `rondo_error`.
pub(crate) fn checked(call: impl FnOnce(*mut sys::rondo_error) -> sys::rondo_status) -> Result<()> {
    let mut error = sys::rondo_error::default();
    match call(&mut error) {
        sys::RONDO_OK => Ok(()),
        status => Err(Error::from_raw(status, &error)),
    }
}

pub(crate) fn nanoseconds(time: Duration) -> u64 {
    time.as_nanos().try_into().unwrap_or(u64::MAX)
}

pub(crate) const fn struct_size<T>() -> u32 {
    size_of::<T>() as u32
}

/// A count for the C side. One that does not fit stays too large, and so is refused there.
#[inline]
pub(crate) fn count(value: usize) -> u32 {
    u32::try_from(value).unwrap_or(u32::MAX)
}

/// As [`slice::from_raw_parts`], but `data` may be anything if `len` is 0.
#[inline]
pub(crate) unsafe fn slice_of<'a, T>(data: *const T, len: usize) -> &'a [T] {
    if len == 0 {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(data, len) }
}

/// `text` must be terminated, and never change.
pub(crate) unsafe fn static_text(text: *const c_char) -> &'static str {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_str().unwrap_or_default()
}

/// `text` must be null or terminated.
pub(crate) unsafe fn copy_text(text: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

pub(crate) fn c_string(what: &str, text: impl Into<Vec<u8>>) -> Result<CString> {
    CString::new(text).map_err(|_| Error::invalid(format_args!("{what} holds a NUL byte")))
}

pub(crate) fn or_null(text: &Option<CString>) -> *const c_char {
    text.as_deref().map_or(ptr::null(), CStr::as_ptr)
}

/// Gets the text of a call that takes a buffer and its capacity, and reports the length needed.
pub(crate) fn written_text(
    write: impl Fn(*mut c_char, usize, *mut usize, *mut sys::rondo_error) -> sys::rondo_status,
) -> Result<String> {
    let mut length = 0;
    checked(|error| write(ptr::null_mut(), 0, &mut length, error))?;
    let mut text = vec![0_u8; length + 1];
    checked(|error| write(text.as_mut_ptr().cast(), text.len(), &mut length, error))?;
    Ok(String::from_utf8_lossy(&text[..length]).into_owned())
}

/// Gets `len` numbers from a call that takes a buffer and its capacity.
pub(crate) fn written_numbers(
    len: usize,
    write: impl FnOnce(*mut i64, u64, *mut sys::rondo_error) -> sys::rondo_status,
) -> Result<Vec<usize>> {
    let mut numbers = filled(0_usize, len)?;
    checked(|error| write(numbers.as_mut_ptr().cast(), len as u64, error))?;
    Ok(numbers)
}

/// As `vec![value; len]`, for a length that the user chose and that may be absurd.
pub(crate) fn filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>> {
    let mut all = Vec::new();
    all.try_reserve_exact(len).map_err(|_| {
        Error::of_kind(ErrorKind::OutOfMemory, format_args!("out of memory for {len} entries"))
    })?;
    all.resize(len, value);
    Ok(all)
}

/// Sizes or ranks for the C side. One that does not fit reads as negative, and is refused there.
pub(crate) fn numbers(values: &[usize]) -> *const i64 {
    values.as_ptr().cast()
}

/// Terminated copies of texts, which keep their addresses when it moves.
#[derive(Default)]
pub(crate) struct Texts(Vec<Vec<u8>>);

impl Texts {
    pub(crate) fn keep(&mut self, what: &str, text: impl Into<Vec<u8>>) -> Result<*const c_char> {
        let bytes = c_string(what, text)?.into_bytes_with_nul();
        let start = bytes.as_ptr().cast();
        self.0.push(bytes);
        Ok(start)
    }
}

/// A list of texts for the C side.
pub(crate) struct Names {
    pub(crate) pointers: Vec<*const c_char>,
    _texts: Texts,
}

impl Names {
    pub(crate) fn new<'a>(names: impl Iterator<Item = &'a str>) -> Result<Self> {
        let mut texts = Texts::default();
        let pointers = names.map(|name| texts.keep("a text", name)).collect::<Result<_>>()?;
        Ok(Self { pointers, _texts: texts })
    }
}
