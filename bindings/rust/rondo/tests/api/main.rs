//! The crate as its users see it: one program, since each costs a link.

mod asynchronous;
mod borrows;
mod collectives;
mod diagnostics;
mod failures;
mod hosts;
mod meshes;
mod native_code;
#[cfg(feature = "ndarray")]
mod ndarray_views;
mod running;
mod settings;
#[cfg(feature = "sim")]
mod simulator;
mod support;
mod views;
