//! loom runs the kernel's own source through the orders in which threads can see each other.
//!
//! The kernel is compiled once more here, over a [`sys`] whose atomics and futexes are loom's.

// Only a part of the kernel is used, and its lints are checked where it is built for real.
#[allow(warnings)]
mod comm;
#[allow(warnings)]
#[path = "../../src/error.rs"]
mod error;
mod models;
mod sys;
#[allow(warnings)]
#[path = "../../src/warnings.rs"]
mod warnings;
