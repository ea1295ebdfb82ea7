//! The channel kernel, with the payload's type erased. Typed ends and all bindings are views of it.
//!
//! One [`Writer`] numbers its messages and stamps each into a slot. Each [`Reader`] has a seat in a
//! table, and either holds the writer back (a ring's consumer) or may be overtaken (subscribers and
//! observers). `docs/protocol.md` has the layout and the protocol, step by step.

pub(crate) mod bell;
mod end;
mod geometry;
mod heap;
pub(crate) mod layout;
mod lease;
mod plan;
mod pool;
mod reader;
pub(crate) mod region;
mod run;
pub(crate) mod seat;
pub(crate) mod vigil;
mod writer;

pub use bell::Interrupter;
pub use end::{End, Status};
pub(crate) use end::{Inside, Waitable, arm};
pub(crate) use geometry::Shape;
pub use geometry::{MAX_CAPACITY, MAX_HISTORY, MAX_KEPT_VIEWS, MAX_PAYLOAD, Options};
pub use heap::create;
pub(crate) use heap::create_erased;
pub use layout::{Kind, Role};
pub use lease::{Lease, Sample};
pub use reader::Reader;
pub use writer::Writer;
