//! A communication runtime for robots.

extern crate self as roplat;

pub use roplat_macros::roplat_msg;
pub use roplat_schema as schema;

#[cfg(doctest)]
#[doc = include_str!("../../docs/messages.md")]
struct MessagesManual;
