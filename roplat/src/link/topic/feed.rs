//! Following the channel of one publisher on this host.

use std::sync::Arc;

use super::sample::{Origin, SampleInfo};
use crate::error::Result;
use crate::transport::{Channels, Inlet};

/// What a follower keeps beside its end of the channel.
pub struct Feed {
    /// Of the last message that was read. Those between it and the next one were lost.
    info: SampleInfo,
}

/// Where a follower begins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// It was there first, so whatever it does not get is lost.
    First,
    /// With the newest message.
    Latched,
    /// With the next message.
    Next,
}

impl Feed {
    pub fn open(channels: &Channels, origin: Arc<Origin>, start: Start) -> Result<(Inlet, Self)> {
        let keep_last = origin.terms.keep_last as usize;
        let history = (keep_last != 0 && !origin.terms.observes).then_some(keep_last);
        let mut inlet = channels.inlet(origin.publisher, history)?;
        if start == Start::Next {
            inlet.0.skip_to_newest(0);
        }
        let sequence = if start == Start::First {
            0
        } else {
            inlet.0.position() - 1
        };
        let info = SampleInfo {
            sequence,
            ..SampleInfo::new(origin)
        };
        Ok((inlet, Self { info }))
    }

    /// Tells the publisher, under `tag`, that this follower is there.
    pub fn follow(&self, inlet: &mut Inlet, tag: u64) {
        inlet.0.follow(tag, self.info.origin.terms.keep_last == 0);
    }

    /// Shows the next message to `read`, with how many were lost before it.
    #[inline]
    pub fn next<R>(
        &mut self,
        inlet: &mut Inlet,
        read: impl FnOnce(&[u8], &SampleInfo, u64) -> R,
    ) -> Option<R> {
        let keep_last = self.info.origin.terms.keep_last;
        if keep_last != 0 {
            inlet.0.skip_to_newest(keep_last.into());
        }
        let parcel = inlet.peek()?;
        let lost = parcel.number.saturating_sub(self.info.sequence + 1);
        (self.info.sequence, self.info.published) = (parcel.number, parcel.word);
        let outcome = read(parcel.payload, &self.info, lost);
        inlet.0.finish();
        Some(outcome)
    }

    /// Tells a publisher that waits for this follower how far it has read.
    #[inline]
    pub fn report(&self, inlet: &mut Inlet) {
        if self.info.origin.terms.keep_last == 0 {
            inlet.0.report();
        }
    }

    /// How many messages it would still give.
    pub fn backlog(&self, inlet: &mut Inlet) -> usize {
        match self.info.origin.terms.keep_last {
            0 => inlet.0.unread(),
            keep_last => inlet.0.unread().min(keep_last as usize),
        }
    }
}
