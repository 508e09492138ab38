use std::ptr;

use crate::{ffi, orch, sys, DeviceMesh, Error, Orch, Result, Tensor};

/// How a collective combines integers, or floats of 32 or 64 bits. Integers wrap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(u32)]
#[non_exhaustive]
pub enum Reduction {
    /// The sum.
    #[default]
    Sum = sys::RONDO_REDUCE_SUM,
    /// The product.
    Product = sys::RONDO_REDUCE_PRODUCT,
    /// The least. With a NaN, the result is unspecified.
    Min = sys::RONDO_REDUCE_MIN,
    /// The greatest. With a NaN, the result is unspecified.
    Max = sys::RONDO_REDUCE_MAX,
}

impl Reduction {
    pub(crate) fn access(self) -> u32 {
        match self {
            Self::Sum => sys::RONDO_INTO_SUM,
            Self::Product => sys::RONDO_INTO_PRODUCT,
            Self::Min => sys::RONDO_INTO_MIN,
            Self::Max => sys::RONDO_INTO_MAX,
        }
    }
}

/// A way to combine or exchange the tensors of several members, for [`Orch::submit_collective`].
/// Unless it is [`over`](Self::over) a mesh, all members are one group, and member i is on child i.
#[derive(Clone, Copy, Debug)]
#[must_use = "a collective does nothing until it is submitted"]
pub struct Collective<'a> {
    kind: u32,
    reduction: Reduction,
    tensor_dim: usize,
    root: usize,
    priority: i32,
    mesh: Option<&'a DeviceMesh>,
    mesh_dim: Option<&'a str>,
    splits: Option<&'a [usize]>,
}

impl<'a> Collective<'a> {
    fn of_kind(kind: u32) -> Self {
        Self {
            kind,
            reduction: Reduction::Sum,
            tensor_dim: 0,
            root: 0,
            priority: 0,
            mesh: None,
            mesh_dim: None,
            splits: None,
        }
    }

    /// Each output is the reduction of the inputs.
    pub fn all_reduce(reduction: Reduction) -> Self {
        Self { reduction, ..Self::of_kind(sys::RONDO_ALL_REDUCE) }
    }

    /// Each output is the inputs, joined along `tensor_dim`.
    pub fn all_gather(tensor_dim: usize) -> Self {
        Self { tensor_dim, ..Self::of_kind(sys::RONDO_ALL_GATHER) }
    }

    /// The outputs, joined along `tensor_dim`, are the reduction of the inputs.
    pub fn reduce_scatter(reduction: Reduction, tensor_dim: usize) -> Self {
        Self { reduction, tensor_dim, ..Self::of_kind(sys::RONDO_REDUCE_SCATTER) }
    }

    /// Each output is the input of `root`, an index within each group.
    pub fn broadcast(root: usize) -> Self {
        Self { root, ..Self::of_kind(sys::RONDO_BROADCAST) }
    }

    /// Output j is piece j of each input, cut and joined along `tensor_dim`.
    pub fn all_to_all(tensor_dim: usize) -> Self {
        Self { tensor_dim, ..Self::of_kind(sys::RONDO_ALL_TO_ALL) }
    }

    /// For an all-to-all: each member's lengths of pieces in turn, as many as its group has members.
    /// Without them it cuts as [`DeviceMesh::shard`] does.
    pub fn splits(self, splits: &'a [usize]) -> Self {
        Self { splits: Some(splits), ..self }
    }

    /// Runs it in each group along `dim` of a mesh whose ranks are children, or in the whole mesh.
    pub fn over(self, mesh: &'a DeviceMesh, dim: Option<&'a str>) -> Self {
        Self { mesh: Some(mesh), mesh_dim: dim, ..self }
    }

    /// The priority of its tasks.
    pub fn priority(self, priority: i32) -> Self {
        Self { priority, ..self }
    }

    /// The C side takes these lengths on trust.
    fn check_lengths(&self, members: usize, outputs: usize) -> Result<()> {
        if outputs != members {
            return Err(Error::invalid(format_args!("{members} inputs have {outputs} outputs")));
        }
        let Some(splits) = self.splits else { return Ok(()) };
        let group = match self.mesh.zip(self.mesh_dim) {
            Some((mesh, dim)) => mesh.dim_size(mesh.find_dim(dim)?),
            None => members,
        };
        if members.checked_mul(group) != Some(splits.len()) {
            return Err(Error::invalid(format_args!(
                "{members} members take {group} splits each, and {} were given",
                splits.len()
            )));
        }
        Ok(())
    }
}

impl<'run> Orch<'run> {
    /// Adds a collective as tasks, which their tensors order like any others. Each member has an
    /// input and an output, in the order of [`DeviceMesh::ranks`]. An output may be its member's
    /// input, or for a gather or scatter have it in its own place.
    pub fn submit_collective(
        &mut self,
        collective: Collective<'_>,
        inputs: &[Tensor<'run>],
        outputs: &[Tensor<'run>],
    ) -> Result<()> {
        collective.check_lengths(inputs.len(), outputs.len())?;
        let dim = collective.mesh_dim.map(|dim| ffi::c_string("a name", dim)).transpose()?;
        let raw = sys::rondo_collective {
            struct_size: ffi::struct_size::<sys::rondo_collective>(),
            kind: collective.kind,
            mesh: collective.mesh.map_or(ptr::null(), DeviceMesh::as_raw),
            mesh_dim: ffi::or_null(&dim),
            inputs: inputs.as_ptr().cast(),
            outputs: outputs.as_ptr().cast(),
            splits: collective.splits.map_or(ptr::null(), ffi::numbers),
            member_count: ffi::count(inputs.len()),
            tensor_dim: ffi::count(collective.tensor_dim),
            reduction: collective.reduction as u32,
            root: ffi::count(collective.root),
            priority: collective.priority,
            ..Default::default()
        };
        // SAFETY: the arrays have the lengths that the runtime reads, and the views are this run's.
        orch::check(unsafe { sys::rondo_submit_collective(self.as_raw(), &raw) })
    }
}
