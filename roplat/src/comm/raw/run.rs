//! Runs: the memory that holds messages.
//!
//! A run has slots and blocks of one size. A writer starts a new one when it opens, when a payload
//! outgrows the blocks and when an observer needs more slots. Readers follow from run to run, and a
//! writer frees those that nobody needs.

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering::*;

use super::geometry::{Geometry, MAX_CAPACITY, Shape};
use super::layout::{BlockRef, Clock, RETIRED, RunEntry, Seat, Slot};
use super::region::{Near, Region};
use crate::error::{Error, Result};
use crate::sys::atomic::fence;
use crate::sys::mapping::{ALIGNMENT, Mapping};

/// The offset of the first run. What lies before it is the store's.
pub const FIRST_OFFSET: u64 = 6 * ALIGNMENT as u64;

/// A mapped run.
pub struct Run {
    pub region: Arc<Region>,
    pub entry: Near<RunEntry>,
    pub id: u64,
    pub offset: u64,
    pub first: u64,
    pub writer: u32,
    pub geometry: Geometry,
    /// How many blocks its addresses have room for.
    pub max_blocks: usize,
    pub mapping: Arc<Mapping>,
}

/// The slots of a run, by value, so that the hot path follows no pointer to find them.
#[derive(Clone, Copy)]
pub struct Slots {
    first: NonNull<u8>,
    mask: u64,
    stride: usize,
    content: usize,
}

// SAFETY: the holder also holds the run, and the protocol says who may touch a slot.
unsafe impl Send for Slots {}
// SAFETY: as above.
unsafe impl Sync for Slots {}

impl Slots {
    /// One slot that stays empty, for a reader that is on no run yet.
    pub fn none() -> Self {
        static EMPTY: [u64; 4] = [0; 4];
        Self {
            first: NonNull::from(&EMPTY).cast(),
            mask: 0,
            stride: 0,
            content: 0,
        }
    }

    #[inline(always)]
    pub fn address(&self, message: u64) -> NonNull<u8> {
        // SAFETY: the mask keeps the index below the number of slots.
        unsafe { self.first.add((message & self.mask) as usize * self.stride) }
    }

    #[inline(always)]
    pub fn slot(&self, message: u64) -> &Slot {
        // SAFETY: each slot starts with these atomics.
        unsafe { self.address(message).cast().as_ref() }
    }

    /// The value in a slot.
    #[inline(always)]
    pub fn content(&self, message: u64) -> NonNull<u8> {
        // SAFETY: the stride covers the content.
        unsafe { self.address(message).add(self.content) }
    }

    /// # Safety
    ///
    /// The run has blocks.
    #[inline(always)]
    pub unsafe fn block_ref(&self, message: u64) -> &BlockRef {
        // SAFETY: in a run with blocks, the content of a slot is these atomics.
        unsafe { self.content(message).cast().as_ref() }
    }

    pub fn count(&self) -> u64 {
        self.mask + 1
    }
}

impl Run {
    /// Makes a run that no reader can enter until it is [opened](Self::open).
    pub fn create(
        region: &Arc<Region>,
        geometry: Geometry,
        max_blocks: usize,
        writer: u32,
    ) -> Result<Self> {
        let header = region.header();
        let Some(index) = region
            .all_runs()
            .iter()
            .position(|entry| entry.id.load(Relaxed) == 0)
        else {
            let (label, runs) = (&region.label, region.all_runs().len());
            return Err(Error::InUse(
                format!("{label} still holds the unread messages of {runs} earlier writers").into(),
            ));
        };
        let span = geometry.block(max_blocks).next_multiple_of(ALIGNMENT);
        let offset = free_offset(region, span as u64);
        let (id, first) = (
            header.newest_run.load(Relaxed) + 1,
            header.head.load(Relaxed) + 1,
        );

        // The entry comes before the memory, so that a successor frees what a killed writer took.
        let entry = &region.all_runs()[index];
        entry.offset.store(offset, Relaxed);
        entry.span.store(span as u64, Relaxed);
        entry.first.store(first, Relaxed);
        entry.blocks.store(0, Relaxed);
        entry.block_size.store(geometry.block_size as u32, Relaxed);
        entry.slots.store(geometry.slots as u32, Relaxed);
        entry.writer.store(writer, Relaxed);
        header.runs_used.fetch_max(index as u32 + 1, Release);
        entry.id.store(id | RETIRED, Release);

        let mapping = region.store.map(offset, span, true)?;
        // SAFETY: the run holds the region.
        let entry = unsafe { Near::new(entry) };
        Ok(Self {
            region: Arc::clone(region),
            entry,
            id,
            offset,
            first,
            writer,
            geometry,
            max_blocks,
            mapping,
        })
    }

    /// Ends the run before it, and lets readers in.
    pub fn open(&self) {
        seal(&self.region);
        self.entry.end.store(0, Relaxed);
        // The id is spent first, so that no successor of a killed writer uses it again.
        self.region.header().newest_run.store(self.id, Relaxed);
        self.entry.id.store(self.id, Release);
    }

    /// Moves `seat` to the oldest run after `after` that may hold message `wanted` or a later one.
    pub fn enter<'a>(
        region: &'a Region,
        seat: &Seat,
        after: u64,
        wanted: u64,
    ) -> Option<(&'a RunEntry, u64)> {
        loop {
            let oldest = || {
                let runs = region
                    .runs()
                    .iter()
                    .map(|entry| (entry, entry.id.load(Acquire)));
                runs.filter(|&(entry, id)| {
                    id > after && id < RETIRED && entry.messages().end > wanted
                })
                .min_by_key(|&(_, id)| id)
            };
            let (entry, id) = oldest()?;
            seat.run.store(id, Release);
            // Pairs with the fence in `collect`: the writer sees the seat, or the retirement is seen here.
            fence(SeqCst);
            // A whole second look, since an older run may have appeared behind the first one.
            if oldest().is_some_and(|(_, again)| again == id) {
                return Some((entry, id));
            }
        }
    }

    /// Maps an entered run for reading. Another process described it, so nothing is taken on trust.
    pub fn map(region: &Arc<Region>, entry: &RunEntry, id: u64, shape: Shape) -> Result<Self> {
        let (offset, span) = (entry.offset.load(Relaxed), entry.span.load(Relaxed));
        let (slots, block_size) = (
            entry.slots.load(Relaxed) as usize,
            entry.block_size.load(Relaxed) as usize,
        );
        let geometry = Geometry::new(shape, slots, block_size);
        let blocks_fit = match block_size {
            0 => shape.is_inline(),
            _ => {
                !shape.is_inline()
                    && block_size >= shape.head
                    && block_size == shape.block_size(block_size)
            }
        };
        let first = entry.first.load(Relaxed);
        let is_sound = blocks_fit
            && slots.is_power_of_two()
            && slots <= MAX_CAPACITY
            && (FIRST_OFFSET..1 << 60).contains(&offset)
            && (geometry.block(0) as u64..1 << 60).contains(&span)
            && (1..1 << 62).contains(&first);
        if !is_sound {
            return Err(region.corrupt("the description of its memory is damaged"));
        }
        region.store.verify(offset + geometry.block(0) as u64)?;
        let mapping = region.store.map(offset, span as usize, false)?;
        mapping.populate(0..geometry.block(0));
        Ok(Self {
            region: Arc::clone(region),
            // SAFETY: the run holds the region.
            entry: unsafe { Near::new(entry) },
            id,
            offset,
            first,
            writer: entry.writer.load(Relaxed),
            geometry,
            max_blocks: (span as usize - geometry.block(0))
                .checked_div(block_size)
                .unwrap_or(0),
            mapping,
        })
    }

    /// Backs a part of the run with memory, and takes its page faults.
    pub fn back(&self, range: Range<usize>) -> Result<()> {
        self.region.store.reserve(self.in_store(range.clone()))?;
        self.mapping.populate(range);
        Ok(())
    }

    pub fn in_store(&self, range: Range<usize>) -> Range<u64> {
        self.offset + range.start as u64..self.offset + range.end as u64
    }

    pub fn slots(&self) -> Slots {
        let Geometry {
            slots,
            stride,
            content,
            ..
        } = self.geometry;
        // SAFETY: the mapping covers the clock and the slots.
        let first = unsafe { self.mapping.base().add(Geometry::FIRST_SLOT) };
        Slots {
            first,
            mask: slots as u64 - 1,
            stride,
            content,
        }
    }

    #[inline(always)]
    pub fn clock(&self) -> &Clock {
        // SAFETY: the mapping starts with these atomics.
        unsafe { self.mapping.base().cast().as_ref() }
    }

    #[inline]
    pub fn block(&self, index: usize) -> NonNull<u8> {
        assert!(index < self.max_blocks);
        // SAFETY: the mapping covers `max_blocks` blocks.
        unsafe { self.mapping.base().add(self.geometry.block(index)) }
    }

    /// What a pin on this block holds.
    #[inline]
    pub fn pin(&self, index: usize) -> u64 {
        self.offset + self.geometry.block(index) as u64
    }
}

impl RunEntry {
    /// The numbers that its messages have, or may yet get.
    pub fn messages(&self) -> Range<u64> {
        self.first.load(Relaxed)..self.end().unwrap_or(u64::MAX)
    }

    #[inline(always)]
    pub fn end(&self) -> Option<u64> {
        Some(self.end.load(Acquire)).filter(|&end| end != 0)
    }

    fn memory(&self) -> Range<u64> {
        let offset = self.offset.load(Relaxed);
        offset..offset.saturating_add(self.span.load(Relaxed))
    }
}

/// The lowest offset at which `span` bytes are free, so that restarts do not lengthen the file.
fn free_offset(region: &Region, span: u64) -> u64 {
    let mut offset = FIRST_OFFSET;
    let taken = || {
        region
            .runs()
            .iter()
            .filter(|entry| entry.id.load(Relaxed) != 0)
            .map(RunEntry::memory)
    };
    while let Some(other) =
        taken().find(|other| other.start < offset.saturating_add(span) && offset < other.end)
    {
        offset = other.end;
    }
    offset
}

/// Ends the run that is being written. Only a writer may.
pub fn seal(region: &Region) {
    let end = region.header().head.load(Relaxed) + 1;
    for entry in region.runs().iter().filter(|entry| entry.end().is_none()) {
        // Release: whoever sees the end also sees the run's last message.
        entry.end.store(end, Release);
    }
}

/// Frees the runs that have no message after `horizon`, no reader and no pin, and says how many
/// runs are left. Only a writer may.
pub fn collect(region: &Region, horizon: u64) -> usize {
    for entry in region.runs() {
        let id = entry.id.load(Relaxed);
        let messages = entry.messages();
        if id == 0 || id < RETIRED && messages.end > messages.start.max(horizon.saturating_add(1)) {
            continue;
        }
        entry.id.store(id | RETIRED, Relaxed);
        // Pairs with the fence in `Run::enter`.
        fence(SeqCst);
        let memory = entry.memory();
        // A reader pins a block before it leaves the run, so the run is read before the pins.
        let holds = |seat: &Seat| {
            seat.life.is_alive() && seat.run.load(Acquire) == id & !RETIRED
                || seat.pinned().any(|pin| memory.contains(&pin))
        };
        if !region.seats().iter().any(holds) && memory.start >= FIRST_OFFSET {
            // SAFETY: no seat is on the run or pins a block of it, and none can enter it.
            unsafe { region.store.release(memory) };
            entry.id.store(0, Release);
        }
    }
    region
        .runs()
        .iter()
        .filter(|entry| entry.id.load(Relaxed) != 0)
        .count()
}
