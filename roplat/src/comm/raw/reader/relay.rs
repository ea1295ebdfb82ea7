//! Reading for a bridge, which leaves a ring's messages in their place until another machine has
//! taken them, and so can send them again.

use std::sync::atomic::Ordering::*;
use std::time::Duration;

use super::Reader;
use crate::comm::raw::end;

impl Reader {
    /// Lets invalid messages through, so that numbers have no gaps. Their last reader checks them.
    pub(crate) fn skip_checks(&mut self) {
        self.checker = None;
    }

    /// The writer whose messages come next, unless its departure has been told. It never waits.
    pub(crate) fn untold_writer(&mut self) -> Option<u32> {
        self.has_new();
        let writer = self.run.as_ref()?.writer;
        (writer > self.told).then_some(writer)
    }

    /// The last writer whose departure has been told.
    pub(crate) fn told_writer(&self) -> u32 {
        self.told
    }

    /// See [`Relay::origin_of`](crate::comm::raw::layout::Relay::origin_of).
    pub(crate) fn origin_of(&self, writer: u32, fresh: u64) -> u64 {
        self.place.header.relay.origin_of(writer, fresh)
    }

    /// The ring's capacity, as its newest producer has set it.
    pub(crate) fn capacity(&self) -> u32 {
        self.place.header.capacity.load(Relaxed)
    }

    /// The number of the last message that has been passed.
    pub(crate) fn passed(&self) -> u64 {
        self.next - 1
    }

    /// The number of the newest message.
    pub(crate) fn newest(&self) -> u64 {
        self.place.header.head.load(Relaxed)
    }

    /// The number of the value that a subscriber holds.
    pub(crate) fn held_number(&self) -> u64 {
        self.last
    }

    /// The number of the last message whose place the producer has got back.
    pub(crate) fn released(&self) -> u64 {
        self.place.header.cursor.load(Relaxed)
    }

    /// Moves a consumer past the message that it has read, which keeps its place in the ring.
    #[inline]
    pub(crate) fn pass_over(&mut self) {
        self.next += u64::from(std::mem::take(&mut self.reading));
    }

    /// Has a consumer read on after `position`, or as near to it as the ring still has messages.
    pub(crate) fn seek(&mut self, position: u64) {
        let position = position.min(self.newest()).max(self.released());
        if position != self.passed() {
            (self.held, self.reading) = (None, false);
            self.leave_run();
            (self.run_id, self.next) = (0, position + 1);
            self.enter_next_run();
        }
    }

    /// Gives the producer back the places of the messages up to `number`.
    pub(crate) fn release(&mut self, number: u64) {
        if number > self.passed() {
            self.seek(number);
        }
        let number = number.min(self.passed());
        if number > self.released() {
            let header = &*self.place.header;
            // Release: the messages have been read before the writer reuses their memory.
            header.cursor.store(number, Release);
            self.bell.notify(&self.place, &header.signals.room_alarm);
        }
    }

    /// Waits for a message, a departure that is news, or `done`. That is asked again after each
    /// [`nudge`](crate::comm::Interrupter::nudge).
    pub(crate) fn wait_or(&mut self, timeout: Duration, done: impl Fn() -> bool) {
        let _ = end::wait(self, Some(timeout), |this| {
            let (has_new, drained) = this.look();
            Ok((has_new || drained > this.told || done()).then_some(()))
        });
    }
}
