//! Conversions between this crate's views and ndarray's, none of which copies.
//!
//! Each release of ndarray has types of its own, and Cargo resolves a range of versions to the
//! newest whatever the program uses. So each release is a dependency, with its own conversions.

#[cfg(feature = "ndarray-0_16")]
mod release_0_16 {
    use ndarray_0_16 as ndarray;
    include!("conversions.rs");
}

#[cfg(feature = "ndarray-0_17")]
mod release_0_17 {
    use ndarray_0_17 as ndarray;
    include!("conversions.rs");
}
