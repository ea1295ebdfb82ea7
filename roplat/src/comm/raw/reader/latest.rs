//! Reading only the latest value, and telling how fresh it is.

use std::sync::atomic::Ordering::*;
use std::time::Duration;

use super::Reader;
use super::overtaken::Taken;
use crate::comm::raw::layout::Role;
use crate::comm::raw::lease::Sample;
use crate::sys::{clock, cpu};

/// A publisher that is running stores a value's time well within this of the value.
const CLOCK_LAG_NANOS: u64 = 2_000;

impl Reader {
    /// A typed end passes the size of its payload, so that the copy is compiled for it.
    #[inline(always)]
    pub(crate) fn read_latest(&mut self, size: Option<usize>) -> Option<Sample> {
        let message = self.next;
        // The common cases, in few instructions: nothing new, or just the next value.
        if self.plain && !self.bell.watched && self.process.is_current() && !self.may_move_on() {
            if !self.is_written(message) {
                (self.is_new, self.reading) = (false, true);
                return self.held.as_ref().map(|held| held.sample);
            }
            if !self.is_written(message + 1)
                && let Some(held) = self.copy(message, size)
            {
                self.skipped = message.saturating_sub(self.last + 1);
                (self.next, self.last) = (message + 1, message);
                (self.is_new, self.reading) = (true, true);
                let sample = held.sample;
                self.held = Some(held);
                return Some(sample);
            }
        }
        self.find_latest()
    }

    #[inline(never)]
    fn find_latest(&mut self) -> Option<Sample> {
        self.is_new = false;
        let previous = self.last;
        while self.has_new() {
            let message = if self.is_written(self.next + 1) {
                self.newest_complete()
            } else {
                self.next
            };
            self.next = message + 1;
            match self.take(message) {
                Taken::Held => {
                    (self.is_new, self.last) = (true, message);
                    self.skipped = message.saturating_sub(previous + 1);
                }
                Taken::Invalid => {}
                Taken::Overtaken => continue,
            }
            if !self.may_move_on() {
                break;
            }
        }
        self.rearm();
        self.reading = self.process.is_current();
        self.held
            .as_ref()
            .filter(|_| self.reading)
            .map(|held| held.sample)
    }

    #[inline(never)]
    fn newest_complete(&self) -> u64 {
        let newest = self.newest_in_run().max(self.next + 1);
        if self.is_written(newest) {
            newest
        } else {
            newest - 1
        }
    }

    /// Whether the last read gave a subscriber a value that it had not had before.
    #[inline]
    pub fn is_new(&self) -> bool {
        self.is_new
    }

    /// How many values were published between the one that a subscriber holds and the one it held before.
    #[inline]
    pub fn skipped(&self) -> u64 {
        self.skipped
    }

    /// How long ago the value that a subscriber holds was published. It is never too low.
    pub fn age(&self) -> Option<Duration> {
        let held = self.held.as_ref().filter(|_| self.process.is_current())?;
        // Where the exact time is lost, that of the value before is a safe stand-in.
        let published = self.publish_time().unwrap_or(held.before);
        Some(Duration::from_nanos(clock::now().saturating_sub(published)))
    }

    /// The time of a value is in the run's clock until the next value takes it along in its slot.
    pub(super) fn publish_time(&self) -> Option<u64> {
        let held = self
            .held
            .as_ref()
            .filter(|_| self.place.role == Role::Subscriber)?;
        let Some(run) = self.run.as_ref().filter(|run| held.message >= run.first) else {
            return held.published;
        };
        let (following, clock) = (held.message + 1, run.clock());
        let is_timed = || clock.message.load(Acquire) >= held.message;
        let is_timed = is_timed() || cpu::spin(CLOCK_LAG_NANOS, is_timed);
        // Acquire: if this is the time of a later value, the following stamp is seen below.
        let nanos = clock.nanos.load(Acquire);
        if self.is_written(following) {
            Some(self.slots.slot(following).before.load(Relaxed))
                .filter(|_| self.is_intact(following))
        } else {
            is_timed.then_some(nanos)
        }
    }
}
