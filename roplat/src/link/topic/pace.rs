//! Keeping a publisher from overtaking its reliable subscribers, but never for long.

use std::time::{Duration, Instant};

use crate::comm::raw::Writer;
use crate::sys::cpu;
use crate::transport::Outlet;

/// A subscriber is named once it has held the publisher up for this long within a second.
const SLOW: Duration = Duration::from_millis(50);

/// What became of a published message. It has been sent in any case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Delivery {
    /// How many reliable subscribers were full and not waited for. Each may lose its oldest message.
    /// All other hosts together count as one.
    pub passed_over: usize,
}

impl Delivery {
    /// Whether every reliable subscriber had room.
    pub fn is_complete(self) -> bool {
        self.passed_over == 0
    }
}

/// What a publisher has against one follower.
pub enum Complaint {
    Slow(Duration),
    PassedOver,
}

pub struct Pacer {
    /// Until so many messages have been sent, and at this revision, there is no need to look.
    limit: u64,
    revision: (u32, u64),
    /// The followers that are not waited for until they have caught up.
    passed: Vec<u64>,
    /// The time spent waiting since a moment less than a second ago.
    waited: (Duration, Instant),
}

impl Pacer {
    pub fn new() -> Self {
        Self {
            limit: 0,
            revision: (0, 0),
            passed: Vec::new(),
            waited: (Duration::ZERO, Instant::now()),
        }
    }

    /// Waits until one more message overtakes nobody, or for `patience`.
    #[inline]
    pub fn make_room(
        &mut self,
        outlet: &mut Outlet,
        patience: Duration,
        complain: impl Fn(u64, Complaint),
    ) -> Delivery {
        let writer = outlet.writer();
        match writer.sent() < self.limit && writer.revision() == self.revision {
            true => Delivery::default(),
            false => self.look(outlet, patience, &complain),
        }
    }

    #[inline(never)]
    fn look(
        &mut self,
        outlet: &mut Outlet,
        patience: Duration,
        complain: &dyn Fn(u64, Complaint),
    ) -> Delivery {
        let writer = outlet.writer();
        let (sent, window) = (writer.sent(), writer.window());
        self.revision = writer.revision();
        self.passed.retain(|&passed| {
            backlogs(writer).any(|(tag, unread)| tag == passed && unread > window / 4)
        });

        let mut slowest = self.slowest(writer);
        if slowest.1 >= window && !patience.is_zero() {
            self.wait(outlet, patience, slowest.0, complain);
            slowest = self.slowest(outlet.writer());
        }
        while slowest.1 >= window {
            self.passed.push(slowest.0);
            complain(slowest.0, Complaint::PassedOver);
            slowest = self.slowest(outlet.writer());
        }
        self.limit = if self.passed.is_empty() {
            sent + window - slowest.1
        } else {
            0
        };
        let is_overtaken =
            |&(tag, unread): &(u64, u64)| unread >= window && self.passed.contains(&tag);
        let passed_over = if self.passed.is_empty() {
            0
        } else {
            backlogs(outlet.writer()).filter(is_overtaken).count()
        };
        Delivery { passed_over }
    }

    fn wait(
        &mut self,
        outlet: &mut Outlet,
        patience: Duration,
        tag: u64,
        complain: &dyn Fn(u64, Complaint),
    ) {
        let (start, window) = (Instant::now(), outlet.writer().window());
        // Each look takes a cache line from the follower, so one that is quick is left alone at first.
        cpu::spin(window.min(256) * 32, || false);
        if self.slowest(outlet.writer()).1 >= window {
            cpu::give_way();
        }
        outlet.wait_for_followers(patience, |writer| self.slowest(writer).1 < window);
        if start - self.waited.1 > Duration::from_secs(1) {
            self.waited = (Duration::ZERO, start);
        }
        let before = self.waited.0;
        self.waited.0 += start.elapsed();
        if before < SLOW && self.waited.0 >= SLOW && self.slowest(outlet.writer()).1 < window {
            complain(tag, Complaint::Slow(self.waited.0));
        }
    }

    fn slowest(&self, writer: &Writer) -> (u64, u64) {
        let waited_for = backlogs(writer).filter(|(tag, _)| !self.passed.contains(tag));
        waited_for
            .max_by_key(|&(_, unread)| unread)
            .unwrap_or((0, 0))
    }
}

/// Each reliable follower, with how many messages it has not finished.
fn backlogs(writer: &Writer) -> impl Iterator<Item = (u64, u64)> {
    writer.followers().filter_map(|follower| {
        Some((
            follower.tag,
            writer.sent().saturating_sub(follower.finished?),
        ))
    })
}
