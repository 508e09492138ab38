use std::time::Duration;

use crate::{ffi, sys, RuntimeEnv};

/// What a run did.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// Tasks accepted; a group counts once.
    pub task_count: u64,
    /// From the call to its end, queueing included.
    pub host_wall: Duration,
    /// From the run's turn to its last task; modelled time on sim.
    pub device_wall: Duration,
    /// The ring sizes in force.
    pub resolved: RuntimeEnv,
    /// The most that each ring held at once.
    pub peak: RuntimeEnv,
    /// Whether a recorded graph ran in place of the orchestration.
    pub replayed: bool,
    /// Whether the run left a recording.
    pub recorded: bool,
    /// Why the orchestration ran.
    pub replay_miss: Option<ReplayMiss>,
    /// How busy the modelled cores were. Zeros onboard.
    pub utilisation: Utilisation,
    /// Copied from this process to devices.
    pub bytes_to_devices: u64,
    /// Copied from devices to this process.
    pub bytes_from_devices: u64,
    /// Those of `task_count` that ran on a device.
    pub device_task_count: u64,
    /// Launches of a device kernel, or of a whole graph of them.
    pub device_launch_count: u64,
}

/// The share of `device_wall` that cores spent in kernels, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Utilisation {
    /// All cores.
    pub chip: f64,
    /// Matrix cores.
    pub matrix: f64,
    /// Vector cores.
    pub vector: f64,
}

/// Why a run was not replayed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReplayMiss {
    /// The callable is not a static graph.
    NotStatic,
    /// No recording has these scalars and this geometry.
    NewKey,
    /// The arguments overlap in a new way.
    Aliasing,
    /// The recording used memory that has been freed.
    Freed,
    /// The recording does not fit this run's `ring_heap`.
    Heap,
    /// The orchestration reads or writes elements.
    Waited,
    /// The graph outgrows the replay cache.
    TooLarge,
    /// The callable verifies its graph.
    Verifying,
    /// The orchestration itself stores in heap memory.
    Filled,
    /// The buffers that the recording used on a device have been given up.
    Placement,
    /// A plugin's orchestration reads its `run_data`, and uses memory that is not an argument.
    RunData,
    /// A reason that this crate does not know.
    Other,
}

impl ReplayMiss {
    fn from_raw(raw: u32) -> Option<Self> {
        Some(match raw {
            sys::RONDO_MISS_NONE => return None,
            sys::RONDO_MISS_NOT_STATIC => Self::NotStatic,
            sys::RONDO_MISS_NEW_KEY => Self::NewKey,
            sys::RONDO_MISS_ALIASING => Self::Aliasing,
            sys::RONDO_MISS_FREED => Self::Freed,
            sys::RONDO_MISS_HEAP => Self::Heap,
            sys::RONDO_MISS_WAITED => Self::Waited,
            sys::RONDO_MISS_TOO_LARGE => Self::TooLarge,
            sys::RONDO_MISS_VERIFYING => Self::Verifying,
            sys::RONDO_MISS_FILLED => Self::Filled,
            sys::RONDO_MISS_PLACEMENT => Self::Placement,
            sys::RONDO_MISS_RUN_DATA => Self::RunData,
            _ => Self::Other,
        })
    }
}

pub(crate) fn blank() -> sys::rondo_run_stats {
    let struct_size = ffi::struct_size::<sys::rondo_run_stats>();
    sys::rondo_run_stats { struct_size, ..Default::default() }
}

impl Stats {
    pub(crate) fn from_raw(raw: &sys::rondo_run_stats) -> Self {
        let [chip, matrix, vector] = raw.utilisation;
        Self {
            task_count: raw.task_count,
            host_wall: Duration::from_nanos(raw.host_wall_ns),
            device_wall: Duration::from_nanos(raw.device_wall_ns),
            resolved: RuntimeEnv::from_raw(&raw.resolved),
            peak: RuntimeEnv::from_raw(&raw.peak),
            replayed: raw.replayed != 0,
            recorded: raw.recorded != 0,
            replay_miss: ReplayMiss::from_raw(raw.replay_miss),
            utilisation: Utilisation { chip, matrix, vector },
            bytes_to_devices: raw.bytes_to_devices,
            bytes_from_devices: raw.bytes_from_devices,
            device_task_count: raw.device_task_count,
            device_launch_count: raw.device_launch_count,
        }
    }
}
