//! Rhythms: what makes a domain tick.

mod arrival;
mod count;
mod scheduling;
mod timer;

use std::time::Duration;

pub use count::Count;
pub use scheduling::{Scheduled, Scheduling};
pub use timer::Timer;

use super::{Clock, NodeResult};

/// Drives a domain: `rhythm >> { … };`.
///
/// [`Timer`], [`Count`] and every [`Source`](super::Source) are rhythms. All methods but the
/// descriptive ones run on the domain's thread.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a rhythm, so it cannot drive a domain",
    label = "not a rhythm",
    note = "write `timer_100hz`, `count(n)`, a `Timer`, the reading end of a channel, or `queue(node, capacity)`"
)]
#[allow(async_fn_in_trait, reason = "a domain polls its futures on one thread")]
pub trait Rhythm: Send + 'static {
    /// The value that comes with each tick, for the domain's chains.
    type Output: Send;

    /// Waits for the next tick, or returns `None` if the rhythm has ended.
    ///
    /// When the system stops, a pending future is dropped. A rhythm that blocks the thread instead
    /// must do so in [`Clock::sleep_until`], or arrange its wake-up with [`Clock::on_stop`].
    async fn next(&mut self, clock: &Clock) -> NodeResult<Option<Beat<Self::Output>>>;

    /// Runs once, before the domain's nodes start. An error stops the system.
    fn start(&mut self, _clock: &Clock) -> NodeResult {
        Ok(())
    }

    /// The value for one more tick at once. Such ticks skip the clock, and are measured together.
    fn again(&mut self) -> Option<Self::Output> {
        None
    }

    /// How many ticks are still owed after an orderly stop. [`next`](Self::next) gives them without waiting.
    fn owed(&mut self) -> usize {
        0
    }

    /// The time between ticks, if it is regular. It sizes the automatic queues.
    fn period(&self) -> Option<Duration> {
        None
    }

    /// How the operating system is to schedule the domain's thread.
    fn scheduling(&self) -> Scheduling {
        Scheduling::default()
    }

    /// Runs the domain under `SCHED_FIFO` with this priority, from 1 to 99.
    fn priority(self, priority: u8) -> Scheduled<Self>
    where
        Self: Sized,
    {
        let scheduling = Scheduling {
            priority: Some(priority),
            ..self.scheduling()
        };
        Scheduled::new(self, scheduling)
    }

    /// Keeps the domain on this processor core.
    fn core(self, core: usize) -> Scheduled<Self>
    where
        Self: Sized,
    {
        let scheduling = Scheduling {
            core: Some(core),
            ..self.scheduling()
        };
        Scheduled::new(self, scheduling)
    }
}

/// A rhythm's order to tick.
#[derive(Debug)]
pub struct Beat<T = ()> {
    /// What the domain's chains get.
    pub value: T,
    /// When the tick was due, on the system's clock, if it had a deadline.
    pub due: Option<Duration>,
    /// How many ticks were skipped since the last one.
    pub missed: u64,
}

impl<T> Beat<T> {
    /// A tick with no deadline.
    pub fn now(value: T) -> Self {
        Self {
            value,
            due: None,
            missed: 0,
        }
    }
}
