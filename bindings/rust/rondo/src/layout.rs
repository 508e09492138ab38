use std::ffi::CStr;
use std::hash::{Hash, Hasher};
use std::{fmt, ptr};

use crate::sys::{self, rondo_error, rondo_layout, rondo_status};
use crate::{ffi, Error, Result};

/// Modes, each a size and a stride, grouped into dims. Its members are the sums of index times
/// stride, with the last mode fastest. Two are equal if each dim has the same list of members.
#[derive(Clone)]
pub struct Layout(rondo_layout);

impl Layout {
    /// A layout whose every `(size, stride)` is a dim of its own.
    pub fn new(modes: &[(usize, usize)]) -> Result<Self> {
        Self::grouped(modes, None)
    }

    /// A layout with a list of `(size, stride)` for each dim.
    pub fn nested(dims: &[&[(usize, usize)]]) -> Result<Self> {
        let counts: Vec<u8> = dims.iter().map(|dim| dim.len().try_into().unwrap_or(255)).collect();
        Self::grouped(&dims.concat(), Some(&counts))
    }

    fn grouped(modes: &[(usize, usize)], counts: Option<&[u8]>) -> Result<Self> {
        let (sizes, strides): (Vec<_>, Vec<_>) = modes.iter().copied().unzip();
        let (sizes, strides) = (ffi::numbers(&sizes), ffi::numbers(&strides));
        let (dims, counts) = counts.map_or((0, ptr::null()), |c| (ffi::count(c.len()), c.as_ptr()));
        // SAFETY: each array has its count of entries.
        Self::made(|out, error| unsafe {
            sys::rondo_layout_make(
                out,
                ffi::count(modes.len()),
                sizes,
                strides,
                dims,
                counts,
                error,
            )
        })
    }

    pub(crate) fn made(
        make: impl FnOnce(*mut rondo_layout, *mut rondo_error) -> rondo_status,
    ) -> Result<Self> {
        let mut raw = rondo_layout::default();
        ffi::checked(|error| make(&mut raw, error)).map(|()| Self(raw))
    }

    /// The `(size, stride)` of each dim's modes.
    pub fn dims(&self) -> Vec<Vec<(usize, usize)>> {
        let raw = &self.0;
        let mut modes = raw.sizes.iter().zip(&raw.strides).map(|(&n, &d)| (n as usize, d as usize));
        let counts = &raw.dim_modes[..raw.dim_count as usize];
        counts.iter().map(|&count| modes.by_ref().take(count.into()).collect()).collect()
    }

    /// The number of members.
    pub fn size(&self) -> usize {
        // SAFETY: a layout is plain data.
        unsafe { sys::rondo_layout_size(&self.0) as usize }
    }

    /// The members.
    pub fn ranks(&self) -> Result<Vec<usize>> {
        // SAFETY: the buffer has that capacity.
        ffi::written_numbers(self.size(), |out, capacity, error| unsafe {
            sys::rondo_layout_ranks(&self.0, out, capacity, error)
        })
    }

    /// Whether each stride clears the modes with smaller ones, so that no member repeats.
    pub fn check_non_overlap(&self) -> bool {
        let mut is_clear = 0;
        // SAFETY: a layout is plain data.
        unsafe { sys::rondo_layout_check_non_overlap(&self.0, &mut is_clear, ptr::null_mut()) };
        is_clear != 0
    }

    /// The shortest layout with the same list of members.
    pub fn coalesce(&self) -> Result<Self> {
        // SAFETY: a layout is plain data.
        Self::made(|out, error| unsafe { sys::rondo_layout_coalesce(out, &self.0, error) })
    }

    /// The ascending offsets at which copies of this layout cover `0..world` exactly once.
    pub fn complement(&self, world: usize) -> Result<Self> {
        // SAFETY: a layout is plain data.
        Self::made(|out, error| unsafe {
            sys::rondo_layout_complement(out, &self.0, world as i64, error)
        })
    }

    /// For each member i of `inner`, member number i of this layout.
    pub fn compose(&self, inner: &Self) -> Result<Self> {
        // SAFETY: a layout is plain data.
        Self::made(|out, error| unsafe { sys::rondo_layout_compose(out, &self.0, &inner.0, error) })
    }

    /// The members, shifted by each offset of the complement in turn.
    pub fn global_ranks(&self, world: usize) -> Result<Vec<Vec<usize>>> {
        self.complement(world)?; // So that a bad world is refused before memory is asked for.
                                 // SAFETY: the buffer has that capacity.
        let all = ffi::written_numbers(world, |out, capacity, error| unsafe {
            sys::rondo_layout_global_ranks(&self.0, world as i64, out, capacity, error)
        })?;
        Ok(self.groups(&all))
    }

    /// The same with the table's length as the world, and `table[i]` in place of each rank i.
    pub fn remap(&self, table: &[usize]) -> Result<Vec<Vec<usize>>> {
        let (ranks, world) = (ffi::numbers(table), table.len() as i64);
        // SAFETY: the table has that length, and the buffer that capacity.
        let all = ffi::written_numbers(table.len(), |out, capacity, error| unsafe {
            sys::rondo_layout_remap(&self.0, ranks, world, out, capacity, error)
        })?;
        Ok(self.groups(&all))
    }

    fn groups(&self, ranks: &[usize]) -> Vec<Vec<usize>> {
        ranks.chunks(self.size()).map(<[_]>::to_vec).collect()
    }

    /// Text such as `{"version": 1, "sizes": [[2, 2], 3], "strides": [[12, 1], 4]}`.
    pub fn to_json(&self) -> Result<String> {
        let mut text = [0_u8; sys::RONDO_LAYOUT_JSON_BYTES as usize];
        // SAFETY: the buffer has that capacity.
        ffi::checked(|error| unsafe {
            sys::rondo_layout_to_json(&self.0, text.as_mut_ptr().cast(), text.len(), error)
        })?;
        Ok(CStr::from_bytes_until_nul(&text).map_err(Error::other)?.to_string_lossy().into_owned())
    }

    /// Reads such text, in UTF-8 or UTF-16.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self> {
        let json = json.as_ref();
        // SAFETY: the text has that length.
        Self::made(|out, error| unsafe {
            sys::rondo_layout_from_json(out, json.as_ptr().cast(), json.len(), error)
        })
    }
}

impl PartialEq for Layout {
    fn eq(&self, other: &Self) -> bool {
        // SAFETY: a layout is plain data.
        unsafe { sys::rondo_layout_equal(&self.0, &other.0) != 0 }
    }
}

impl Eq for Layout {}

impl Hash for Layout {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // SAFETY: a layout is plain data.
        state.write_u64(unsafe { sys::rondo_layout_hash(&self.0) });
    }
}

impl fmt::Debug for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Layout").field(&self.dims()).finish()
    }
}
