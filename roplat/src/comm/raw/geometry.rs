//! How much memory a channel gets, and how it is cut into slots and blocks.

use std::ops::Range;

use roplat_schema::{MAX_ALIGN, MAX_SIZE, Schema};

use super::layout::{BlockRef, Clock, Slot};
use crate::error::{Error, Result};

/// The most bytes of data in a variable-size payload.
pub const MAX_PAYLOAD: usize = 256 << 20;
/// The most messages in a ring.
pub const MAX_CAPACITY: usize = 1 << 24;
/// The most messages that an observer can have kept for it.
pub const MAX_HISTORY: usize = 1 << 16;
/// The most leases that an end can have out at once.
pub const MAX_KEPT_VIEWS: usize = 12;

const LINE: usize = 64;
/// Values up to this size lie in their slot, which then has eight cache lines.
pub const MAX_INLINE: usize = 8 * LINE - size_of::<Slot>();

/// The settings of one end.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How many messages a ring holds. Only the producer's counts. The default is 1,024 small
    /// messages, and fewer large ones.
    pub capacity: Option<usize>,
    /// The size of variable payloads to make room for at once. Only the writer's counts.
    pub payload_bytes: usize,
    /// How many [`Lease`](super::Lease)s this end may have out. Each reserves a block.
    pub kept_views: usize,
    /// How many past messages are kept for an observer. The default is that of `capacity`.
    pub history: Option<usize>,
}

impl Options {
    pub(crate) fn check(&self) -> Result<()> {
        let limits = [
            ("capacity", self.capacity, 1, MAX_CAPACITY),
            ("payload_bytes", Some(self.payload_bytes), 0, MAX_PAYLOAD),
            ("kept_views", Some(self.kept_views), 0, MAX_KEPT_VIEWS),
            ("history", self.history, 1, MAX_HISTORY),
        ];
        for (name, value, least, most) in limits {
            if let Some(value) = value.filter(|value| !(least..=most).contains(value)) {
                return Err(Error::invalid(format!(
                    "{name} must be from {least} to {most}, not {value}"
                )));
            }
        }
        Ok(())
    }
}

/// What the kernel knows of a payload's type.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shape {
    /// The size of a fixed payload, or the offset of a variable one's elements.
    pub head: usize,
    /// The size of an element, or zero for a fixed payload.
    pub element: usize,
    pub align: usize,
    /// Whether each reader may take a bitwise copy.
    pub copyable: bool,
}

impl Shape {
    pub fn of(schema: &Schema) -> Self {
        Self {
            head: schema.head_size(),
            element: schema.element_size().unwrap_or(0),
            align: schema.align(),
            copyable: true,
        }
    }

    pub(super) fn check(self) -> Result<()> {
        if self.head > MAX_SIZE {
            return Err(Error::TooLarge {
                bytes: self.head,
                limit: MAX_SIZE,
            });
        }
        if self.align > MAX_ALIGN {
            return Err(Error::invalid(format!(
                "a payload's alignment may be {MAX_ALIGN} at most"
            )));
        }
        Ok(())
    }

    /// The size of a payload with this many elements.
    #[inline]
    pub(super) fn size(self, elements: usize) -> Result<usize> {
        match self.element.saturating_mul(elements) {
            bytes @ ..=MAX_PAYLOAD => Ok(self.head + bytes),
            bytes => Err(Error::TooLarge {
                bytes,
                limit: MAX_PAYLOAD,
            }),
        }
    }

    pub(super) fn is_inline(self) -> bool {
        self.copyable && self.element == 0 && self.head <= MAX_INLINE && self.align <= LINE
    }

    /// The size of a block that holds `bytes`.
    pub(super) fn block_size(self, bytes: usize) -> usize {
        bytes.max(1).next_multiple_of(self.align.max(LINE))
    }

    /// How many messages in blocks of this size a ring holds, or an observer keeps, by default.
    pub(super) fn default_depth(self, block_size: usize) -> usize {
        // One large payload among small ones should not leave a short ring.
        let budget = if self.element == 0 { 4 << 20 } else { 16 << 20 };
        (budget / block_size.max(1)).clamp(4, 1024)
    }
}

/// Where things lie in a run's memory: the clock, the slots, then the blocks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Geometry {
    /// A power of two.
    pub slots: usize,
    pub stride: usize,
    /// The offset of a value, or of the reference to its block, in its slot.
    pub content: usize,
    /// Zero if values lie in the slots.
    pub block_size: usize,
}

impl Geometry {
    pub const FIRST_SLOT: usize = size_of::<Clock>();

    pub fn new(shape: Shape, slots: usize, block_size: usize) -> Self {
        let (content, size) = match block_size {
            0 => (size_of::<Slot>().max(shape.align), shape.head),
            _ => (size_of::<Slot>(), size_of::<BlockRef>()),
        };
        Self {
            slots,
            stride: (content + size).next_multiple_of(LINE),
            content,
            block_size,
        }
    }

    /// The offset of a block, which is also the size of a run with that many blocks.
    #[inline]
    pub fn block(self, index: usize) -> usize {
        (Self::FIRST_SLOT + self.slots * self.stride).next_multiple_of(MAX_ALIGN)
            + index * self.block_size
    }

    pub fn blocks(self, indices: Range<usize>) -> Range<usize> {
        self.block(indices.start)..self.block(indices.end)
    }
}
