//! The writer's account of a run's blocks. It is private to the writer, so a death leaks nothing.

use std::collections::VecDeque;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering::*;

use super::layout::{Kind, Seat};
use super::region::DropValue;
use super::run::Run;
use crate::error::Result;
use crate::sys::atomic::fence;

/// Each block with memory is in exactly one of `free`, `published`, `waiting` and `surplus`.
pub struct Pool {
    run: Arc<Run>,
    /// The last of these is the next to be written.
    free: Vec<u32>,
    /// Blocks that a reader may still come for, with their messages' numbers, oldest first.
    published: VecDeque<(u64, u32)>,
    /// Blocks that are free as soon as no pin holds them.
    waiting: Vec<u32>,
    /// Free blocks that stay unused, to be given back together with those above them.
    surplus: Vec<u32>,
    pinned: Vec<bool>,
    /// How many blocks have memory, and how many should keep it.
    backed: usize,
    wanted: usize,
    drop_value: Option<DropValue>,
}

/// An empty vector whose page faults have been taken. A `filler` of zeros would not take them.
fn with_touched_capacity<T: Clone>(capacity: usize, filler: T) -> Vec<T> {
    let mut vector = std::hint::black_box(vec![filler; capacity]);
    vector.clear();
    vector
}

impl Pool {
    /// A pool whose first `backed` blocks have memory already.
    pub fn new(run: &Arc<Run>, backed: usize) -> Self {
        let (most, region) = (run.max_blocks, &run.region);
        let mut pool = Self {
            run: Arc::clone(run),
            free: with_touched_capacity(most, 1),
            published: with_touched_capacity(most, (1, 1)).into(),
            waiting: with_touched_capacity(most, 1),
            surplus: Vec::with_capacity(most),
            pinned: vec![true; most],
            backed: 0,
            wanted: backed,
            // A consumer takes its values with it.
            drop_value: region
                .store
                .drop_value()
                .filter(|_| region.kind() == Some(Kind::Latest)),
        };
        pool.add(backed);
        pool
    }

    /// Backs at least `eager` blocks, and keeps no more than `wanted` once they are free.
    pub fn resize(&mut self, eager: usize, wanted: usize) -> Result<()> {
        self.wanted = wanted;
        self.shrink();
        self.grow(eager)
    }

    fn grow(&mut self, count: usize) -> Result<()> {
        if count > self.run.max_blocks {
            return Err(self
                .run
                .region
                .corrupt("its readers pin more blocks than they reserved"));
        }
        if count > self.backed {
            self.run
                .back(self.run.geometry.blocks(self.backed..count))?;
            self.add(count);
        }
        Ok(())
    }

    fn add(&mut self, count: usize) {
        self.free.extend((self.backed as u32..count as u32).rev());
        self.set_backed(count);
    }

    /// Gives back the highest blocks as far as they are free and not wanted.
    fn shrink(&mut self) {
        self.free.append(&mut self.surplus);
        if self.backed <= self.wanted {
            return;
        }
        self.free.sort_unstable_by(|a, b| b.cmp(a));
        let top = (self.wanted..self.backed).rev();
        let released = top
            .zip(&self.free)
            .take_while(|&(top, &free)| top == free as usize)
            .count();
        if released > 0 {
            self.free.drain(..released);
            let blocks = self
                .run
                .geometry
                .blocks(self.backed - released..self.backed);
            self.set_backed(self.backed - released);
            // SAFETY: free blocks are behind the horizon and not pinned.
            unsafe { self.run.region.store.release(self.run.in_store(blocks)) };
        }
        let unwanted = self
            .free
            .partition_point(|&block| block as usize >= self.wanted);
        let spared = unwanted.min(self.free.len().saturating_sub(1));
        self.surplus.extend(self.free.drain(..spared));
    }

    fn set_backed(&mut self, count: usize) {
        self.backed = count;
        let revision = (self.run.entry.blocks.load(Relaxed) >> 32) + 1;
        self.run
            .entry
            .blocks
            .store(revision << 32 | count as u64, Release);
    }

    /// The block to write next, if one is at hand.
    #[inline]
    pub fn next(&self) -> Option<usize> {
        self.free.last().map(|&block| block as usize)
    }

    /// The blocks at hand, in the order in which they will be written.
    pub fn upcoming(&self) -> impl Iterator<Item = usize> {
        self.free.iter().rev().map(|&block| block as usize)
    }

    /// Finds a block to write, given that no reader needs the messages up to `horizon`.
    pub fn replenish(&mut self, horizon: u64) -> Result<usize> {
        self.recycle(horizon);
        self.shrink();
        if self.free.is_empty() {
            self.grow(self.backed + 1)?;
        }
        Ok(self.free[self.free.len() - 1] as usize)
    }

    fn recycle(&mut self, horizon: u64) {
        let behind = self
            .published
            .partition_point(|&(message, _)| message <= horizon);
        self.waiting
            .extend(self.published.drain(..behind).map(|(_, block)| block));

        let region = &self.run.region;
        // An observer that has just come asks for more than is left, so the horizon never goes back.
        let shared = &region.header().horizon;
        // Release: a reader that it overtakes finds the newer messages.
        shared.store(horizon.max(shared.load(Relaxed)), Release);
        // Pairs with the fence in `Reader::pin`: its pin is seen here, or it sees this horizon.
        fence(SeqCst);
        let (first, size) = (self.run.pin(0), self.run.geometry.block_size as u64);
        self.waiting
            .iter()
            .for_each(|&block| self.pinned[block as usize] = false);
        for pin in region.seats().iter().flat_map(Seat::pinned) {
            let block = pin.checked_sub(first).map(|offset| offset / size);
            if let Some(pinned) = block.and_then(|block| self.pinned.get_mut(block as usize)) {
                *pinned = true;
            }
        }

        for place in (0..self.waiting.len()).rev() {
            if !self.pinned[self.waiting[place] as usize] {
                let block = self.waiting.swap_remove(place);
                self.free.push(block);
                if let Some(drop_value) = self.drop_value {
                    // SAFETY: the block holds a published value that no reader can reach any more.
                    unsafe { drop_value(self.run.block(block as usize).as_ptr()) };
                }
            }
        }
    }

    /// Notes that the [next](Self::next) block holds `message`, and gives its index.
    #[inline]
    pub fn publish(&mut self, message: u64) -> u32 {
        let block = self.free.pop().expect("a block was claimed");
        self.published.push_back((message, block));
        block
    }

    /// Sets the [next](Self::next) block aside for as long as it is pinned.
    pub fn lend(&mut self) {
        self.waiting.extend(self.free.pop());
    }

    /// Makes a lent block the [next](Self::next) one again.
    pub fn take_back(&mut self, block: usize) {
        self.waiting.retain(|&waiting| waiting as usize != block);
        self.free.push(block as u32);
    }

    /// The values that the pool has not dropped, with their messages' numbers where it knows them.
    pub fn values(&self) -> impl Iterator<Item = (u64, NonNull<u8>)> {
        let waiting = self
            .waiting
            .iter()
            .filter(|_| self.drop_value.is_some())
            .map(|&block| (u64::MAX, block));
        let all = self.published.iter().copied().chain(waiting);
        all.map(|(message, block)| (message, self.run.block(block as usize)))
    }
}
