//! The whole C ABI: the channels of `roplat-ffi`, and Link. cbindgen writes `roplat_link.h` from it.
//!
//! It is a crate of its own so that one cargo build also yields a library with no zenoh in it.

mod callback;
mod context;
mod handle;
mod message;
mod node;
mod numbers;
mod publisher;
mod query;
mod service;
#[cfg(feature = "msgs")]
mod services;
mod string;
mod subscriber;

pub use roplat_ffi::*;
