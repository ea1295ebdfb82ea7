//! Taking a message that the writer may overwrite at any moment: by copying it, or by pinning its block.

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering::*;

use super::Reader;
use crate::comm::raw::geometry::MAX_INLINE;
use crate::comm::raw::layout::Role;
use crate::comm::raw::lease::Sample;
use crate::comm::raw::run::Run;
use crate::sys::atomic::{fence, racy_copy};

/// The message that a reader has in hand.
pub(super) struct Held {
    pub message: u64,
    pub sample: Sample,
    /// Keeps the block mapped. `None` for a value that lay in a slot.
    pub run: Option<Arc<Run>>,
    pub block: usize,
    /// Which of the two working pins, or copies, holds it. The other takes the next message.
    pub side: usize,
    /// When the value before it was published.
    pub before: u64,
    /// When it was published, noted as the reader leaves its run.
    pub published: Option<u64>,
}

/// Room for a copy of a value that lies in a slot.
#[repr(C, align(64))]
pub(super) struct Scratch(UnsafeCell<MaybeUninit<[u8; MAX_INLINE]>>);

// SAFETY: it is written only through `&mut Reader`.
unsafe impl Sync for Scratch {}

impl Scratch {
    pub fn for_role(role: Role) -> Vec<Self> {
        let count = if role == Role::Consumer { 0 } else { 2 };
        (0..count)
            .map(|_| Self(UnsafeCell::new(MaybeUninit::zeroed())))
            .collect()
    }
}

pub(super) enum Taken {
    Held,
    Overtaken,
    Invalid,
}

impl Reader {
    /// Tries to hold a message that has been written. If that fails, the old one is still held.
    #[inline]
    pub(super) fn take(&mut self, message: u64) -> Taken {
        if self.has_blocks() {
            return self.pin(message);
        }
        match self.copy(message, None) {
            Some(held) if self.admit(held.sample) => {
                self.held = Some(held);
                Taken::Held
            }
            Some(_) => Taken::Invalid,
            None => Taken::Overtaken,
        }
    }

    /// Copies a value out of its slot, unless it is overtaken. The one in hand stays as it is.
    #[inline(always)]
    pub(super) fn copy(&mut self, message: u64, size: Option<usize>) -> Option<Held> {
        let size = size.unwrap_or_else(|| self.shape.map_or(0, |shape| shape.head));
        let side = self.free_side();
        let data = NonNull::from(&self.scratch[side].0).cast::<u8>();
        let before = self.slots.slot(message).before.load(Relaxed);
        // SAFETY: without blocks the payload fits both its slot and the scratch, rounded up to 16.
        unsafe { racy_copy(self.slots.content(message).as_ptr(), data.as_ptr(), size) };
        self.is_intact(message).then_some(Held {
            message,
            sample: Sample { data, elements: 0 },
            run: None,
            block: 0,
            side,
            before,
            published: None,
        })
    }

    #[inline]
    fn pin(&mut self, message: u64) -> Taken {
        // SAFETY: the run has blocks.
        let reference = unsafe { self.slots.block_ref(message) };
        let (index, elements) = (
            reference.index.load(Relaxed),
            reference.elements.load(Relaxed),
        );
        let before = self.slots.slot(message).before.load(Relaxed);
        if !self.is_intact(message) {
            return Taken::Overtaken;
        }
        let (found, side) = (self.find_block(index, elements), self.free_side());
        let pin = found
            .and(self.run.as_ref())
            .map_or(0, |run| run.pin(index as usize));
        self.set_pin(side, pin);
        // Pairs with the fence in `Pool::recycle`: it sees this pin, or its horizon is seen here.
        fence(SeqCst);
        let taken = match found {
            _ if self.place.header.horizon.load(Acquire) >= message => Taken::Overtaken,
            Some(sample) if self.admit(sample) => {
                self.hold(message, sample, Some(index as usize));
                self.held
                    .iter_mut()
                    .for_each(|held| (held.side, held.before) = (side, before));
                self.set_pin(1 - side, 0);
                return Taken::Held;
            }
            Some(_) => Taken::Invalid,
            None => {
                self.reject(&"it names no block");
                Taken::Invalid
            }
        };
        self.set_pin(side, 0);
        taken
    }

    /// Holds a message where it lies.
    #[inline]
    pub(super) fn hold(&mut self, message: u64, sample: Sample, block: Option<usize>) {
        // The last message's reference to the run is used again, since counting it costs an atomic.
        let run = match (self.held.take().and_then(|held| held.run), block) {
            (Some(run), Some(_)) if run.id == self.run_id => Some(run),
            _ => block.and_then(|_| self.run.clone()),
        };
        self.held = Some(Held {
            message,
            sample,
            run,
            block: block.unwrap_or(0),
            side: 0,
            before: 0,
            published: None,
        });
    }

    /// Whether what was just read from the slot of `message` is all of that message. The writer comes
    /// back to a slot only after it has stamped the one before.
    #[inline(always)]
    pub(super) fn is_intact(&self, message: u64) -> bool {
        // Pairs with the fence in `Writer::begin_slot`.
        fence(Acquire);
        !self.is_written(message.wrapping_add(self.slots.count() - 1))
    }

    #[inline(always)]
    fn free_side(&self) -> usize {
        self.held.as_ref().map_or(0, |held| (held.side ^ 1) & 1)
    }

    fn set_pin(&self, side: usize, pin: u64) {
        // Release: the block that this pin held has been read, or leased, before the writer reuses it.
        self.place.tenant.seat().pins[side].store(pin, Release);
    }

    /// The number of the newest message of this run, which may not be complete yet.
    pub(super) fn newest_in_run(&self) -> u64 {
        // Acquire: if the head is that of a later run, the end of this one is seen.
        let head = self.place.header.head.load(Acquire);
        self.run
            .as_ref()
            .map_or(head, |run| head.min(run.entry.messages().end - 1))
    }
}
