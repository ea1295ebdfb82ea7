//! Systems: nodes joined by `>>`, in domains that each tick to a rhythm on a thread of their own.
//!
//! The manual is `docs/systems.md`.

mod batch;
mod ends;
#[doc(hidden)]
mod graph;
mod node;
mod rhythm;
mod run;
mod statistics;
mod tap;

pub use batch::Batch;
pub use ends::{Sink, Source};
#[doc(hidden)]
pub use graph::mermaid::escape as mermaid_text;
pub use node::{Node, NodeError, NodeResult};
pub use rhythm::{Beat, Count, Rhythm, Scheduled, Scheduling, Timer};
pub use run::{Clock, Monitor, StopHandle, System, Tick, block_on, fail, stop, stop_handle, tick};
pub use statistics::{Spread, Statistics};
pub use tap::Tap;

/// What the code that `#[roplat::system]` writes calls. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use super::graph::*;
    pub use super::run::{Blame, DONE, Domain, Sendable, check, hooks, in_domain, system};
}
