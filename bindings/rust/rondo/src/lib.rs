//! Rondo runs sequential code that submits kernels over tensor views. It infers the dependencies and
//! runs the tasks in parallel, with the result of running them one by one.
//!
//! ```
#![doc = include_str!("../examples/vector_add.rs")]
//! ```
//!
//! [`graph`] is all that many programs need. A graph that is replayed, or that uses devices, hosts
//! or C functions, is a [`Definition`] bound to a [`Worker`]. There, memory takes three forms on its
//! way to a kernel:
//!
//! | Form | Held by | Gives |
//! |---|---|---|
//! | [`Arg`] | the caller of a run | a borrow of the memory to the run |
//! | [`Tensor`] | the orchestration | parts of that memory to tasks, and no element |
//! | [`View`], [`ViewMut`] | a kernel, or an orchestration that has waited | the elements |

#![warn(missing_docs)]

mod arg;
mod arguments;
mod buffer;
mod call;
mod callable;
mod cancel;
mod collective;
mod config;
mod deferred;
mod definition;
mod device;
mod element;
mod error;
mod ffi;
mod geometry;
mod graph;
mod iter;
mod kernels;
mod layout;
mod mesh;
#[cfg(any(feature = "ndarray-0_16", feature = "ndarray-0_17"))]
mod ndarray_views;
mod nested;
mod orch;
mod outcome;
mod overlap;
mod placement;
mod plugin;
mod polled;
mod region;
mod run;
mod scalar;
mod scalar_list;
mod stats;
mod task;
mod tensor;
pub mod trace;
mod view;
mod worker;

pub use arg::{Arg, Sink, Source};
pub use arguments::Arguments;
pub use buffer::Buffer;
pub use call::Call;
pub use callable::Callable;
pub use cancel::CancelToken;
pub use collective::{Collective, Reduction};
pub use config::{CallConfig, OnDone, PerRing, RuntimeEnv};
pub use deferred::Deferred;
pub use definition::Definition;
pub use device::{DeviceCall, DeviceInfo, Stream};
pub use element::{Bf16, Bool, DType, Element, F16};
pub use error::{Error, ErrorKind, Result};
pub use geometry::Dims;
pub use graph::{graph, Graph};
pub use iter::{Iter, IterMut};
pub use kernels::{CoreKind, Kernel, KernelDef, Kernels};
pub use layout::Layout;
pub use mesh::DeviceMesh;
pub use orch::Orch;
pub use placement::{DpPolicy, Piece, Placement, ShardSpec, Sharding, Split};
pub use plugin::{Plugin, PluginCallable};
pub use region::{Lend, ReadOnly, Reads, Region, Uses, Writable, Writes};
pub use rondo_sys as sys;
pub use run::{scope, Run, RunScope};
pub use scalar::{FromScalar, Scalar};
pub use stats::{ReplayMiss, Stats, Utilisation};
pub use task::{Task, TaskId};
pub use tensor::{Tensor, Use};
pub use trace::Diagnostics;
pub use view::{View, ViewMut};
pub use worker::{Level, Worker, WorkerOptions};

/// "onboard" or "sim", whichever was linked.
pub fn platform_name() -> &'static str {
    // SAFETY: the result is a static string.
    unsafe { ffi::static_text(sys::rondo_platform_name()) }
}

/// The release of the linked library, such as "0.1.0".
pub fn version() -> &'static str {
    // SAFETY: the result is a static string.
    unsafe { ffi::static_text(sys::rondo_version()) }
}
