//! Topics.
//!
//! Each publisher writes a kernel channel of its own, once, however many listen. Each subscriber of
//! the same host follows that channel as a [`Feed`](feed::Feed), and so does the thread that
//! forwards to other hosts, so one rule of [pacing](pace) serves both. What other hosts send reaches
//! a subscriber through its [`Intake`](intake::Intake).

mod feed;
mod forward;
mod intake;
mod ledger;
mod pace;
mod publisher;
mod queue;
mod sample;
mod sender_clock;
mod subscriber;
mod subscription;

use std::time::Duration;

pub(super) use ledger::Ledger;
pub use ledger::Statistics;
pub use pace::Delivery;
pub use publisher::Publisher;
pub use sample::SampleInfo;
pub use subscriber::{Closer, Subscriber};
pub use subscription::Subscription;

use super::Priority;
use crate::comm::raw::MAX_HISTORY;
use crate::error::{Error, Result};
use crate::transport::nanos;
use crate::transport::wire::Terms;

/// How long a message waits for a reliable subscriber to have room.
const PATIENCE: Duration = Duration::from_millis(100);

/// A topic's name with its quality of service. A name alone converts to it, and means reliable.
#[derive(Clone, Debug)]
#[must_use]
pub struct Topic {
    name: String,
    keep_last: Option<usize>,
    latched: bool,
    lifespan: Option<Duration>,
    deadline: Option<Duration>,
    priority: Priority,
}

impl Topic {
    /// A reliable topic. For a subscriber, `*` stands for one part of the name and `**` for any number.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            keep_last: None,
            latched: false,
            lifespan: None,
            deadline: None,
            priority: Priority::Normal,
        }
    }

    /// On either side: the publisher never waits, and a subscriber that is behind gets the newest `count`.
    pub fn keep_last(self, count: usize) -> Self {
        Self {
            keep_last: Some(count),
            ..self
        }
    }

    /// On a publisher: a subscriber that joins later gets its last message.
    pub fn latched(self) -> Self {
        Self {
            latched: true,
            ..self
        }
    }

    /// On either side: a message older than this is dropped. It needs no synchronised clocks.
    pub fn lifespan(self, lifespan: Duration) -> Self {
        Self {
            lifespan: Some(lifespan),
            ..self
        }
    }

    /// On a subscriber: a silence longer than this is counted and reported.
    pub fn deadline(self, deadline: Duration) -> Self {
        Self {
            deadline: Some(deadline),
            ..self
        }
    }

    /// On a publisher: which messages go first where they share a network link.
    pub fn priority(self, priority: Priority) -> Self {
        Self { priority, ..self }
    }

    fn terms(&self) -> Result<Terms> {
        if let Some(count) = self
            .keep_last
            .filter(|count| !(1..=MAX_HISTORY).contains(count))
        {
            return Err(Error::invalid(format!(
                "keep_last must be from 1 to {MAX_HISTORY}, not {count}"
            )));
        }
        if [self.lifespan, self.deadline].contains(&Some(Duration::ZERO)) {
            return Err(Error::invalid("a lifespan or a deadline cannot be zero"));
        }
        Ok(Terms {
            keep_last: self.keep_last.unwrap_or(0) as u32,
            latched: self.latched,
            lifespan_nanos: self.lifespan.map_or(0, nanos),
            deadline_nanos: self.deadline.map_or(0, nanos),
            observes: false,
        })
    }
}

impl<S: Into<String>> From<S> for Topic {
    fn from(name: S) -> Self {
        Self::new(name)
    }
}
