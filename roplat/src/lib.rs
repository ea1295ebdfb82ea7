//! A communication runtime for robots.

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

pub use error::{Error, Result};
pub use opaque::TypeBinding;
pub use roplat_macros::{roplat_msg, system};
pub use roplat_schema as schema;
pub use system::{Batch, Node, NodeResult, Rhythm, System, block_on, stop, tick};
#[cfg(feature = "link")]
pub use {
    link::RuntimeOptions,
    node::{context, create_node, init, shutdown, spin},
};

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../../docs/channels.md")]
struct ChannelsManual;

#[cfg(doctest)]
#[doc = include_str!("../../docs/messages.md")]
struct MessagesManual;

#[cfg(doctest)]
#[doc = include_str!("../../docs/systems.md")]
struct SystemsManual;

#[cfg(all(doctest, feature = "msgs"))]
#[doc = include_str!("../../docs/link.md")]
struct LinkManual;

#[cfg(all(doctest, feature = "msgs"))]
#[doc = include_str!("../../docs/nodes.md")]
struct NodesManual;

#[cfg(all(doctest, feature = "link"))]
#[doc = include_str!("../../docs/bridge.md")]
struct BridgeManual;
