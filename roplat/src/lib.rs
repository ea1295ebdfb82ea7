//! A communication runtime for robots. The manual is in `docs/`.
//!
//! | Module | Moves data |
//! |---|---|
//! | [`system`](mod@system) | within a control loop, and between loops |
//! | [`comm`] | between threads |
//! | [`ipc`] | between processes, in any language |
//! | `link`, `node`, `bridge` | by name, on one host and between hosts; they need the feature `link` |

extern crate self as roplat;

#[cfg(feature = "link")]
pub mod bridge;
pub mod comm;
mod error;
pub mod ipc;
#[cfg(feature = "link")]
pub mod link;
#[doc(hidden)]
pub mod log;
#[cfg(feature = "msgs")]
pub mod msgs;
#[cfg(feature = "link")]
pub mod node;
pub mod opaque;
pub mod sys;
pub mod system;
#[cfg(feature = "link")]
mod transport;
mod warnings;

pub use error::{Error, Result};
pub use opaque::TypeBinding;
pub use roplat_macros::{roplat_msg, system};
pub use roplat_schema as schema;
pub use system::{Batch, Node, NodeResult, Rhythm, System, block_on, stop, tick};
pub use warnings::log_to_stderr;
#[cfg(feature = "link")]
pub use {
    link::RuntimeOptions,
    node::{context, create_node, init, shutdown, spin},
};
