//! C++ and Python classes as the nodes of a Rust system.
//!
//! Turn on the features `cpp` and `python` as needed, declare each class with [`node`], and call
//! `roplat_host_build::Build` in `build.rs`. The manual is `docs/foreign-nodes.md`.

#[cfg(feature = "cpp")]
#[doc(hidden)]
pub mod cpp;
mod failure;
#[cfg(feature = "python")]
#[doc(hidden)]
pub mod python;
#[cfg(any(feature = "cpp", feature = "python"))]
mod values;

pub use roplat_macros::node;

#[doc(hidden)]
pub use failure::or_fail;
