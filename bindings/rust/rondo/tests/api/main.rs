//! The crate as its users see it: one program, since each costs a link.

mod access;
mod asynchronous;
mod borrows;
mod collectives;
mod deferral;
mod devices;
mod diagnostics;
mod failures;
mod graphs;
mod hosts;
mod meshes;
mod native_code;
#[cfg(feature = "ndarray-0_16")]
mod ndarray_0_16_views {
    use ndarray_0_16 as ndarray;
    include!("ndarray_views.rs");
}
#[cfg(feature = "ndarray-0_17")]
mod ndarray_0_17_views {
    use ndarray_0_17 as ndarray;
    include!("ndarray_views.rs");
}
mod nested;
mod overlapping;
mod running;
mod scalars;
mod settings;
#[cfg(feature = "sim")]
mod simulator;
mod support;
mod views;
