//! Generates C, C++ and Python types from Roplat messages.

#[doc(hidden)]
pub mod model;
