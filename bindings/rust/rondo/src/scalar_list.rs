//! Carrying the types of scalars through the C surface, which passes only their bits.
//!
//! A foreign kernel's signature says what it reads, so its scalars are converted before they go. A
//! closure says so only when it runs, and must then be told what it was given. Mostly the bits
//! tell: a small integer would be a subnormal or a negative NaN. Where they would mislead, the list
//! is followed by words that give each scalar's kind. So the kinds replay, and reach a child.

use std::any::type_name;
use std::mem::MaybeUninit;

use crate::scalar::Kind;
use crate::{ffi, sys, Error, FromScalar, Result, Scalar};

const MAX_SCALARS: usize = sys::RONDO_MAX_SCALARS as usize;

/// The high half of a word of kinds. The low half has two bits for each of 16 scalars.
const MARK: u64 = 0xFFFA_C3D5;
const KINDS_IN_WORD: usize = 16;
const KINDS: [Kind; 4] = [Kind::Bits, Kind::Signed, Kind::Unsigned, Kind::Float];

#[inline]
pub(crate) fn is_small_integer(bits: u64) -> bool {
    (bits as i64).unsigned_abs() < f64::MIN_POSITIVE.to_bits()
}

#[inline]
fn is_marked(word: u64) -> bool {
    word >> 32 == MARK
}

/// Whether the bits, with no word of kinds, read as this value.
#[inline]
fn bits_tell(Scalar(bits, kind): Scalar) -> bool {
    let tells = match kind {
        Kind::Bits => false,
        Kind::Signed => is_small_integer(bits),
        Kind::Unsigned => is_small_integer(bits) && bits as i64 >= 0,
        Kind::Float => !is_small_integer(bits),
    };
    (tells || bits == 0) && !is_marked(bits)
}

/// Room for the C form of a list.
pub(crate) type Words = [MaybeUninit<u64>; MAX_SCALARS];

pub(crate) const NO_WORDS: Words = [MaybeUninit::uninit(); MAX_SCALARS];

/// What is known of the code that will read a list.
#[derive(Clone, Default)]
pub(crate) struct Reader {
    pub(crate) is_closure: bool,
    /// The scalars that signatures name, each with its type there, such as "f64".
    parameters: Vec<(usize, String)>,
}

/// The readers of the two lists that a kernel or callable is given.
#[derive(Clone, Default)]
pub(crate) struct Readers {
    pub(crate) scalars: Reader,
    pub(crate) run_scalars: Reader,
}

impl Reader {
    /// The parameters whose source is `letter` and a number. The runtime checks the grammar at bind.
    pub(crate) fn of_signature(signature: &str, letter: char) -> Self {
        let words = signature.split(|c: char| !c.is_ascii_alphanumeric());
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        let mut parameters = Vec::new();
        for pair in words.windows(2) {
            let Some(Ok(index)) = pair[1].strip_prefix(letter).map(str::parse::<u16>) else {
                continue;
            };
            let index = usize::from(index);
            match pair[0] {
                "c64" | "c128" => parameters.extend([index, index + 1].map(|i| (i, "f64".into()))),
                other => parameters.push((index, other.into())),
            }
        }
        Self { is_closure: false, parameters }
    }

    pub(crate) fn include(&mut self, other: &Self) {
        self.is_closure |= other.is_closure;
        self.parameters.extend_from_slice(&other.parameters);
    }

    /// The C form of `scalars`, which messages call `what`.
    #[inline]
    pub(crate) fn encode<'w>(
        &self,
        what: &str,
        scalars: &[Scalar],
        room: &'w mut Words,
    ) -> Result<&'w [u64]> {
        let is_plain = self.parameters.is_empty()
            && scalars.len() <= MAX_SCALARS
            && (!self.is_closure || scalars.iter().copied().all(bits_tell));
        let count = if is_plain {
            write(room, scalars)
        } else {
            self.convert_and_mark(what, scalars, room)?
        };
        // SAFETY: that many words have been written.
        Ok(unsafe { ffi::slice_of(room.as_ptr().cast(), count) })
    }

    fn convert_and_mark(&self, what: &str, given: &[Scalar], room: &mut Words) -> Result<usize> {
        let too_many =
            |most| Error::invalid(format_args!("{} {what}s are more than {most}", given.len()));
        if given.len() > MAX_SCALARS {
            return Err(too_many(MAX_SCALARS.to_string()));
        }
        let mut scalars = given.to_vec();
        // The runtime names a scalar that is missing.
        let parameters = self.parameters.iter().filter(|(index, _)| *index < given.len());
        for (index, wanted) in parameters.clone() {
            scalars[*index] = convert(given[*index], wanted)
                .ok_or_else(|| does_not_fit(what, *index, given[*index], wanted))?;
        }
        for (index, wanted) in parameters {
            if convert(given[*index], wanted) != Some(scalars[*index]) {
                return Err(Error::invalid(format_args!(
                    "signatures read {what} {index} both as an integer and as a float; pass it twice"
                )));
            }
        }
        let count = write(room, &scalars);
        if !self.is_closure || scalars.iter().copied().all(bits_tell) {
            return Ok(count);
        }
        let total = count + count.div_ceil(KINDS_IN_WORD);
        if total > MAX_SCALARS {
            let most = MAX_SCALARS - MAX_SCALARS.div_ceil(KINDS_IN_WORD + 1);
            return Err(too_many(format!(
                "{most}, the most if one is an integer past 2^52, a subnormal, a NaN or bare bits"
            )));
        }
        for (word, some) in room[count..].iter_mut().zip(scalars.chunks(KINDS_IN_WORD)) {
            let kinds = some.iter().rev().fold(0, |kinds, scalar| kinds << 2 | scalar.1 as u64);
            word.write(MARK << 32 | kinds);
        }
        Ok(total)
    }
}

#[inline]
fn write(room: &mut Words, scalars: &[Scalar]) -> usize {
    room.iter_mut().zip(scalars).for_each(|(word, scalar)| _ = word.write(scalar.0));
    scalars.len()
}

/// The scalar as a signature's type takes it. The runtime checks the narrower ranges.
fn convert(scalar: Scalar, wanted: &str) -> Option<Scalar> {
    match wanted.as_bytes()[0] {
        _ if scalar.1 == Kind::Bits => Some(scalar),
        b'f' => f64::from_scalar(scalar).map(Into::into),
        b'i' | b'c' => i64::from_scalar(scalar).map(Into::into),
        _ => u64::from_scalar(scalar).map(Into::into),
    }
}

/// A list as a closure receives it.
#[derive(Clone, Copy)]
pub(crate) struct ScalarList<'a>(pub(crate) &'a [u64]);

impl ScalarList<'_> {
    /// The number of scalars that have kinds, and the words of those. The runtime may have added a
    /// shard's number after them.
    #[inline]
    fn kinds(&self) -> (usize, &[u64]) {
        let end = match self.0 {
            [.., last] if is_marked(*last) => self.0.len(),
            [.., last, _] if is_marked(*last) => self.0.len() - 1,
            _ => return (0, &[]),
        };
        let count = end - end.div_ceil(KINDS_IN_WORD + 1);
        (count, &self.0[count..end])
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.0.len() - self.kinds().1.len()
    }

    #[inline]
    pub(crate) fn read<T: FromScalar>(&self, what: &str, index: usize) -> Result<T> {
        let scalar = match self.0.get(index) {
            Some(&bits) if self.kinds().1.is_empty() => as_bits_tell(bits),
            _ => self.find(what, index)?,
        };
        T::from_scalar(scalar).ok_or_else(|| does_not_fit(what, index, scalar, type_name::<T>()))
    }

    #[cold]
    fn find(&self, what: &str, index: usize) -> Result<Scalar> {
        let (count, kinds) = self.kinds();
        if index < count {
            let kind = kinds[index / KINDS_IN_WORD] >> (index % KINDS_IN_WORD * 2) & 3;
            return Ok(Scalar(self.0[index], KINDS[kind as usize]));
        }
        let bits = self.0.get(index.saturating_add(kinds.len()));
        bits.map(|&bits| as_bits_tell(bits)).ok_or_else(|| missing(what, index, self.len()))
    }
}

#[inline]
fn as_bits_tell(bits: u64) -> Scalar {
    Scalar(bits, if is_small_integer(bits) { Kind::Signed } else { Kind::Float })
}

#[cold]
fn does_not_fit(what: &str, index: usize, scalar: Scalar, wanted: &str) -> Error {
    Error::invalid(format_args!("{what} {index} = {} does not fit {wanted}", scalar.describe()))
}

#[cold]
pub(crate) fn missing(what: &str, index: usize, count: usize) -> Error {
    Error::invalid(format_args!("there is no {what} {index}: {count} were given"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_list_reads_as_it_was_given() {
        let edges =
            [0, 1, 3, (1 << 52) - 1, 1 << 52, 1 << 62, 1 << 63, 0xFFF << 52, MARK << 32, !0];
        let values = |scalar: Scalar| {
            let float = f64::from_scalar(scalar).map(f64::to_bits);
            (i64::from_scalar(scalar), u64::from_scalar(scalar), float)
        };
        let reader = Reader { is_closure: true, parameters: Vec::new() };
        for (bits, kind) in edges.into_iter().flat_map(|bits| KINDS.map(|kind| (bits, kind))) {
            for (count, at) in [(1, 0), (2, 0), (16, 15), (17, 16), (33, 7), (240, 239)] {
                let mut given = vec![Scalar::from(2.5); count];
                given[at] = Scalar(bits, kind);
                let mut words =
                    reader.encode("scalar", &given, &mut { NO_WORDS }).unwrap().to_vec();
                for _ in ["as submitted", "with a shard's number"] {
                    let list = ScalarList(&words);
                    let read = (0..list.len()).map(|i| values(list.read("scalar", i).unwrap()));
                    assert!(read.eq(given.iter().copied().map(values)), "{given:?}");
                    given.push(7.into());
                    words.push(7);
                }
            }
        }
    }
}
