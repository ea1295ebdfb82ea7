//! The whole C ABI: the channels of `roplat-ffi`, and Link.
//!
//! It is a crate of its own so that one cargo build also yields a library with no zenoh in it.

pub use roplat_ffi::*;
