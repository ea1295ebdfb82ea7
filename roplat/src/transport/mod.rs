//! Link's two back ends: shared memory within a runtime directory, and zenoh beyond it.
//!
//! On one host, endpoints find each other on the [`Board`], and each publisher or caller writes a
//! kernel channel of its own, which its readers gather in an [`Inbox`]. The [`Network`] is the only
//! part that names zenoh. Nothing here knows a message's type.

mod board;
mod channel;
mod inbox;
pub(crate) mod network;
pub(crate) mod wire;

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

pub(crate) use board::{Board, Census, Change, Posting};
pub use channel::MAX_MESSAGE;
pub(crate) use channel::{Channels, Inlet, Outlet, check_size};
pub(crate) use inbox::{Door, Inbox};
pub(crate) use network::Network;

use crate::sys::clock;
pub(crate) use crate::sys::clock::nanos;
pub(crate) use crate::sys::thread::lock;

/// An id that no other endpoint has, on any host. It is never zero.
pub(crate) fn unique_id() -> u64 {
    // A forked child has its parent's random state, hence the rest.
    RandomState::new()
        .hash_one((std::process::id(), clock::now()))
        .max(1)
}

/// A moment on the monotonic clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Deadline(u64);

impl Deadline {
    pub const NEVER: Self = Self(u64::MAX);

    /// `None` is for ever.
    pub fn after(timeout: impl Into<Option<Duration>>) -> Self {
        timeout.into().map_or(Self::NEVER, |timeout| {
            Self(clock::now().saturating_add(nanos(timeout)))
        })
    }

    /// The first of this moment, and of those each `period` after it, that is still to come.
    pub fn next_beat(self, period: Duration) -> Self {
        let passed = clock::now()
            .checked_sub(self.0)
            .map_or(0, |late| late / nanos(period) + 1);
        Self(self.0.saturating_add(passed.saturating_mul(nanos(period))))
    }

    /// The time that is left, but no more than every timer can take.
    pub fn left(self) -> Duration {
        const TWENTY_DAYS: Duration = Duration::from_secs(20 * 86_400);
        Duration::from_nanos(self.0.saturating_sub(clock::now())).min(TWENTY_DAYS)
    }

    pub fn has_passed(self) -> bool {
        self != Self::NEVER && clock::now() >= self.0
    }
}
