use std::ffi::CStr;
use std::sync::Arc;
use std::{fmt, ptr};

use crate::ffi::{self, Names};
use crate::sys::{self, rondo_error, rondo_mesh, rondo_status};
use crate::{Layout, Result};

/// Ranks arranged along named dims, with the meanings of PyTorch's `DeviceMesh`. A clone is the same
/// mesh.
#[derive(Clone)]
pub struct DeviceMesh(Arc<Handle>);

struct Handle(*mut rondo_mesh);

// SAFETY: any thread may use a mesh.
unsafe impl Send for Handle {}
// SAFETY: the same.
unsafe impl Sync for Handle {}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: it is given up once, and meshes may go in any order.
        unsafe { sys::rondo_mesh_destroy(self.0) }
    }
}

fn names_and_sizes(dims: &[(&str, usize)]) -> Result<(Names, Vec<usize>)> {
    Ok((Names::new(dims.iter().map(|dim| dim.0))?, dims.iter().map(|dim| dim.1).collect()))
}

impl DeviceMesh {
    /// A root mesh over the ranks 0, 1, 2..., from each dim's name and size. Slices pass through
    /// `asker`.
    pub fn new(dims: &[(&str, usize)], asker: usize) -> Result<Self> {
        Self::root_over(dims, None, asker)
    }

    /// The same over a table of distinct ranks, last dim fastest.
    pub fn with_ranks(dims: &[(&str, usize)], ranks: &[usize], asker: usize) -> Result<Self> {
        Self::root_over(dims, Some(ranks), asker)
    }

    fn root_over(dims: &[(&str, usize)], ranks: Option<&[usize]>, asker: usize) -> Result<Self> {
        let (names, sizes) = names_and_sizes(dims)?;
        let desc = sys::rondo_mesh_desc {
            struct_size: ffi::struct_size::<sys::rondo_mesh_desc>(),
            dim_count: ffi::count(dims.len()),
            rank: asker as i64,
            rank_count: ranks.map_or(0, |ranks| ranks.len() as i64),
            shape: ffi::numbers(&sizes),
            names: names.pointers.as_ptr(),
            ranks: ranks.map_or(ptr::null(), ffi::numbers),
        };
        // SAFETY: each array has its count of entries.
        Self::made(|out, error| unsafe { sys::rondo_mesh_create(&desc, out, error) })
    }

    fn made(
        make: impl FnOnce(*mut *mut rondo_mesh, *mut rondo_error) -> rondo_status,
    ) -> Result<Self> {
        let mut raw = ptr::null_mut();
        ffi::checked(|error| make(&mut raw, error)).map(|()| Self(Arc::new(Handle(raw))))
    }

    /// Keeps the named dims, in the order given, and fixes the others at the asker's index.
    pub fn slice(&self, names: &[&str]) -> Result<Self> {
        let (count, names) = (ffi::count(names.len()), Names::new(names.iter().copied())?);
        // SAFETY: the array has that count of entries.
        Self::made(|out, error| unsafe {
            sys::rondo_mesh_slice(self.as_raw(), names.pointers.as_ptr(), count, out, error)
        })
    }

    /// Merges all dims into one, which the root remembers. Without a name, it joins theirs with `_`.
    pub fn flatten(&self, name: Option<&str>) -> Result<Self> {
        let name = name.map(|name| ffi::c_string("a name", name)).transpose()?;
        // SAFETY: the name is null or terminated.
        Self::made(|out, error| unsafe {
            sys::rondo_mesh_flatten(self.as_raw(), ffi::or_null(&name), out, error)
        })
    }

    /// Splits one dim in place into `dims`, the first slowest.
    pub fn unflatten(&self, dim: &str, dims: &[(&str, usize)]) -> Result<Self> {
        let (dim, count) = (self.find_dim(dim)?, ffi::count(dims.len()));
        let (names, sizes) = names_and_sizes(dims)?;
        let (names, sizes) = (names.pointers.as_ptr(), ffi::numbers(&sizes));
        // SAFETY: both arrays have that count of entries.
        Self::made(|out, error| unsafe {
            sys::rondo_mesh_unflatten(self.as_raw(), dim, sizes, names, count, out, error)
        })
    }

    /// The mesh that this one was made from in the first place.
    pub fn root(&self) -> Result<Self> {
        // SAFETY: the handle is alive.
        Self::made(|out, error| unsafe { sys::rondo_mesh_root(self.as_raw(), out, error) })
    }

    /// The same dims through another rank of the root, which becomes the asker.
    pub fn for_rank(&self, rank: usize) -> Result<Self> {
        // SAFETY: the handle is alive.
        Self::made(|out, error| unsafe {
            sys::rondo_mesh_for_rank(self.as_raw(), rank as i64, out, error)
        })
    }

    /// The rank that is asking.
    pub fn asker(&self) -> usize {
        // SAFETY: the handle is alive.
        unsafe { sys::rondo_mesh_asker(self.as_raw()) as usize }
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        // SAFETY: the handle is alive.
        unsafe { sys::rondo_mesh_size(self.as_raw()) as usize }
    }

    /// The number of dims.
    pub fn dim_count(&self) -> usize {
        // SAFETY: the handle is alive.
        unsafe { sys::rondo_mesh_dim_count(self.as_raw()) as usize }
    }

    /// Each dim's name and size.
    pub fn dims(&self) -> Vec<(&str, usize)> {
        // SAFETY: the dim exists, and its name lasts as long as the mesh.
        let name = |dim| unsafe { CStr::from_ptr(sys::rondo_mesh_dim_name(self.as_raw(), dim)) };
        let dims = 0..self.dim_count() as u32;
        dims.map(|dim| (name(dim).to_str().unwrap_or_default(), self.dim_size(dim))).collect()
    }

    /// The dims, each coalesced. Its members are distances in the root's table, not ranks.
    pub fn layout(&self) -> Result<Layout> {
        // SAFETY: the handle is alive.
        Layout::made(|out, error| unsafe { sys::rondo_mesh_layout(self.as_raw(), out, error) })
    }

    /// Rank number `index`, counted with the last dim fastest.
    pub fn rank_at(&self, index: usize) -> Option<usize> {
        // SAFETY: the handle is alive.
        unsafe { sys::rondo_mesh_rank_at(self.as_raw(), index as i64) }.try_into().ok()
    }

    /// All ranks in that order.
    pub fn ranks(&self) -> Result<Vec<usize>> {
        // SAFETY: the buffer has that capacity.
        ffi::written_numbers(self.size(), |out, capacity, error| unsafe {
            sys::rondo_mesh_ranks(self.as_raw(), out, capacity, error)
        })
    }

    /// The index of `rank` along each dim.
    pub fn coordinate(&self, rank: usize) -> Result<Vec<usize>> {
        // SAFETY: the buffer has that capacity.
        ffi::written_numbers(self.dim_count(), |out, capacity, error| unsafe {
            sys::rondo_mesh_coordinate(self.as_raw(), rank as i64, out, capacity, error)
        })
    }

    /// The line along `dim` through `rank`, in mesh order.
    pub fn group(&self, dim: &str, rank: usize) -> Result<Vec<usize>> {
        let dim = self.find_dim(dim)?;
        // SAFETY: the buffer has that capacity.
        ffi::written_numbers(self.dim_size(dim), |out, capacity, error| unsafe {
            sys::rondo_mesh_group(self.as_raw(), dim, rank as i64, out, capacity, error)
        })
    }

    /// All lines along `dim`, in the order of the other dims.
    pub fn groups(&self, dim: &str) -> Result<impl ExactSizeIterator<Item = Vec<usize>> + '_> {
        let dim = self.find_dim(dim)?;
        let size = self.dim_size(dim);
        // SAFETY: the handle is alive.
        let rank = move |group, member| unsafe {
            sys::rondo_mesh_group_member(self.as_raw(), dim, group as i64, member as i64) as usize
        };
        Ok((0..self.size() / size).map(move |group| (0..size).map(|i| rank(group, i)).collect()))
    }

    pub(crate) fn find_dim(&self, name: &str) -> Result<u32> {
        let (name, mut dim) = (ffi::c_string("a name", name)?, 0);
        // SAFETY: the name is terminated.
        ffi::checked(|error| unsafe {
            sys::rondo_mesh_find_dim(self.as_raw(), name.as_ptr(), &mut dim, error)
        })?;
        Ok(dim)
    }

    pub(crate) fn dim_size(&self, dim: u32) -> usize {
        // SAFETY: the handle is alive.
        unsafe { sys::rondo_mesh_dim_size(self.as_raw(), dim) as usize }
    }

    /// The C handle, which stays this value's.
    pub fn as_raw(&self) -> *const rondo_mesh {
        self.0 .0
    }
}

impl fmt::Debug for DeviceMesh {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("DeviceMesh")
            .field("dims", &self.dims())
            .field("asker", &self.asker())
            .finish_non_exhaustive()
    }
}
