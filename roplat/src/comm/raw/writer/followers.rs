//! What a writer can learn of the observers that [follow](crate::comm::raw::Reader::follow) it.
//!
//! The kernel never waits for them. A writer that keeps a follower's unread messages within
//! [`window`](Writer::window) before each claim overtakes none, and Link's reliable topics do that.

use std::sync::atomic::Ordering::*;
use std::time::Duration;

use super::Writer;
use crate::comm::raw::end;
use crate::comm::raw::layout::Role;

/// An observer that has named itself.
#[derive(Clone, Copy)]
pub(crate) struct Follower {
    pub tag: u64,
    /// The number of the last message that it has finished with, if it asks to be waited for.
    pub finished: Option<u64>,
}

impl Writer {
    /// Saves reading the clock, where all readers are observers.
    pub(crate) fn untimed(mut self) -> Self {
        self.is_timed = false;
        self
    }

    /// How many messages have been sent.
    #[inline]
    pub(crate) fn sent(&self) -> u64 {
        self.next() - 1
    }

    /// How many past messages an observer with the default history can still read.
    pub(crate) fn window(&self) -> u64 {
        self.shape.default_depth(self.run.geometry.block_size) as u64
    }

    /// A number that changes when a follower comes or goes, and when the window does.
    #[inline]
    pub(crate) fn revision(&self) -> (u32, u64) {
        (self.place.header.signals.changes.load(Acquire), self.run.id)
    }

    pub(crate) fn followers(&self) -> impl Iterator<Item = Follower> {
        self.place.seats().iter().filter_map(|seat| {
            let tag = seat
                .role()
                .filter(|&role| role == Role::Observer)
                .map(|_| seat.tag.load(Acquire))?;
            // Acquire: the follower has pinned or read those messages before their blocks are reused.
            let finished = seat.wanted.load(Acquire).checked_sub(1);
            (tag != 0).then_some(Follower { tag, finished })
        })
    }

    /// Waits until `done` holds, and says whether it does. It is asked whenever a follower comes,
    /// moves on or goes.
    pub(crate) fn wait_for_followers(
        &mut self,
        timeout: Duration,
        mut done: impl FnMut(&Self) -> bool,
    ) -> bool {
        end::wait(self, Some(timeout), |this| Ok(done(this).then_some(()))).is_ok()
    }
}
