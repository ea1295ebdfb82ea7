//! The run time: threads, clocks, stopping and failure.
//!
//! A system's life:
//! 1. The function's plain Rust runs on the caller's task, and the graph is wired.
//! 2. [`launch`] starts a thread for each [`domain`], and a supervisor.
//! 3. Each domain runs its `on_init`s. When all have, the [`clock`] starts and they tick.
//! 4. Somebody asks the [`control`] to stop. Each domain ends its tick, drains its queues unless
//!    there was an error, and runs its `on_shutdown`s.
//! 5. The supervisor wakes the caller, who gets the first error or else the nodes.

mod clock;
mod context;
mod control;
mod domain;
mod executor;
mod fault;
mod future;
mod launch;
mod once;
mod simulation;
mod waiter;

pub use clock::Clock;
pub use context::{Tick, in_domain, stop, stop_handle, tick};
pub(super) use context::{now, progress, rendezvous};
pub(super) use control::{Control, Phase};
pub use domain::{Domain, hooks};
pub use executor::block_on;
pub use fault::{Blame, DONE, Fallible, Halt, check, fail};
pub use future::{Monitor, StopHandle, System, system};
pub use launch::{Launch, Sendable};
pub use once::Once;
