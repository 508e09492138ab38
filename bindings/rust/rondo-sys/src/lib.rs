//! Rondo's C surface, as `include/rondo/rondo.h` declares it. The headers document each item; the
//! `rondo` crate is the safe way to use them.
//!
//! The build script links the library from `RONDO_LIB_DIR`, else the one that pkg-config knows, else
//! one that it builds with CMake. It tells dependent build scripts where in `DEP_RONDO_LIB_DIR`.

#![allow(non_camel_case_types)]

#[cfg(not(all(target_os = "linux", target_pointer_width = "64")))]
compile_error!("rondo-sys supports only 64-bit Linux");

mod generated;

pub use generated::*;
