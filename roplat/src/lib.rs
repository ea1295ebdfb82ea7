//! A communication runtime for robots.

extern crate self as roplat;

pub mod comm;
mod error;
pub mod ipc;
pub mod opaque;
pub mod sys;
pub mod system;

pub use error::{Error, Result};
pub use opaque::TypeBinding;
pub use roplat_macros::{roplat_msg, system};
pub use roplat_schema as schema;
pub use system::{Batch, Node, NodeResult, Rhythm, System, block_on, stop, tick};

#[cfg(doctest)]
#[doc = include_str!("../../docs/messages.md")]
struct MessagesManual;

#[cfg(doctest)]
#[doc = include_str!("../../docs/systems.md")]
struct SystemsManual;
