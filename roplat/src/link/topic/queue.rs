//! The messages from other hosts that a subscriber has yet to read.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::Arc;

use super::ledger::Ledger;
use super::sample::{Origin, SampleInfo};

/// The queue is full at this many messages, or at four that have this many bytes together.
const CAPACITY: usize = 1024;
const BYTES: usize = 16 << 20;
/// The memory of a message up to this size serves a later one. The allocator is slow with what one
/// thread takes and another gives back.
const REUSED_BYTES: usize = 1024;

pub struct Arrival {
    pub payload: Vec<u8>,
    pub info: SampleInfo,
}

impl Arrival {
    pub fn is_reusable(&self) -> bool {
        self.payload.capacity() <= REUSED_BYTES
    }
}

#[derive(Default)]
pub struct Queue {
    /// The subscriber's own `keep_last`, which may be more than the usual capacity.
    wished: usize,
    arrivals: VecDeque<Box<Arrival>>,
    bytes: usize,
    #[allow(clippy::vec_box, reason = "the boxes are what is reused")]
    spares: Vec<Box<Arrival>>,
}

impl Queue {
    pub fn new(wished: usize) -> Self {
        Self {
            wished,
            ..Self::default()
        }
    }

    pub fn len(&self) -> usize {
        self.arrivals.len()
    }

    pub fn is_full(&self) -> bool {
        self.holds(CAPACITY)
    }

    pub fn has_caught_up(&self) -> bool {
        self.len() <= CAPACITY / 4 && self.bytes <= BYTES / 4
    }

    fn holds(&self, capacity: usize) -> bool {
        self.len() >= capacity || self.len() >= 4 && self.bytes >= BYTES
    }

    /// A message to push. The caller sets its number and its times.
    #[inline]
    pub fn prepare(&mut self, payload: Cow<'_, [u8]>, origin: &Arc<Origin>) -> Box<Arrival> {
        let mut arrival = self.spares.pop().unwrap_or_else(|| {
            Box::new(Arrival {
                payload: Vec::new(),
                info: SampleInfo::new(Arc::clone(origin)),
            })
        });
        if !Arc::ptr_eq(&arrival.info.origin, origin) {
            arrival.info.origin = Arc::clone(origin);
        }
        match payload {
            Cow::Owned(payload) => arrival.payload = payload,
            Cow::Borrowed(payload) => payload.clone_into(&mut arrival.payload),
        }
        arrival
    }

    /// Takes back a message that has been read.
    #[inline]
    pub fn reuse(&mut self, arrival: Box<Arrival>) {
        if self.spares.len() < CAPACITY {
            self.spares.push(arrival);
        }
    }

    /// Adds a message. If an older one must go for it, that is counted.
    #[inline]
    pub fn push(&mut self, arrival: Box<Arrival>, ledger: &Ledger) {
        let keep_last = arrival.info.origin.terms.keep_last as usize;
        if self.holds(if keep_last == 0 {
            CAPACITY
        } else {
            keep_last.min(CAPACITY)
        }) {
            self.make_room(&arrival.info.origin, ledger);
        }
        self.bytes += arrival.payload.len();
        self.arrivals.push_back(arrival);
    }

    /// `keep_last` counts for each publisher, and makes room at that publisher's own cost if it can.
    fn make_room(&mut self, origin: &Origin, ledger: &Ledger) {
        let keep_last = origin.terms.keep_last as usize;
        let is_own = |other: &Arrival| {
            other.info.origin.publisher == origin.publisher && other.info.topic() == origin.topic
        };
        let own = || (self.arrivals.iter().enumerate()).filter(|(_, other)| is_own(other));
        if self.holds(CAPACITY.max(self.wished)) || keep_last != 0 && own().count() >= keep_last {
            let oldest = own().next().filter(|_| keep_last != 0);
            self.remove(oldest.map_or(0, |(index, _)| index))
                .inspect(|dropped| ledger.lose(1, &dropped.info.origin));
        }
    }

    #[inline]
    pub fn remove(&mut self, index: usize) -> Option<Box<Arrival>> {
        (self.arrivals.remove(index)).inspect(|arrival| self.bytes -= arrival.payload.len())
    }
}
