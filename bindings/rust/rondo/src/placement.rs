//! Splitting tensors over a mesh or over cubes, and running a kernel on the pieces.

use std::ptr;

use crate::{ffi, geometry, orch, sys};
use crate::{DeviceMesh, Dims, Error, Orch, Result, Task, TaskId, Tensor};

/// What one mesh dim does to a tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Placement {
    /// Every index of the mesh dim gets the same piece.
    Replicate,
    /// It splits this dimension of the tensor.
    Shard(usize),
}

/// A number for the C side. One that does not fit stays too large.
fn saturated(value: usize) -> i32 {
    value.try_into().unwrap_or(i32::MAX)
}

fn raw_placements(placements: &[Placement]) -> Vec<i32> {
    let raw = |placement: &Placement| match *placement {
        Placement::Replicate => sys::RONDO_PLACE_REPLICATE,
        Placement::Shard(dim) => saturated(dim),
    };
    placements.iter().map(raw).collect()
}

/// A box of a tensor. Along a dimension where it is empty, `origin` is the tensor's length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    /// The index of its first element in the tensor.
    pub origin: Dims,
    /// Its shape.
    pub extent: Dims,
}

impl Piece {
    fn from_raw(raw: &sys::rondo_piece) -> Self {
        let dims = |values: [i64; 6]| Dims::new(raw.ndim as usize, |d| values[d] as usize);
        Self { origin: dims(raw.origin), extent: dims(raw.extent) }
    }
}

impl Tensor<'_> {
    /// The view of a piece of this tensor.
    pub fn piece(self, piece: &Piece) -> Result<Self> {
        self.tile(&piece.origin, &piece.extent)
    }
}

impl DeviceMesh {
    /// The piece of a tensor of `shape` that `rank` gets, under a placement for each mesh dim. They
    /// apply from the left, each cutting blocks of ceil(length / size).
    pub fn shard(&self, shape: &[usize], placements: &[Placement], rank: usize) -> Result<Piece> {
        let (sizes, ndim) = (geometry::c_shape(shape)?, ffi::count(shape.len()));
        let (placements, coordinate) = (raw_placements(placements), self.coordinate(rank)?);
        let (count, at) = (ffi::count(placements.len()), ffi::numbers(&coordinate));
        let (mesh, mut piece) = (self.as_raw(), sys::rondo_piece::default());
        // SAFETY: a count other than the coordinate's length is refused before either is read.
        ffi::checked(|error| unsafe {
            let placements = placements.as_ptr();
            sys::rondo_mesh_shard(
                mesh,
                ndim,
                sizes.as_ptr(),
                placements,
                at,
                count,
                &mut piece,
                error,
            )
        })?;
        Ok(Piece::from_raw(&piece))
    }
}

/// How a policy splits a tensor over cubes or PEs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum Split {
    /// Each gets all of it.
    #[default]
    Replicate = sys::RONDO_DP_REPLICATE,
    /// Along the first dimension.
    RowWise = sys::RONDO_DP_ROW_WISE,
    /// Along the last dimension.
    ColumnWise = sys::RONDO_DP_COLUMN_WISE,
}

/// How a tensor is split over cubes, and then over each cube's PEs (cores).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DpPolicy {
    /// The split over cubes.
    pub cube: Split,
    /// The split of the piece that a cube got.
    pub pe: Split,
    /// 0: as the call says.
    pub num_cubes: usize,
    /// For each cube; 0: as the call says.
    pub num_pes: usize,
    /// The id of the first cube.
    pub cube_start: usize,
}

/// The share of one PE.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShardSpec {
    /// The chip.
    pub sip: usize,
    /// From the policy's `cube_start` on.
    pub cube: usize,
    /// Within the cube.
    pub pe: usize,
    /// Its place if distinct pieces are packed in order; replicas share one.
    pub offset_bytes: usize,
    /// The size of the piece.
    pub nbytes: usize,
    /// For [`Tensor::piece`].
    pub piece: Piece,
}

fn small(name: &str, value: usize) -> Result<i32> {
    value.try_into().map_err(|_| Error::invalid(format_args!("{name} = {value} is too large")))
}

impl DpPolicy {
    fn to_raw(self) -> Result<sys::rondo_dp_policy> {
        Ok(sys::rondo_dp_policy {
            struct_size: ffi::struct_size::<sys::rondo_dp_policy>(),
            cube: self.cube as u32,
            pe: self.pe as u32,
            num_cubes: small("num_cubes", self.num_cubes)?,
            num_pes: small("num_pes", self.num_pes)?,
            cube_start: small("cube_start", self.cube_start)?,
        })
    }

    /// A spec for each cube and PE, cube-major, for a tensor of `shape` whose elements have
    /// `itemsize` bytes. The policy's counts override `num_pe` and `num_cubes`.
    pub fn resolve(
        &self,
        shape: &[usize],
        itemsize: usize,
        num_pe: usize,
        num_cubes: usize,
        target_sip: usize,
    ) -> Result<Vec<ShardSpec>> {
        let (policy, sizes) = (self.to_raw()?, geometry::c_shape(shape)?);
        let (ndim, itemsize) = (ffi::count(shape.len()), itemsize as i64);
        let (pes, cubes) = (small("num_pe", num_pe)?, small("num_cubes", num_cubes)?);
        let sip = small("target_sip", target_sip)?;
        let resolve = |out, capacity| {
            let (sizes, mut count) = (sizes.as_ptr(), 0);
            // SAFETY: `out` has that capacity.
            let result = ffi::checked(|error| unsafe {
                sys::rondo_resolve_dp_policy(
                    &policy, ndim, sizes, itemsize, pes, cubes, sip, out, capacity, &mut count,
                    error,
                )
            });
            result.map(|()| count)
        };
        let count = resolve(ptr::null_mut(), 0)?;
        let mut specs = ffi::filled(sys::rondo_shard_spec::default(), count as usize)?;
        resolve(specs.as_mut_ptr(), count)?;
        let native = |raw: &sys::rondo_shard_spec| ShardSpec {
            sip: raw.sip as usize,
            cube: raw.cube as usize,
            pe: raw.pe as usize,
            offset_bytes: raw.offset_bytes as usize,
            nbytes: raw.nbytes as usize,
            piece: Piece::from_raw(&raw.piece),
        };
        Ok(specs.iter().map(native).collect())
    }
}

/// How the tensors of a task are split, for [`Orch::submit_shards`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Sharding {
    mesh: Option<DeviceMesh>,
    placements: Vec<i32>,
    policies: Vec<sys::rondo_dp_policy>,
    tensor_count: u32,
    flags: u32,
}

impl Sharding {
    /// Over a mesh whose ranks are the worker's children: cubes on a chip, chips on a host. There is
    /// a list of placements for each of the task's tensors, or one for them all.
    pub fn over_mesh(mesh: &DeviceMesh, placements: &[&[Placement]]) -> Result<Self> {
        let dims = mesh.dim_count();
        if let Some(list) = placements.iter().find(|list| list.len() != dims) {
            return Err(Error::invalid(format_args!(
                "a mesh of {dims} dims takes as many placements, not {}",
                list.len()
            )));
        }
        Ok(Self {
            mesh: Some(mesh.clone()),
            placements: raw_placements(&placements.concat()),
            policies: Vec::new(),
            tensor_count: ffi::count(placements.len()),
            flags: 0,
        })
    }

    /// By a policy for each of the task's tensors, or one for them all. A `num_cubes` of 0 means
    /// every child from `cube_start` on, and a `num_pes` of 0 means 1.
    pub fn by_policies(policies: &[DpPolicy]) -> Result<Self> {
        Ok(Self {
            mesh: None,
            placements: Vec::new(),
            policies: policies.iter().map(|policy| policy.to_raw()).collect::<Result<_>>()?,
            tensor_count: ffi::count(policies.len()),
            flags: 0,
        })
    }

    /// Gives each task its shard's number as one more scalar.
    pub fn pass_index(self) -> Self {
        Self { flags: self.flags | sys::RONDO_SHARDS_PASS_INDEX, ..self }
    }
}

fn or_null<T>(entries: &[T]) -> *const T {
    if entries.is_empty() {
        return ptr::null();
    }
    entries.as_ptr()
}

impl<'run> Orch<'run> {
    /// Submits `task` once for each shard, empty ones too, with the shard's views in place of the
    /// whole tensors and its child as the only target. The ids run on from the one returned.
    pub fn submit_shards(&mut self, task: Task<'_, 'run>, sharding: &Sharding) -> Result<TaskId> {
        let task = self.prepare(&task)?;
        let raw = sys::rondo_sharding {
            struct_size: ffi::struct_size::<sys::rondo_sharding>(),
            flags: sharding.flags,
            tensor_count: sharding.tensor_count,
            mesh: sharding.mesh.as_ref().map_or(ptr::null(), DeviceMesh::as_raw),
            placements: or_null(&sharding.placements),
            policies: or_null(&sharding.policies),
            ..Default::default()
        };
        let mut first = 0;
        // SAFETY: the arrays describe `tensor_count` tensors. The shards are ordinary tasks.
        orch::check(unsafe {
            sys::rondo_submit_shards(self.open()?, &task.raw, &raw, &mut first)
        })?;
        Ok(TaskId(first))
    }
}
