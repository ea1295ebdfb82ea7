//! Reading every message in order: a consumer, which holds the writer back, and an observer.

use std::sync::atomic::Ordering::*;

use super::Reader;
use super::overtaken::Taken;
use crate::comm::raw::layout::Role;
use crate::comm::raw::lease::Sample;

impl Reader {
    #[inline(always)]
    pub(crate) fn read_next(&mut self) -> Option<Sample> {
        self.reading = self.has_new();
        if !self.reading {
            self.rearm();
            return None;
        }
        if self.plain {
            return Some(Sample {
                data: self.slots.content(self.next),
                elements: 0,
            });
        }
        self.read_next_checked()
    }

    #[inline(never)]
    fn read_next_checked(&mut self) -> Option<Sample> {
        while self
            .held
            .as_ref()
            .is_none_or(|held| held.message != self.next)
        {
            if !self.has_new() {
                self.reading = false;
                self.rearm();
                return None;
            }
            match self.place.role {
                Role::Consumer => self.examine_in_place(),
                _ => self.observe(),
            }
        }
        self.held.as_ref().map(|held| held.sample)
    }

    /// Holds the next message where it lies, or passes it if it is invalid.
    fn examine_in_place(&mut self) {
        let (block, sample) = if self.has_blocks() {
            // SAFETY: the run has blocks.
            let reference = unsafe { self.slots.block_ref(self.next) };
            let (index, elements) = (
                reference.index.load(Relaxed),
                reference.elements.load(Relaxed),
            );
            (Some(index as usize), self.find_block(index, elements))
        } else {
            (
                None,
                Some(Sample {
                    data: self.slots.content(self.next),
                    elements: 0,
                }),
            )
        };
        match sample {
            Some(sample) if self.admit(sample) => return self.hold(self.next, sample, block),
            Some(_) => {}
            None => self.reject(&"it names no block"),
        }
        self.pass();
    }

    #[inline(always)]
    pub(crate) fn finish_consumed(&mut self) {
        if std::mem::take(&mut self.reading) && self.process.is_current() {
            self.pass();
        }
    }

    #[inline(always)]
    fn pass(&mut self) {
        let header = &*self.place.header;
        // Release: the message has been read, or pinned, before the writer reuses its memory.
        header.cursor.store(self.next, Release);
        self.next += 1;
        self.bell.notify(&self.place, &header.signals.room_alarm);
    }

    fn observe(&mut self) {
        let message = self.next;
        match self.take(message) {
            Taken::Held => self.count_missed(message),
            Taken::Invalid => {
                self.count_missed(message);
                self.next += 1;
            }
            Taken::Overtaken => {
                let header = &self.place.header;
                let oldest_slot = self
                    .newest_in_run()
                    .saturating_sub(self.slots.count().saturating_sub(2));
                let oldest_block = if self.has_blocks() {
                    header.horizon.load(Relaxed) + 1
                } else {
                    0
                };
                self.next = (message + 1).max(oldest_slot).max(oldest_block);
            }
        }
    }

    fn count_missed(&mut self, message: u64) {
        self.missed += message.saturating_sub(self.last + 1);
        self.last = message;
    }

    pub(super) fn finish_observed(&mut self) {
        self.next += u64::from(std::mem::take(&mut self.reading));
    }
}
