//! A communication runtime for robots.

extern crate self as roplat;

pub mod comm;
mod error;
pub mod ipc;
pub mod sys;

pub use error::{Error, Result};
pub use roplat_macros::roplat_msg;
pub use roplat_schema as schema;

#[cfg(doctest)]
#[doc = include_str!("../../docs/messages.md")]
struct MessagesManual;
