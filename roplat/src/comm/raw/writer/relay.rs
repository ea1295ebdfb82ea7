//! Writing for a bridge, whose messages have numbers and times of their own.

use std::sync::atomic::Ordering::*;

use super::Writer;
use crate::comm::raw::layout::RETIRED;
use crate::comm::raw::run::Run;

impl Writer {
    /// Notes in the channel that the last message sent is message `number` of `origin`. The note
    /// holds for as long as the two are counted up together.
    pub(crate) fn mark(&mut self, origin: u64, number: u64) {
        let relay = &self.place.header.relay;
        let lead = (self.next() - 1).wrapping_sub(number);
        // Release: wherever this process dies, a mark that names its writer is whole.
        relay.origin.store(origin, Release);
        relay.lead.store(lead, Release);
        relay.writer.store(self.run.writer.into(), Release);
    }

    /// The last message of `origin` that the writer before this one has sent, if it left a
    /// [mark](Self::mark). Ask before sending or marking.
    pub(crate) fn inherited_mark(&self, origin: u64) -> Option<u64> {
        let relay = &self.place.header.relay;
        let is_next = relay.writer.load(Acquire) + 1 == u64::from(self.run.writer);
        (is_next && relay.origin.load(Relaxed) == origin)
            .then(|| self.last_complete().wrapping_sub(relay.lead.load(Relaxed)))
    }

    /// The head, unless the writer before this one died between counting a message and stamping it.
    fn last_complete(&self) -> u64 {
        let head = self.next() - 1;
        // Only this end frees runs, and it has freed none that a consumer has not read to its end.
        let is_torn = self.place.runs().iter().any(|entry| {
            let id = entry.id.load(Acquire);
            (1..RETIRED).contains(&id)
                && entry.messages().contains(&head)
                && Run::map(&self.place.tenant.region, entry, id, self.shape)
                    .is_ok_and(|run| run.slots().slot(head).stamp.load(Acquire) < head)
        });
        head - u64::from(is_torn)
    }

    /// Sends the claimed value of a publisher, as published at `nanos` on the monotonic clock.
    ///
    /// # Safety
    ///
    /// As for [`commit`](Self::commit), on an end of an IPC channel in the process that opened it.
    pub(crate) unsafe fn commit_dated(&mut self, nanos: u64) {
        if self.pool.is_some() {
            self.refer_to_block();
        }
        // The time of the value before may stand in for this one's, so it must not be later.
        self.before = self.before.min(nanos);
        self.stamp_with_time(|| nanos);
        self.bell
            .notify(&self.place, &self.place.header.signals.data_alarm);
    }
}
