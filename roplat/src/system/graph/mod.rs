//! The parts that a system's graph is made of, and how they are joined.

mod edge;
mod inlet;
mod lossy;
pub(super) mod mermaid;
mod plan;
mod search;
mod step;
mod topology;
mod types;
mod wiring;

pub use inlet::{Latest, Newest, Queued};
pub use plan::{Channel, Feed, Plan, Role, StepPlan};
pub use search::{Feeds, Found, Named, end, search};
pub use step::{Arrival, Step, async_closure, closure, step};
pub use topology::Topology;
pub use types::{Type, cloner, fit, joint, output, share, source, unwrapped};
pub use wiring::Wiring;

/// The traits whose methods the generated code calls.
pub mod methods {
    pub use super::search::{JudgeBatch as _, JudgeOther as _, NeedsInput as _};
    pub use super::types::NoCloner as _;
    pub use crate::system::Rhythm as _;
}
