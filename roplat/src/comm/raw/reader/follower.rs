//! An observer that names itself to the writer and tells it how far it has read.

use std::os::fd::{AsFd, BorrowedFd};
use std::sync::atomic::Ordering::*;

use super::Reader;
use crate::comm::raw::bell;
use crate::error::Result;
use crate::sys::atomic::fence;

impl Reader {
    /// Shows this observer to the writer under `tag`. With `paces`, it must [report](Self::report).
    pub(crate) fn follow(&mut self, tag: u64, paces: bool) {
        let seat = self.place.tenant.seat();
        seat.wanted
            .store(if paces { self.next } else { 0 }, Relaxed);
        seat.tag.store(tag, Release);
        self.place.header.signals.changes.fetch_add(1, Release);
        // Pairs with the fence in `Bell::arm`: the writer sees the tag, or its bell is seen here.
        fence(SeqCst);
        bell::ring_all(&self.place, true);
    }

    /// Tells the writer how far this observer has read.
    #[inline]
    pub(crate) fn report(&mut self) {
        self.place.tenant.seat().wanted.store(self.next, Release);
        self.bell
            .notify(&self.place, &self.place.header.signals.room_alarm);
    }

    /// The descriptor that arming gives.
    pub(crate) fn pipe(&self) -> Result<BorrowedFd<'_>> {
        Ok(self.place.pipe(self.place.tenant.index)?.as_fd())
    }

    /// The number of the message that the last read gave; after `finish`, of the one after it.
    #[inline]
    pub(crate) fn position(&self) -> u64 {
        self.next
    }

    /// Passes all but the newest `keep` messages.
    pub(crate) fn skip_to_newest(&mut self, keep: u64) {
        let head = self.place.header.head.load(Acquire);
        // The head comes before its stamp, so a writer may have died between the two.
        let complete = if keep == 0 || self.is_written(head) {
            head
        } else {
            head.saturating_sub(1)
        };
        self.next = self.next.max((complete + 1).saturating_sub(keep));
    }
}
